import Foundation
import OpenCoreDataSQLite
import OpenCoreDataSchema

extension URL {
    /// A file that is neither is reported as a broken model if it is named like one, and otherwise as a broken store.
    var isModel: Bool {
        if !isFileURL || SQLiteFile.isDatabase(at: self) { return false }
        let modelNames = ["xcdatamodeld", "xcdatamodel", "momd", "mom", "omo", "xml", "contents"]
        if modelNames.contains(pathExtension.lowercased()) || lastPathComponent == "contents" { return true }
        return (try? ModelFile(at: self).current.load()) != nil
    }
}

extension ModelFile.Version {
    /// The `.xcdatamodeld` or `.momd` that holds this version.
    var bundle: URL? {
        let folder = url.standardizedFileURL.deletingLastPathComponent()
        return ["xcdatamodeld", "momd"].contains(folder.pathExtension.lowercased()) ? folder : nil
    }
}
