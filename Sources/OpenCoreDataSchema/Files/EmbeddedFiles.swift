import Foundation
import OpenCoreDataFoundation

/// The compiled models and mapping models that the build plugin has put inside the program.
///
/// They have file URLs below the program's own file, with a folder for each module. No real file can be there, and the
/// readers in `URL+Reading` know them, so all other code treats them as it does files.
package enum EmbeddedFiles {
    private static let root: String = "/proc/self/exe/"
    /// By the path below the root.
    private static let files: Lock<[String: String]> = Lock([:])

    /// The form that contents have in the program's source.
    package static func literal(for contents: Data) throws -> String {
        try Deflate.compress(contents).base64EncodedString()
    }

    /// It runs before `main`, so it only notes where the contents are.
    package static func add(_ literal: String, at path: String) { files.withLock { $0[path] = literal } }

    /// The modules that have any, in order. Every search for a file starts here.
    package static var modules: [String] {
        Registrations.finish()
        return names(below: "")
    }

    package static func folder(of module: String) -> URL { URL(fileURLWithPath: root + module, isDirectory: true) }

    /// The path below the root, or nil for any other URL.
    static func path(of url: URL) -> String? {
        let path = url.path
        return path.utf8.starts(with: root.utf8) ? String(path.dropFirst(root.count)) : nil
    }

    static func hasFile(at path: String) -> Bool { files.withLock { $0[path] != nil } }

    /// - Parameter prefix: A folder's path, with a slash at its end.
    static func names(below prefix: String) -> [String] {
        let paths = files.withLock { $0.keys.filter { $0.utf8.starts(with: prefix.utf8) } }
        return Set(paths.map { String($0.unicodeScalars.dropFirst(prefix.unicodeScalars.count).prefix { $0 != "/" }) })
            .sorted()
    }

    static func contents(at path: String) throws -> Data {
        guard let packed = files.withLock({ $0[path] }).flatMap({ Data(base64Encoded: $0) }) else {
            throw CocoaError(.fileReadNoSuchFile)
        }
        return try Deflate.decompress(packed, limit: ModelLimits.fileSize)
    }
}
