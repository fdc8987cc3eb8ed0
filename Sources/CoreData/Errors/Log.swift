import Foundation

/// Standard error, for failures in methods of Apple's that can neither throw nor stop the program.
enum Log {
    static func error(_ message: String) {
        try? FileHandle.standardError.write(contentsOf: Data("CoreData: \(message)\n".utf8))
    }
}
