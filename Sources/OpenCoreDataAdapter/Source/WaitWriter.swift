import SwiftSyntax

/// Lets tests wait for expectations with no timeout, which XCTest on Linux does not offer.
///
/// `CoreData` cannot declare it, since it does not link XCTest.
struct WaitWriter {
    let index: TargetIndex

    func write() {
        let importer = index.documents.first { $0.imports("XCTest") }
        // The odd labels keep these apart from any that the target declares itself.
        importer?.appendix.append(
            """
            extension XCTestCase {
                @_disfavoredOverload nonisolated func wait(
                    for expectations: [XCTestExpectation], enforceOrder: Bool = false,
                    _file: StaticString = #filePath, _line: Int = #line
                ) {
                    wait(for: expectations, timeout: \(Self.year), enforceOrder: enforceOrder, file: _file, line: _line)
                }

                @_disfavoredOverload nonisolated(nonsending) func fulfillment(
                    of expectations: [XCTestExpectation], enforceOrder: Bool = false,
                    _file: StaticString = #filePath, _line: Int = #line
                ) async {
                    await fulfillment(
                        of: expectations, timeout: \(Self.year), enforceOrder: enforceOrder, file: _file, line: _line)
                }
            }
            """)
    }

    private static let year: Int = 365 * 24 * 60 * 60
}
