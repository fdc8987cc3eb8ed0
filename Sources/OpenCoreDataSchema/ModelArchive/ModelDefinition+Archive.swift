import Foundation
import OpenCoreDataFoundation

extension ModelDefinition {
    /// Reads a compiled model: the contents of a `.mom` file.
    package init(archive: Data) throws {
        self = try FormatError.reporting("The compiled model") {
            try ModelDefinition(archive: PropertyList(reading: archive), size: archive.count)
        }
    }

    /// Reads the model that a store carries, without any details that only its app can decode.
    package init(modelCache: Data) throws {
        self = try FormatError.reporting("The store's model cache") {
            let isCompressed = !modelCache.starts(with: PropertyList.binaryMagic)
            let archive = isCompressed ? try Deflate.decompress(modelCache, limit: ModelLimits.fileSize) : modelCache
            let root = try ArchivedValue.root(of: BinaryPropertyListReader.read(archive), size: archive.count)
            return try ModelArchiveReader(skipsUnsupportedDetails: true).model(root)
        }
    }

    /// Whether a cache has composites as format 1 wrote them. It is asked on many opens, so it only looks for the key.
    package static func hasCompositesOfFormat1(inModelCache cache: Data) -> Bool {
        let archive = try? Deflate.decompress(cache, limit: ModelLimits.fileSize)
        return archive?.range(of: Data(ModelArchiveLayout.format1ElementsKey.utf8)) != nil
    }

    init(archive: PropertyList, size: Int) throws {
        self = try ModelArchiveReader(skipsUnsupportedDetails: false).model(.root(of: archive, size: size))
    }

    /// The contents of a `.mom` file. Equal models give equal bytes.
    ///
    /// Details that hold an app's code or values, such as a block predicate, are left out.
    /// - Throws: An error if names are repeated or a parent is missing. A model that `Schema` accepts never fails.
    package func archived() throws -> Data { try ModelArchiveWriter(self).root.archived() }

    /// The contents of a store's `Z_MODELCACHE`: `archived()`, compressed.
    package func modelCache() throws -> Data { try Deflate.compress(archived()) }
}
