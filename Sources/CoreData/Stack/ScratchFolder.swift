import Foundation

/// A private temporary folder for a store. It is removed when this is released.
final class ScratchFolder: Sendable {
    private let url: URL = FileManager.default.temporaryDirectory.appendingPathComponent(
        "CoreData-\(UUID().uuidString)")

    init() throws {
        try FileManager.default.createDirectory(
            at: url, withIntermediateDirectories: false, attributes: [.posixPermissions: 0o700])
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    var storeURL: URL { url.appendingPathComponent("Store.sqlite") }
}
