import Foundation

/// Runs code for a method of Apple's that cannot throw, and traps where Apple would raise an exception.
package func trappingErrors<Result>(_ body: () throws -> Result) -> Result {
    do {
        return try body()
    } catch {
        fatalError(error.localizedDescription)
    }
}
