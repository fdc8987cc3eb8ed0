import OpenCoreDataAdapter
import Testing

@Test func aDiagnosticIsSpeltAsTheCompilerSpellsIt() {
    #expect(
        Diagnostic(.error, path: "/a b.swift", line: 3, column: 7, "No.").description == "/a b.swift:3:7: error: No.")
}
