import Foundation
import OpenCoreDataFoundation

extension URL {
    /// The type of what is here, after following links; nil if nothing is.
    var fileType: FileAttributeType? { try? targetAttributes()[.type] as? FileAttributeType }

    /// Whether this is a folder with nothing but hidden files.
    var isEmptyShell: Bool {
        (try? FileManager.default.contentsOfDirectory(atPath: path))?.allSatisfy { $0.hasPrefix(".") } ?? false
    }

    func targetAttributes() throws -> [FileAttributeKey: Any] {
        try FileManager.default.attributesOfItem(atPath: resolvingSymlinksInPath().path)
    }

    /// The bytes of a model's or a mapping's file.
    ///
    /// - Throws: `FormatError`, before anything is read, for a file that is too large.
    func limitedContents(of subject: String) throws -> Data {
        let size = try reading(subject) { try targetAttributes()[.size] as? NSNumber }
        guard size?.intValue ?? 0 <= ModelLimits.fileSize else {
            throw FormatError("it is larger than \(ModelLimits.fileSize >> 20) MB")
        }
        return try reading(subject) { try Data(contentsOf: self) }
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
