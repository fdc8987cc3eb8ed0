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
        let type = try given.reading(Self.subject, given.status).type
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
        (definition, document) = try FormatError.reporting(Self.subject, file: file) {
            try Self.contents(file.limitedContents(of: Self.subject))
        }
    }

    /// The definition, with what the file's copies of its models leave out taken from the real model versions.
    ///
    /// Only this fits a model with attributes that are derived, composite or preserved after deletion. Where the
    /// copies fit several versions, the mapping takes the shortest step; if both are alike, it spans those versions.
    ///
    /// - Parameter versions: Oldest first.
    package func definition(among versions: [ModelDefinition]) -> MappingDefinition {
        guard let document else { return definition }
        let areAlike = document.sourceModel.entityHashes == document.destinationModel.entityHashes
        return MappingCompiler(
            document, from: document.sourceModel.restored(from: areAlike ? versions : versions.reversed()),
            to: document.destinationModel.restored(from: areAlike ? versions.reversed() : versions)
        ).definition
    }

    /// Tells the format by the bytes, since files get renamed.
    static func contents(_ data: Data) throws -> (MappingDefinition, MappingDocument?) {
        guard !data.starts(with: PropertyList.binaryMagic) else { return (try MappingDefinition(.root(of: data)), nil) }
        let root = try XMLTree(data)
        guard root.tag != "plist" else { return (try MappingDefinition(.root(of: data)), nil) }
        let document = try MappingDocument(root)
        return (
            MappingCompiler(document, from: document.sourceModel, to: document.destinationModel).definition, document
        )
    }
}
