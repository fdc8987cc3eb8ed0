import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Metadata as `Z_METADATA` holds it: the UUID in a column of its own, and the rest as a property list.
extension StoreMetadata {
    /// Selects what `init(stored:type:)` takes.
    package static let selection: (sql: SQL, kinds: [ValueKind]) = (
        "SELECT Z_UUID, Z_PLIST FROM Z_METADATA ORDER BY Z_VERSION LIMIT 1", [.text, .bytes]
    )

    /// - Throws: An error when the row is missing or damaged.
    package init(stored row: [Value]?, type: String) throws {
        guard let row, case .bytes(let data) = row[1],
            var values = try? PropertyList(stored: data).plain() as? [String: Any]
        else { throw ErrorCode.fileReadCorrupt.error("The store's metadata is missing or damaged.") }
        values[Self.identifierKey] = if case .text(let text) = row[0] { text } else { "" }
        values[Self.typeKey] = type
        self.init(values)
    }

    package var identifier: String { values[Self.identifierKey] as? String ?? "" }

    /// With the app's keys replaced. Core Data's own keys stay when they are left out.
    package func updated(with other: StoreMetadata) -> StoreMetadata {
        let ofApp = appValues
        // The other metadata may have been read from a store of another format.
        let given = other.values.filter { !$0.key.hasPrefix(Self.formatKeyPrefix) }
        return StoreMetadata(values.filter { ofApp[$0.key] == nil }.merging(given) { $1 })
            .keepingFormerVersions(of: self)
    }

    /// With the keys that say that the store has just been given the tables of this schema.
    package func describing(_ schema: Schema) -> StoreMetadata {
        let own: [String: Any] = [
            "NSStoreModelVersionIdentifiers": schema.definition.versionIdentifiers, Self.revisionKey: UUID().uuidString,
        ]
        return StoreMetadata(values.merging(own) { $1 }).recording(hashes: schema.entityHashes).inCurrentFormat
    }

    func recording(hashes: [String: Data]) -> StoreMetadata {
        let own: [String: Any] = [
            Self.hashesKey: hashes,
            "NSStoreModelVersionHashesVersion": 3,
            "NSStoreModelVersionHashesDigest": hashes.hashesDigest,
            "NSStoreModelVersionChecksumKey": hashes.versionChecksum,
        ]
        return StoreMetadata(values.merging(own) { $1 })
    }

    /// The statement that stores it.
    ///
    /// - Throws: An error that names a key whose value cannot be stored.
    package func update(type: String) throws -> SQL {
        var list = values
        list[Self.typeKey] = type
        guard let identifier = list.removeValue(forKey: Self.identifierKey) as? String,
            entityHashes != nil || list[Self.hashesKey] == nil
        else {
            throw ErrorCode.save.error(
                "In metadata, NSStoreUUID must be a string, and NSStoreModelVersionHashes hold data by name.")
        }
        if let key = list.first(where: { !PropertyListSerialization.propertyList($1, isValidFor: .binary) })?.key {
            throw ErrorCode.save.error("The metadata for \"\(key)\" is not a property list value.")
        }
        let data = try PropertyListSerialization.data(fromPropertyList: list, format: .binary, options: 0)
        // A store whose metadata cannot be read back would never open again.
        do {
            _ = try PropertyList(stored: data).plain()
        } catch let error as FormatError {
            throw ErrorCode.save.error("The metadata cannot be stored: \(error.cause).")
        }
        return "UPDATE Z_METADATA SET Z_UUID = \(bind: .text(identifier)), Z_PLIST = \(bind: .bytes(data))"
    }

    /// Nil when the store is of this schema, and otherwise a sentence that names the entities which differ.
    ///
    /// - Parameter entityNames: Those that must match, or nil for all.
    package func mismatch(with schema: Schema, entityNames: Set<String>?) -> String? {
        let (stored, expected) = (entityHashes ?? [:], schema.entityHashes)
        let different = (entityNames ?? Set(stored.keys).union(expected.keys)).filter { stored[$0] != expected[$0] }
        guard !different.isEmpty else { return nil }
        let list = different.sorted().map { name in
            "\(name) (\(stored[name] == nil ? "only in the model" : expected[name] == nil ? "only in the store" : "changed"))"
        }
        return "The store was made with another version of the model. These entities differ: "
            + "\(list.joined(separator: ", ")). Open it with its own version, or migrate it."
    }
}
