import Foundation
import OpenCoreDataFoundation

extension PropertyList {
    /// Reads a list that is part of a model or a mapping, within `ModelLimits`.
    init(reading data: Data) throws {
        if !data.starts(with: Self.binaryMagic) { try ModelLimits.checkTags(in: data) }
        try self.init(stored: data)
    }
}

extension ArchivedValue {
    /// The root of an archive in the binary or the XML form.
    static func root(of archive: Data) throws -> ArchivedValue {
        try root(of: PropertyList(reading: archive), size: archive.count)
    }
}
