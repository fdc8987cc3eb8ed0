import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct KeyCommandTests {
    @Test func aKeyFileWinsOverTheEnvironmentAndNoLogShowsIt() throws {
        let (vault, keys) = (try Vault(.first), try TemporaryDirectory())
        let (file, log) = (keys.file("key"), ["COREDATA_SQL_DEBUG": "2"])
        try Data("open sesame\r\n".utf8).write(to: file)
        let change = try Run(["rekey", vault.url.path, "--new-key-file", file.path], key: .first, environment: log)
        #expect(change.status == 0 && change.text.contains("CoreData: sql:"))
        #expect(!change.text.contains("sesame") && !change.text.lowercased().contains("a1a1a1a1"))
        let query = ["query", vault.url.path, "Item", "--count"]
        #expect(try Run(query + ["--key-file", file.path], key: .first).text == "2\n")
        #expect(try Run(query, environment: ["COREDATA_KEY": "open sesame"]).text == "2\n")
        let refusal = try Run(query, key: .first)
        #expect(refusal.status == 1 && refusal.text.contains("key is wrong"))
    }

    @Test func aKeyThatIsEmptyOrUnreadableMakesNoStore() throws {
        let (model, vault, keys) = (try Vault(.plain), try Vault(), try TemporaryDirectory())
        try Data("\n".utf8).write(to: keys.file("empty"))
        try Data([0xFF, 0xFE]).write(to: keys.file("binary"))
        let create = ["create", vault.url.path, "--model", model.url.path]
        for (name, cause) in [("empty", "cannot be empty"), ("binary", "UTF-8"), ("missing", "No such file")] {
            let run = try Run(create + ["--key-file", keys.file(name).path])
            #expect(run.status == 1 && run.text.contains(cause), "\(run)")
        }
        #expect(try Run(create, environment: ["COREDATA_KEY": ""]).text.contains("COREDATA_KEY: "))
        #expect(try vault.paths().isEmpty)
    }

    @Test func plainSQLiteAheadOfSQLCipherIsRefused() throws {
        let (model, vault) = (try Vault(.plain), try Vault())
        let run = try Run(
            ["create", vault.url.path, "--model", model.url.path], key: .first,
            environment: ["LD_PRELOAD": "libsqlite3.so.0"])
        #expect(try run.status == 1 && run.text.contains("ahead of SQLCipher") && vault.paths().isEmpty)
    }

    @Test func theCommandsTakeTheKey() throws {
        let (source, vault, files) = (try Vault(.first), try Vault(), try TemporaryDirectory())
        let (path, exported) = (vault.url.path, files.file("all.jsonl"))
        try Data(Run(["export", source.url.path], key: .first).text.utf8).write(to: exported)
        let model = files.file("Model.xcdatamodel")
        try FileManager.default.createDirectory(at: model, withIntermediateDirectories: false)
        let contents = """
            <model><entity name="Item"><attribute name="name" optional="YES" attributeType="String"/></entity></model>
            """
        try Data(contents.utf8).write(to: model.appendingPathComponent("contents"))
        func run(_ words: String...) throws {
            let run = try Run(words, key: .first)
            #expect(run.status == 0, "\(words): \(run)")
        }
        try run("create", path, "--model", source.url.path)
        try run("import", path, exported.path)
        #expect(try vault.isWhole(with: .first))
        for command in ["info", "verify", "diagram"] { try run(command, path) }
        try run("diff", path, model.path)
        try run("migrate", path, "--model", model.path)
        #expect(try vault.readableFiles().isEmpty)
    }

    @Test(arguments: [[], ["--rebuild"]]) func aCopyKeepsTheKeyUnlessItIsToldOtherwise(way: [String]) throws {
        let (plain, encrypted, kept, decrypted) = (try Vault(.plain), try Vault(), try Vault(), try Vault())
        #expect(try Run(["copy", plain.url.path, encrypted.url.path] + way, newKey: .first).status == 0)
        #expect(try Run(["copy", encrypted.url.path, kept.url.path] + way, key: .first).status == 0)
        #expect(try Run(["copy", kept.url.path, decrypted.url.path, "--decrypt"] + way, key: .first).status == 0)
        for copy in [encrypted, kept] { #expect(try copy.paths() == ["Store.sqlite"] && copy.isWhole(with: .first)) }
        #expect(try decrypted.isWhole(with: .plain))
    }
}
