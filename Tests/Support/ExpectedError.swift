import Foundation
import Testing

/// Expects the body to throw an error of the Cocoa domain with this code.
///
/// - Parameter cause: Words that the message must contain. Give them wherever the code has several causes.
package func expectError(
    _ code: Int, _ cause: String? = nil, sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Any?
) {
    guard let error = #expect(throws: NSError.self, sourceLocation: sourceLocation, performing: body) else { return }
    let isExpected =
        error.domain == NSCocoaErrorDomain && error.code == code
        && cause.map(error.localizedDescription.contains) ?? true
    #expect(isExpected, "\(error.domain) \(error.code): \(error.localizedDescription)", sourceLocation: sourceLocation)
}
