import Foundation
import OpenCoreDataFoundation

/// What is at a URL, after following links. It differs whenever a file has been written.
package struct FileStatus: Equatable, Sendable {
    var type: FileAttributeType
    var size: Int = 0
    var version: [Int] = []
}

/// Reading the files of models and mapping models, on disk or among the `EmbeddedFiles`.
extension URL {
    /// Nil if nothing is here.
    var fileType: FileAttributeType? { try? status().type }

    /// Whether this is a folder with nothing but hidden files.
    var isEmptyShell: Bool { fileType == .typeDirectory && (try? visibleNames().isEmpty) == true }

    package func status() throws -> FileStatus {
        if let path = EmbeddedFiles.path(of: self) {
            if EmbeddedFiles.hasFile(at: path) { return FileStatus(type: .typeRegular) }
            guard !EmbeddedFiles.names(below: path + "/").isEmpty else { throw CocoaError(.fileReadNoSuchFile) }
            return FileStatus(type: .typeDirectory)
        }
        // `attributesOfItem` takes a hundred times as long, since it looks up the names of the owner and the group.
        var found = stat()
        guard stat(path, &found) == 0 else {
            let number = errno
            let codes: [Int32: ErrorCode] = [
                ENOENT: .fileReadNoSuchFile, ENOTDIR: .fileReadNoSuchFile, EACCES: .fileReadNoPermission,
            ]
            throw (codes[number] ?? .fileReadUnknown).error("\(String(cString: strerror(number))).")
        }
        let kind = found.st_mode & S_IFMT
        return FileStatus(
            type: kind == S_IFREG ? .typeRegular : kind == S_IFDIR ? .typeDirectory : .typeUnknown, size: found.st_size,
            version: [Int(found.st_ino), found.st_ctim.tv_sec, found.st_ctim.tv_nsec])
    }

    /// The sorted names in this folder. Hidden ones are left out: archives made on a Mac hold a `._` companion for each file.
    package func visibleNames() throws -> [String] {
        let names =
            try EmbeddedFiles.path(of: self).map { EmbeddedFiles.names(below: $0 + "/") }
            ?? FileManager.default.contentsOfDirectory(atPath: path)
        return names.filter { $0.utf8.first != UInt8(ascii: ".") }.sorted()
    }

    /// The bytes of a model's or a mapping's file.
    ///
    /// - Throws: `FormatError`, before anything is read, for a file that is too large.
    func limitedContents(of subject: String) throws -> Data {
        guard try reading(subject, status).size <= ModelLimits.fileSize else {
            throw FormatError("it is larger than \(ModelLimits.fileSize >> 20) MB")
        }
        return try reading(subject) {
            try EmbeddedFiles.path(of: self).map(EmbeddedFiles.contents) ?? Data(contentsOf: self)
        }
    }

    /// Runs a file operation, and reports its failure as one of `subject`, such as "The model", in this file.
    func reading<Result>(_ subject: String, _ operation: () throws -> Result) throws -> Result {
        do {
            return try operation()
        } catch {
            let code = ErrorCode(rawValue: (error as NSError).code) ?? .fileReadUnknown
            let cause = code == .fileReadNoSuchFile ? "There is no such file." : error.localizedDescription
            throw code.error(file: self, "\(subject) cannot be read. \(cause)", userInfo: [NSUnderlyingErrorKey: error])
        }
    }
}
