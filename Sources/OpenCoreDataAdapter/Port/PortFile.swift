// A plugin cannot import a library, so CoreDataPlugin links to this folder. Its files use Foundation alone.

import Foundation

/// What keeps a port from being read, and where.
struct PortError: Error {
    let file: URL
    var line: Int = 1
    let message: String
}

/// The Swift file that a port adds at the top of a target's folder. Its comments say what to adapt:
///
///     // coredata-adapt: .
///     // coredata-adapt: ../../App/Library.xcdatamodeld
///     // coredata-adapt: !Views
///
/// A path is relative to the target's folder. One that starts with `!` is left out.
struct PortFile {
    struct Entry {
        let url: URL
        let line: Int
        let isLeftOut: Bool
    }

    static let marker: String = "coredata-adapt:"

    let url: URL
    let entries: [Entry]

    /// The port file among a folder's own files, if it has one.
    static func find(in folder: URL) throws(PortError) -> PortFile? {
        var found: PortFile?
        for url in try folder.visibleContents() where url.pathExtension == "swift" {
            guard let file = try PortFile(url) else { continue }
            if let found {
                throw PortError(
                    file: url, line: file.entries[0].line,
                    message: "A target has one port file, and \(found.url.lastPathComponent) is one already.")
            }
            found = file
        }
        return found
    }

    /// Nil for any other file. One that cannot be read is reported when it is adapted.
    private init?(_ url: URL) throws(PortError) {
        guard let text = try? url.sourceText(), text.contains(Self.marker) else { return nil }
        var entries: [Entry] = []
        for (offset, line) in text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline).enumerated() {
            guard let match = line.wholeMatch(of: #/\s*//+\s*coredata-adapt:\s*(!?)\s*(.*?)\s*/#) else { continue }
            guard !match.2.isEmpty else {
                throw PortError(file: url, line: offset + 1, message: "Name a path here, or . for the whole target.")
            }
            let folder = url.deletingLastPathComponent()
            let target = URL(path: match.2.hasPrefix("/") ? String(match.2) : "\(folder.path)/\(match.2)")
            guard FileManager.default.fileExists(atPath: target.path) else {
                throw PortError(
                    file: url, line: offset + 1,
                    message: "\"\(match.2)\" does not exist. Paths start from \(folder.path), and their case counts.")
            }
            entries.append(Entry(url: target, line: offset + 1, isLeftOut: !match.1.isEmpty))
        }
        guard !entries.isEmpty else { return nil }
        self.url = url
        self.entries = entries
    }
}
