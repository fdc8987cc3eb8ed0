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
    /// The copy of the source model that an `.xcmappingmodel` carries. A `.cdm` has none.
    package let sourceModel: ModelDefinition?
    package let destinationModel: ModelDefinition?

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
        (definition, sourceModel, destinationModel) = try FormatError.reporting(Self.subject, file: file) {
            try Self.contents(data)
        }
    }

    /// Tells the format by the bytes, since files get renamed.
    private static func contents(_ data: Data) throws -> (MappingDefinition, ModelDefinition?, ModelDefinition?) {
        (try MappingDefinition(.root(of: data)), nil, nil)
    }
}
