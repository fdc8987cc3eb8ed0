import Foundation
import OpenCoreDataFoundation

/// A mapping model on disk, as Xcode saves or compiles it.
package struct MappingFile: Sendable {
    package static let extensions: [String] = ["cdm", "xcmappingmodel"]

    private static let subject: String = "The mapping model"
    private static let documentName: String = "xcmapping.xml"

    /// The `.xcmappingmodel` folder or the `.cdm` file.
    package let url: URL
    /// The file's name without its extension.
    package let name: String
    package let definition: MappingDefinition
    private let document: MappingDocument?

    /// The copy of the source model that an `.xcmappingmodel` carries. A `.cdm` has none.
    package var sourceModel: ModelDefinition? { document?.sourceModel }
    package var destinationModel: ModelDefinition? { document?.destinationModel }

    /// - Parameter url: An `.xcmappingmodel` or its `xcmapping.xml`, or a `.cdm`.
    /// - Throws: An error that names the file, and the line if it is XML.
    package init(at url: URL) throws {
        guard url.isFileURL else {
            throw ErrorCode.fileReadUnknown.error("A mapping model can be read only from a file URL.")
        }
        // Without a trailing slash, which would keep a plain file from being found.
        let given = URL(fileURLWithPath: url.absoluteURL.path, isDirectory: false)
        let type = try given.reading(Self.subject) { try given.targetAttributes()[.type] as? FileAttributeType }
        let file = type == .typeDirectory ? given.appendingPathComponent(Self.documentName, isDirectory: false) : given
        guard file.fileType == .typeRegular else {
            throw ErrorCode.fileReadCorrupt.error(
                file: given,
                "No mapping model is here. A mapping model is a .cdm, or an .xcmappingmodel with its xcmapping.xml.")
        }
        self.url =
            file.lastPathComponent == Self.documentName
            ? URL(fileURLWithPath: file.deletingLastPathComponent().path, isDirectory: false) : file
        name = self.url.deletingPathExtension().lastPathComponent
        let data = try file.reading(Self.subject) { try Data(contentsOf: file) }
        (definition, document) = try FormatError.reporting(Self.subject, file: file) { try Self.contents(data) }
    }

    /// The definition, with the hashes of the model versions that the file's copies were made from.
    ///
    /// It is not known how a copy shows which attributes are derived, composite or preserved after deletion, though hashes depend
    /// on that. So where versions differ from a copy in nothing else, and all in the same way, they stand in for it.
    package func definition(among versions: [ModelDefinition]) -> MappingDefinition {
        guard let document else { return definition }
        func original(of copy: ModelDefinition) -> ModelDefinition {
            let hashes = copy.entityHashes
            let matches = versions.filter { $0.asCopiedIntoMapping.entityHashes == hashes }
            return Set(matches.map(\.entityHashes)).count == 1 ? matches[0] : copy
        }
        return MappingCompiler(
            document, from: original(of: document.sourceModel), to: original(of: document.destinationModel)
        ).definition
    }

    /// Tells the format by the bytes, since files get renamed.
    private static func contents(_ data: Data) throws -> (MappingDefinition, MappingDocument?) {
        guard !data.starts(with: PropertyList.binaryMagic) else { return (try MappingDefinition(.root(of: data)), nil) }
        let root = try XMLTree(data)
        guard root.tag != "plist" else {
            return (try MappingDefinition(.root(of: PropertyList(root), size: data.count)), nil)
        }
        let document = try MappingDocument(root)
        return (
            MappingCompiler(document, from: document.sourceModel, to: document.destinationModel).definition, document
        )
    }
}

extension ModelDefinition {
    /// Without the settings that affect hashes and that `EditorModelReader` cannot find.
    fileprivate var asCopiedIntoMapping: ModelDefinition {
        var model = self
        for (entity, definition) in entities.enumerated() {
            for (position, var property) in definition.properties.enumerated() {
                guard case .attribute(var attribute) = property.kind else { continue }
                (attribute.derivation, attribute.isPreservedOnDeletion, attribute.elements) = (nil, false, [])
                if attribute.type == .composite { attribute.type = .undefined }
                (property.kind, property.isReadOnly) = (.attribute(attribute), false)
                model.entities[entity].properties[position] = property
            }
        }
        return model
    }
}

extension MappingDefinition {
    /// Whether every entity that is read from has this version in a model with these entity hashes.
    package func fitsSource(_ hashes: [String: Data]) -> Bool {
        entities.allSatisfy { entity in entity.sourceName.map { hashes[$0] == entity.sourceHash } ?? true }
    }

    /// Whether every entity that is written to has this version in a model with these entity hashes.
    package func fitsDestination(_ hashes: [String: Data]) -> Bool {
        entities.allSatisfy { entity in entity.destinationName.map { hashes[$0] == entity.destinationHash } ?? true }
    }
}
