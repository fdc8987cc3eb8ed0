import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQLite
import OpenCoreDataSchema

extension URL {
    /// Also through a link.
    var isRegularFile: Bool {
        var status = stat()
        return stat(path, &status) == 0 && status.st_mode & S_IFMT == S_IFREG
    }

    /// Tells a model from a store. A file that is neither is a broken model if it is named like one.
    var isModel: Bool {
        if !isFileURL || SQLiteFile.isDatabase(at: self) { return false }
        let modelNames = ["xcdatamodeld", "xcdatamodel", "momd", "mom", "omo", "contents"]
        if modelNames.contains(pathExtension.lowercased()) || lastPathComponent == "contents" { return true }
        if pathExtension.lowercased() == "xml" {
            return (try? String(contentsOf: self, encoding: .utf8))?.contains("<database") != true
        }
        return (try? ModelFile(at: self).current.load()) != nil
    }
}

extension ModelFile {
    /// For a command that acts on the current version, for which the last one must not stand in.
    ///
    /// - Parameter alternative: How to name a version, in words that follow "Repair it, or".
    func requireSoundMark(otherwise alternative: String) throws {
        guard let brokenMark else { return }
        throw ErrorCode.fileReadCorrupt.error(
            file: brokenMark,
            "This file names no version of the model as the current one. Repair it, or \(alternative).")
    }
}

extension ModelFile.Version {
    /// The `.xcdatamodeld` or `.momd` that holds this version.
    var bundle: URL? {
        let folder = url.standardizedFileURL.deletingLastPathComponent()
        return ["xcdatamodeld", "momd"].contains(folder.pathExtension.lowercased()) ? folder : nil
    }
}
