import Foundation

/// Real models and stores written by Xcode and Apple's Core Data, in the folder that `COREDATA_CORPUS` names.
///
/// Mark a test that needs it with `.enabled(if: Corpus.isAvailable, "COREDATA_CORPUS is not set")`.
package enum Corpus {
    /// One line of the corpus's manifest.
    package struct Entry: Sendable, CustomStringConvertible {
        package let path: String
        package let kind: String
        /// The model versions that may describe a store.
        package let models: [URL]
        package let notes: String

        package var url: URL { Corpus.url(path) }
        package var description: String { path }
    }

    private static let folder: String = ProcessInfo.processInfo.environment["COREDATA_CORPUS"] ?? ""

    package static var isAvailable: Bool { !folder.isEmpty }

    package static func url(_ path: String) -> URL { URL(fileURLWithPath: folder).appendingPathComponent(path) }

    /// The entries of one kind: `model`, `compiled-model`, `mapping` or `store`. Empty without a corpus.
    package static func entries(_ kind: String) throws -> [Entry] {
        guard isAvailable else { return [] }
        let lines = try String(contentsOf: url("manifest.tsv"), encoding: .utf8).split(whereSeparator: \.isNewline)
        return lines.map { $0.components(separatedBy: "\t") }.filter { $0.count >= 8 && $0[1] == kind }.map {
            Entry(path: $0[0], kind: kind, models: $0[6].split(separator: "|").map { url(String($0)) }, notes: $0[7])
        }
    }

    /// Copies a store and its log, since opening a write-ahead log changes it.
    package static func copyStore(_ store: URL, into directory: TemporaryDirectory) throws -> URL {
        let copy = directory.file(store.lastPathComponent)
        for suffix in ["", "-wal"] where FileManager.default.fileExists(atPath: store.path + suffix) {
            try Data(contentsOf: URL(fileURLWithPath: store.path + suffix))
                .write(to: URL(fileURLWithPath: copy.path + suffix))
        }
        return copy
    }
}
