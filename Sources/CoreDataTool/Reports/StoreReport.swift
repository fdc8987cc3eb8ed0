import Foundation
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A store's identity and contents. Only the match with a model needs one.
struct StoreReport: Report {
    private struct EntityLine {
        let name: String
        /// The objects of exactly this entity, without those of its sub-entities.
        let rowCount: Int?
        let hash: String
    }

    private let store: StoreFile
    private let entities: [EntityLine]
    private let model: StoreFile.Candidate?

    init(_ store: StoreFile, model: StoreFile.Candidate?) throws {
        self.store = store
        self.model = model
        let counts =
            if let model, model.fits {
                try Self.rowCounts(in: store.open(with: model))
            } else if store.isOnServer {
                try Self.rowCounts(in: store.open(modelPath: nil))
            } else {
                try SQLiteFile.rowCounts(at: store.url, key: store.key)
            }
        entities = (store.metadata.entityHashes ?? [:]).sorted { $0.key < $1.key }.map {
            EntityLine(name: $0.key, rowCount: counts[$0.key], hash: $0.value.base64EncodedString())
        }
    }

    var text: String {
        let facts = Table.text(facts: [
            "Store": store.url.storeName, "UUID": identifier, "Framework version": frameworkVersion.map(String.init),
            "Version identifiers": versionIdentifiers.filter { !$0.isEmpty }.joined(separator: ", "),
            "Checksum": store.metadata.entityHashes?.versionChecksum, "Model": fit,
        ])
        let rows = entities.map { [$0.name, $0.rowCount.map(String.init) ?? "?", $0.hash] }
        return facts + "\n"
            + Table.text(
                [.init(title: "Entity"), .init(title: "Rows", isNumeric: true), .init(title: "Hash")], rows: rows)
    }

    var json: JSON {
        let model: JSON? = model.map {
            [
                "source": .string($0.version == nil ? "cache" : "file"), "version": JSON($0.version?.name),
                "path": JSON($0.version?.url.path), "fits": .boolean($0.fits), "differences": JSON($0.differences),
            ]
        }
        return [
            "kind": .string("store"), "path": .string(store.url.storeName), "uuid": JSON(identifier),
            "frameworkVersion": JSON(frameworkVersion), "versionIdentifiers": JSON(versionIdentifiers),
            "checksum": JSON(store.metadata.entityHashes?.versionChecksum), "model": model ?? .null,
            "entities": .array(
                entities.map { ["name": .string($0.name), "rows": JSON($0.rowCount), "hash": .string($0.hash)] }),
        ]
    }

    private var identifier: String? { store.metadata.values[StoreMetadata.identifierKey] as? String }

    private var frameworkVersion: Int? { store.metadata.values["NSPersistenceFrameworkVersion"] as? Int }

    private var versionIdentifiers: [String] {
        store.metadata.values["NSStoreModelVersionIdentifiers"] as? [String] ?? []
    }

    private var fit: String {
        guard let model else { return "the store has no usable one. \(StoreFile.advice)" }
        let source = model.version?.url.lastPathComponent ?? "the store's model cache"
        return model.fits ? "\(source) fits" : "\(source) differs in \(model.differences.joined(separator: ", "))"
    }

    private static func rowCounts(in store: any Store) throws -> [String: Int] {
        defer { store.close() }
        var counts: [String: Int] = [:]
        for entity in store.schema.entities {
            var query = Query(entity: entity)
            query.includesSubentities = false
            counts[entity.name] = try store.count(matching: query)
        }
        return counts
    }
}
