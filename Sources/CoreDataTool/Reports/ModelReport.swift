import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A model's versions, and the entities of the current one.
struct ModelReport: Report {
    private let file: ModelFile
    private let schema: Schema
    /// An old version that cannot be read does not keep the others from being shown.
    private let versions: [(version: ModelFile.Version, schema: Result<Schema, any Error>)]

    init(_ file: ModelFile) throws {
        func load(_ version: ModelFile.Version) throws -> Schema { try Schema(version.load(), file: version.url) }
        let current = try load(file.current)
        self.file = file
        schema = current
        versions = file.versions.map { version in
            (version, Result { version == file.current ? current : try load(version) })
        }
    }

    private var entities: [EntityReport] { schema.entities.map { EntityReport($0, in: schema) } }

    // MARK: Text

    func text(room: Int?) -> String {
        let definition = schema.definition
        let configurations = definition.configurations.sorted { $0.key < $1.key }
            .map { "\($0.key) (\($0.value.joined(separator: ", ")))" }
        let facts = Table.text(facts: [
            "Model": file.current.url.path,
            "Version identifiers": definition.versionIdentifiers.filter { !$0.isEmpty }.joined(separator: ", "),
            "Configurations": configurations.joined(separator: ", "),
            "Fetch requests": definition.fetchTemplates.keys.sorted().joined(separator: ", "),
        ])
        return ([facts, versionTable(room: room)] + entities.map { $0.text(room: room) }).joined(separator: "\n")
    }

    private func versionTable(room: Int?) -> String {
        let rows = versions.map { version, schema in
            let name = version.name + (version == file.current ? " (current)" : "")
            return switch schema {
            case .success(let schema): [name, String(schema.entities.count), schema.versionChecksum]
            case .failure(let error): [name, "", error.localizedDescription]
            }
        }
        return Table.text(
            [.init(title: "Version"), .init(title: "Entities", kind: .number), .init(title: "Checksum")], rows: rows,
            room: room)
    }

    // MARK: JSON

    var json: JSON {
        let definition = schema.definition
        let versions: [JSON] = versions.map { version, result in
            let schema = try? result.get()
            let problem: String? = if case .failure(let error) = result { error.localizedDescription } else { nil }
            return [
                "name": .string(version.name), "current": .boolean(version == file.current),
                "entityCount": JSON(schema?.entities.count), "checksum": JSON(schema?.versionChecksum),
                "error": JSON(problem),
            ]
        }
        return [
            "kind": .string("model"), "path": .string(file.current.url.path), "versions": .array(versions),
            "checksum": .string(schema.versionChecksum), "versionIdentifiers": JSON(definition.versionIdentifiers),
            "hasCompositeAttributes": .boolean(schema.hasCompositeAttributes),
            "configurations": .object(definition.configurations.sorted { $0.key < $1.key }.map { ($0, JSON($1)) }),
            "fetchRequests": JSON(definition.fetchTemplates.keys.sorted()),
            "entities": .array(entities.map(\.json)),
        ]
    }
}
