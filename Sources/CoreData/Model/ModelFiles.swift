import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// The files that a model was loaded or merged from. Its other versions and its mapping models are looked for there.
struct ModelFiles: Sendable {
    /// Empty for a model that was built in code.
    let parts: [ModelFile]

    init(_ parts: [ModelFile] = []) { self.parts = parts }

    /// The bundle whose current version is not marked, if there is one.
    var unmarkedBundle: URL? { parts.first(where: \.isCurrentGuessed)?.current.url.deletingLastPathComponent() }

    /// The checksums of the earlier versions, oldest first. Of a merged model, one part at a time is earlier.
    var earlierChecksums: [String] {
        parts.indices.flatMap { index in
            parts[index].earlierDefinitions.compactMap { try? merging($0, at: index).entityHashes.versionChecksum }
        }
    }

    /// Nil if no part has a table of strings beside it.
    var localizations: [String: String]? {
        let tables = parts.compactMap { part -> [String: String]? in
            let folder = part.current.url.deletingLastPathComponent()
            let model = ["momd", "xcdatamodeld"].contains(folder.pathExtension) ? folder : part.current.url
            let name = model.deletingPathExtension().lastPathComponent + "Model"
            let home = model.deletingLastPathComponent()
            let bundle = Bundle(url: home) ?? .resources(ofModule: home.lastPathComponent[...])
            let table = bundle?.url(forResource: name, withExtension: "strings")
            return table.flatMap {
                try? PropertyListSerialization.propertyList(from: Data(contentsOf: $0), format: nil)
            }
                as? [String: String]
        }
        return tables.isEmpty ? nil : Dictionary(tables.joined().map { ($0.key, $0.value) }) { first, _ in first }
    }

    /// The whole model, with another version in place of one part.
    func merging(_ version: ModelDefinition, at index: Int) throws -> ModelDefinition {
        try ModelDefinition.merging(parts.indices.map { try $0 == index ? version : parts[$0].current.load() })
    }
}
