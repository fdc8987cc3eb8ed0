import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation

/// A user's file as UTF-8. One that is so already is mapped, and not read into memory.
struct SourceText {
    let name: String
    /// Without a byte-order mark.
    private(set) var data: Data
    /// Whether it was taken for Windows-1252, just because it is not Unicode.
    private(set) var isGuessed: Bool = false

    /// - Parameters:
    ///   - path: `-` stands for standard input.
    ///   - encoding: A name that `iconv` knows. A file that shows itself to be Unicode overrules it.
    init(path: String, encoding: String?) throws {
        try self.init(Self.read(path), name: path == "-" ? "standard input" : path, encoding: encoding)
    }

    init(_ bytes: Data, name: String, encoding: String?) throws {
        self.name = name
        data = bytes
        if data.starts(with: "PK\u{3}\u{4}".utf8) || data.starts(with: [0xD0, 0xCF, 0x11, 0xE0]) {
            throw failure("This is a workbook or an archive. Save the sheet as CSV.")
        }
        if let wide = Self.wideEncoding(of: Array(data.prefix(4))) {
            try convert(from: wide)
        } else if let encoding, !data.starts(with: "\u{FEFF}".utf8) {
            try convert(from: encoding)
        } else if let offset = firstInvalidLine {
            // Read as Windows-1252, the parts that are UTF-8 would turn into other letters.
            let scalars = String(decoding: data, as: UTF8.self).unicodeScalars
            guard !scalars.contains(where: { !$0.isASCII && $0 != "\u{FFFD}" }) else {
                throw failure(
                    "Line \(position(of: offset).line) is not UTF-8, though other text is. "
                        + "Save the file as UTF-8, or pass --encoding.")
            }
            try convert(from: "Windows-1252")
            isGuessed = true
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

    /// By the byte-order mark, or by the zeros in the first character.
    private static func wideEncoding(of start: [UInt8]) -> String? {
        guard start.count >= 2 else { return nil }
        if start.count == 4, start.suffix(2) == [0, 0] { return "UTF-32LE" }
        if start.count == 4, start.prefix(2) == [0, 0] { return "UTF-32BE" }
        return switch (start[0], start[1]) {
        case (0xFF, 0xFE), (1..., 0): "UTF-16LE"
        case (0xFE, 0xFF), (0, 1...): "UTF-16BE"
        default: nil
        }
    }

    /// With the C library, since Foundation on Linux gives wrong letters for Mac OS Roman.
    private mutating func convert(from encoding: String) throws {
        guard let converter = iconv_open("UTF-8", encoding), Int(bitPattern: converter) != -1 else {
            throw failure("This system knows no encoding \(encoding.quoted). \"iconv -l\" lists those that it does.")
        }
        defer { iconv_close(converter) }
        var (converted, piece, isValid) = (Data(), [UInt8](repeating: 0, count: 1 << 16), true)
        data.withUnsafeBytes { source in
            var (input, inputLeft) = (
                UnsafeMutablePointer(mutating: source.bindMemory(to: CChar.self).baseAddress), source.count
            )
            piece.withUnsafeMutableBytes { room in
                var isDone = false
                while isValid, !isDone {
                    var (output, outputLeft) = (room.bindMemory(to: CChar.self).baseAddress, room.count)
                    // A last call without input gives up a letter that was waiting for an accent.
                    isDone = inputLeft == 0
                    if isDone { input = nil }
                    isValid = iconv(converter, &input, &inputLeft, &output, &outputLeft) != -1 || errno == E2BIG
                    converted.append(contentsOf: room.dropLast(outputLeft))
                }
            }
        }
        data = converted
        guard isValid else {
            throw failure(
                "Line \(position(of: data.count).line) is not \(encoding). Save the file as UTF-8, or pass --encoding.")
        }
    }

    /// Where the first line starts that is not UTF-8.
    private var firstInvalidLine: Int? {
        data.withUnsafeBytes { bytes in
            var start = 0
            while start < bytes.count {
                var (end, isASCII) = (start, true)
                while end < bytes.count, !bytes[end].isLineEnd {
                    if bytes[end] >= 0x80 { isASCII = false }
                    end += 1
                }
                if !isASCII, String(validating: bytes[start..<end], as: UTF8.self) == nil { return start }
                start = end + 1
            }
            return nil
        }
    }
}
