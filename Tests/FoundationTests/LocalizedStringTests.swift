import Foundation
import OpenCoreDataTestSupport
import Testing

struct LocalizedStringTests {
    @Test func interpolationsFillTheTranslationOrElseTheLiteral() throws {
        let directory = try TemporaryDirectory()
        defer { withExtendedLifetime(directory) {} }
        let table = directory.file("Localizable.strings")
        try Data(#""%@ is %lld%% done" = "%2$lld%% of %1$@";"#.utf8).write(to: table)
        let bundle = try #require(Bundle(path: table.deletingLastPathComponent().path))
        let (name, share) = ("it", 5)
        #expect(String(localized: "\(name) is \(share)% done", bundle: bundle) == "5% of it")
        #expect(String(localized: "\(share)% left", bundle: bundle) == "5% left")
    }
}
