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
        let hash: String?
    }

    private let store: StoreFile
    private let entities: [EntityLine]
    private let model: StoreFile.Candidate?

    init(_ store: StoreFile, model: StoreFile.Candidate?) throws {
        self.store = store
        self.model = model
        let fitting = model.flatMap { $0.fits ? try? store.open(with: $0) : nil }
        let counts = try Self.rowCounts(in: fitting ?? InspectedStore(store, modelPath: nil).store)
        let hashes = store.metadata.entityHashes ?? [:]
        entities = Set(hashes.keys).union(counts.keys).sorted().map {
            EntityLine(name: $0, rowCount: counts[$0], hash: hashes[$0]?.base64EncodedString())
        }
    }

    func text(room: Int?) -> String {
        let facts = Table.text(facts: [
            "Store": store.url.storeName, "UUID": identifier, "Framework version": frameworkVersion.map(String.init),
            "Version identifiers": versionIdentifiers.filter { !$0.isEmpty }.joined(separator: ", "),
            "Checksum": store.metadata.entityHashes?.versionChecksum, "Model": fit,
        ])
        let rows = entities.map { [$0.name, $0.rowCount.map(String.init) ?? "?", $0.hash ?? ""] }
        return facts + "\n"
            + Table.text(
                [.init(title: "Entity", kind: .identifier), .init(title: "Rows", kind: .number), .init(title: "Hash")],
                rows: rows, room: room)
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
                entities.map { ["name": .string($0.name), "rows": JSON($0.rowCount), "hash": JSON($0.hash)] }),
        ]
    }

    private var identifier: String? { store.metadata.values[StoreMetadata.identifierKey] as? String }

    private var frameworkVersion: Int? { store.metadata.values["NSPersistenceFrameworkVersion"] as? Int }

    private var versionIdentifiers: [String] {
        store.metadata.values["NSStoreModelVersionIdentifiers"] as? [String] ?? []
    }

    private var fit: String {
        guard let model else {
            return "inferred from the tables, since the store has no usable one. \(StoreFile.advice)"
        }
        let source = model.version?.url.lastPathComponent ?? "the store's model cache"
        if model.fits { return "\(source) fits" }
        let consequence = model.version == nil ? ", so a model is inferred from the tables" : ""
        return "\(source) differs in \(model.differences.joined(separator: ", "))\(consequence)"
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
