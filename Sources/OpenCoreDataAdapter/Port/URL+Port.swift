import Foundation

extension URL {
    /// An absolute file URL without `.`, `..` or a final slash, so that equal paths give equal values.
    init(path: String) {
        self.init(fileURLWithPath: URL(fileURLWithPath: path).standardizedFileURL.path, isDirectory: false)
    }

    /// The same for every path that leads to one file.
    var realPath: String { resolvingSymlinksInPath().path }

    var isFolder: Bool {
        (try? FileManager.default.attributesOfItem(atPath: realPath))?[.type] as? FileAttributeType == .typeDirectory
    }

    /// The file's name without its extension.
    var stem: String { deletingPathExtension().lastPathComponent }

    func child(_ name: String) -> URL { appendingPathComponent(name, isDirectory: false) }

    /// A folder's entries in order of name. Editors' lock files and the `._` files from a Mac are hidden ones.
    func visibleContents() throws(PortError) -> [URL] {
        try reading { try FileManager.default.contentsOfDirectory(atPath: path) }
            .filter { !$0.hasPrefix(".") }.sorted().map(child)
    }

    /// The text of a Swift file, which the compiler takes in UTF-8 only, without a byte order mark.
    func sourceText() throws(PortError) -> String {
        let data = try reading { try Data(contentsOf: self) }
        let bytes = data.trimmingPrefix("\u{FEFF}".utf8)
        if let text = String(validating: bytes, as: UTF8.self), !bytes.contains(0) { return text }
        let lines = bytes.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
        let bad = lines.firstIndex { String(validating: $0, as: UTF8.self) == nil || $0.contains(0) } ?? 0
        throw PortError(file: self, line: bad + 1, message: "This is not UTF-8 text. Save the file as UTF-8.")
    }

    private func reading<Result>(_ operation: () throws -> Result) throws(PortError) -> Result {
        do {
            return try operation()
        } catch {
            throw PortError(file: self, message: "This cannot be read. \(error.localizedDescription)")
        }
    }
}

extension String {
    /// Whether this is the other path, or below it.
    func isPath(within other: String) -> Bool { (self + "/").hasPrefix(other + "/") }
}
