import Foundation

/// A fresh folder that is removed with its contents when the value is released.
package final class TemporaryDirectory: Sendable {
    package let url: URL

    package init() throws {
        url = Self.newURL()
        try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    }

    /// Starts with the contents of another folder.
    package init(copying folder: URL) throws {
        url = Self.newURL()
        try FileManager.default.copyItem(at: folder, to: url)
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    package func file(_ name: String) -> URL { url.appendingPathComponent(name) }

    private static func newURL() -> URL {
        FileManager.default.temporaryDirectory.appendingPathComponent("OpenCoreData-\(UUID().uuidString)")
    }
}
