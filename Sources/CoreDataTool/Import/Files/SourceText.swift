import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation

/// A user's file as UTF-8. One that is so already is mapped, and not read into memory.
struct SourceText {
    let name: String
    /// Without a byte-order mark.
    private(set) var data: Data

    /// - Parameters:
    ///   - path: `-` stands for standard input.
    ///   - encoding: A name that `iconv` knows. Nil stands for UTF-8.
    init(path: String, encoding: String?) throws {
        try self.init(Self.read(path), name: path == "-" ? "standard input" : path, encoding: encoding)
    }

    init(_ bytes: Data, name: String, encoding: String?) throws {
        self.name = name
        data = bytes
        if data.starts(with: "PK\u{3}\u{4}".utf8) || data.starts(with: [0xD0, 0xCF, 0x11, 0xE0]) {
            throw failure("This is a workbook or an archive. Save the sheet as CSV.")
        }
        if let encoding, encoding.uppercased() != "UTF-8" {
            guard let (text, isWhole) = bytes.convertedToUTF8(from: encoding) else {
                throw failure("--encoding knows no \(encoding.quoted). \"iconv -l\" lists the names that it takes.")
            }
            data = text
            guard isWhole else { throw wrongEncoding(encoding, at: text.count) }
        } else if let offset = bytes.invalidUTF8Offset {
            throw wrongEncoding("UTF-8", at: offset)
        }
        if data.starts(with: "\u{FEFF}".utf8) { data = data.dropFirst(3) }
    }

    /// Both count from 1, and the column counts characters.
    func position(of offset: Int) -> (line: Int, column: Int) {
        data.withUnsafeBytes { bytes in
            var (line, start) = (1, 0)
            for index in 0..<offset where bytes[index].isLineEnd {
                if bytes[index] == 0x0D || index == 0 || bytes[index - 1] != 0x0D { line += 1 }
                start = index + 1
            }
            return (line, String(decoding: bytes[start..<offset], as: UTF8.self).count + 1)
        }
    }

    func describe(_ problem: InputProblem) -> String {
        let (line, column) = position(of: problem.offset)
        let label = problem.name.map { " (\($0.fitted(to: 48)))" } ?? ""
        return "\(name): line \(line), column \(problem.column ?? column)\(label): \(problem.message)"
    }

    func failure(_ message: String) -> NSError { ErrorCode.fileReadCorrupt.error("\(name): \(message)") }

    private func wrongEncoding(_ encoding: String, at offset: Int) -> NSError {
        failure(
            "Line \(position(of: offset).line) is not \(encoding). "
                + "Name the file's encoding with --encoding, as in --encoding windows-1252 or --encoding UTF-16.")
    }

    private static func read(_ path: String) throws -> Data {
        if path == "-" { return try FileHandle.standardInput.readToEnd() ?? Data() }
        let url = URL(fileURLWithPath: path)
        var status = stat()
        guard stat(path, &status) == 0, access(path, R_OK) == 0 else {
            throw ErrorCode.fileReadUnknown.error(
                file: url, "The file cannot be read: \(String(cString: strerror(errno))).")
        }
        switch status.st_mode & S_IFMT {
        case S_IFDIR: throw ErrorCode.fileReadUnknown.error(file: url, "This is a folder, not a file.")
        case S_IFREG: return try Data(contentsOf: url, options: .alwaysMapped)
        default: return try FileHandle(forReadingFrom: url).readToEnd() ?? Data()
        }
    }
}
