import SwiftSyntax

/// Makes up for what Apple's XCTest allows and Linux's does not.
struct XCTestWriter {
    private static let fixtures: Set<String> = ["setUp", "setUpWithError", "tearDown", "tearDownWithError"]

    let index: TargetIndex

    func write() {
        addConveniences()
        for scope in index.scopes where scope.document.imports("XCTest") {
            for member in scope.members where !member.isStatic && !member.modifiers.has("nonisolated") {
                guard let method = member.method, method.labels.isEmpty, !method.returnsValue,
                    (member.attributes.named("MainActor") ?? scope.syntax.attributes.named("MainActor")) != nil
                else { continue }
                let isFixture = Self.fixtures.contains(member.name) && member.modifiers.has("override")
                let isTest =
                    member.name.hasPrefix("test") && !member.isPrivate && !member.modifiers.has("override")
                    && member.attributes.named("Test") == nil
                    && index.lineage(of: scope.typeName).last?.contains("Test") == true
                if method.isAsync {
                    if isFixture { dropEmptySuperCall(in: method, of: scope) }
                } else if isTest || (isFixture && !scope.isExtension) {
                    isolate(method, of: scope)
                }
            }
        }
    }

    /// Only an override of Objective-C can move to the main actor, and SwiftPM's list of tests traps on a test that is
    /// there. XCTest calls both on the main thread in any case.
    private func isolate(_ method: FunctionDeclSyntax, of scope: Scope) {
        let (name, mark) = ("_\(method.name.text)_\(scope.typeName.identifierPart)", method.isThrowing ? "try " : "")
        let override = method.modifiers.named("override")
        let availability = method.attributes.named("available").map { $0.oneLine + " " } ?? ""
        let head = availability + (override == nil ? "" : "\(scope.access)override ")
        scope.document.insert(
            "\(head)nonisolated func \(method.fullName) \(method.isThrowing ? "throws " : "")"
                + "{ nonisolated(unsafe) let test: AnyObject = self; "
                + "\(mark)MainActor.assumeIsolated { \(mark)(test as! \(scope.typeName)).\(name)() } }; ",
            before: method)
        override.map(scope.document.remove)
        scope.document.replace(method.name, with: name)
    }

    /// Swift 6 would not let the test leave the main actor for this call, which does nothing.
    private func dropEmptySuperCall(in method: FunctionDeclSyntax, of scope: Scope) {
        guard index.lineage(of: scope.typeName).dropFirst().first == "XCTestCase" else { return }
        for statement in method.body?.statements ?? [] where statement.oneLine == "try await super.\(method.fullName)" {
            scope.document.remove(statement)
        }
    }

    /// Lets tests wait with no timeout, and name their class as an `NSObject` does. `CoreData` cannot declare this, since it does not link XCTest.
    private func addConveniences() {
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

            extension XCTestCase: _NamedTestCase {}

            // On a protocol, so that a test remains free to declare these names itself.
            protocol _NamedTestCase: AnyObject {}

            extension _NamedTestCase {
                @_disfavoredOverload nonisolated static func description() -> String { String(reflecting: self) }
                @_disfavoredOverload nonisolated var className: String { String(reflecting: type(of: self)) }
            }
            """)
    }

    private static let year: Int = 365 * 24 * 60 * 60
}
