import Foundation
import OpenCoreDataSchema

/// A mapping model, and what messages call it.
struct NamedMapping {
    let name: String
    let model: NSMappingModel
    let definition: MappingDefinition

    init(name: String, model: NSMappingModel) {
        self.name = name
        self.model = model
        definition = model.definition
    }

    func maps(from source: ModelVersion, to destination: ModelVersion) -> Bool {
        definition.maps(
            from: source.hashes, to: destination.hashes, abstract: (source.abstractNames, destination.abstractNames))
    }

    /// Whether the entities that it names have these versions. It may be one pass of several, and name only some.
    func fits(from source: ModelVersion, to destination: ModelVersion) -> Bool {
        !definition.entities.isEmpty && definition.fitsSource(source.hashes)
            && definition.fitsDestination(destination.hashes)
    }

    /// The mapping models in these folders. One that is there both compiled and as its source counts once.
    static func all(in folders: [URL], searchesDeep: Bool = false, among versions: [ModelVersion]) throws
        -> [NamedMapping]
    {
        var mappings: [NamedMapping] = []
        for url in try folders.flatMap({ try files(in: $0, searchesDeep: searchesDeep) }) {
            let file = try MappingFile(at: url)
            let definition = file.definition(among: versions.map(\.schema.definition))
            let isKnown = mappings.contains { $0.name == file.name && $0.definition.hashPairs == definition.hashPairs }
            if !isKnown { mappings.append(NamedMapping(name: file.name, model: NSMappingModel(definition))) }
        }
        return mappings
    }

    private static func files(in folder: URL, searchesDeep: Bool) throws -> [URL] {
        if MappingFile.extensions.contains(folder.pathExtension) { return [folder] }
        return try folder.visibleNames().map(folder.appendingPathComponent).flatMap { url -> [URL] in
            // Only folders that the app has named are searched deep, and their files are the ones that it wants.
            if MappingFile.extensions.contains(url.pathExtension) {
                return searchesDeep || !ModelLocator.isReplaced(url) ? [url] : []
            }
            // A link could lead back up.
            let type = try? FileManager.default.attributesOfItem(atPath: url.path)[.type] as? FileAttributeType
            return searchesDeep && type == .typeDirectory ? try files(in: url, searchesDeep: true) : []
        }
    }
}

extension [NamedMapping] {
    /// What they do when they run one after the other.
    var whole: NamedMapping {
        NamedMapping(
            name: map(\.name).joined(separator: " and "),
            model: NSMappingModel(MappingDefinition(entities: flatMap(\.definition.entities))))
    }
}

extension MappingDefinition {
    fileprivate var hashPairs: Set<[Data?]> { Set(entities.map { [$0.sourceHash, $0.destinationHash] }) }
}
