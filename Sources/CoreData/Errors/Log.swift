import Foundation

/// Standard error, for failures in methods of Apple's that can neither throw nor stop the program.
package enum Log {
    package static func error(_ message: String) {
        try? FileHandle.standardError.write(contentsOf: Data("CoreData: \(message)\n".utf8))
    }

    /// Says it once.
    package static func nothingSyncs() { _ = hasSaidNothingSyncs }

    private static let hasSaidNothingSyncs: Void = error("Stores are kept locally on Linux. Nothing syncs with iCloud.")

    /// For Apple's entry points, which can report a failure only as nil.
    package static func failure<Success>(of body: () throws -> Success) -> Success? {
        do {
            return try body()
        } catch {
            Log.error(error.localizedDescription)
            return nil
        }
    }
}
