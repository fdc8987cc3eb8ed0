import Foundation
import OpenCoreDataFoundation

extension ErrorCode {
    /// An error that says where another one happened, and has it beneath.
    func wrapping(_ cause: any Error, _ message: String) -> NSError {
        error("\(message) \(cause.localizedDescription)", userInfo: [NSUnderlyingErrorKey: cause])
    }

    func wrapping<Result>(_ message: @autoclosure () -> String, _ body: () throws -> Result) throws -> Result {
        do {
            return try body()
        } catch {
            throw wrapping(error, message())
        }
    }
}
