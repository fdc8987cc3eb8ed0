import CoreData
import OpenCoreDataTestSupport
import Testing

/// `coredata rekey` meets a fault at its first write, then its second, and so on.
@Suite(.endsEventually) struct InterruptedKeyChangeTests {
    /// Takes the place of the external file's content, so that there are few pages to write.
    private static let scan: Data = Data("\(Vault.secret) file".utf8)

    /// Otherwise there are only kills while encrypting, and a run of page writes is sampled.
    private static let isThorough: Bool = ProcessInfo.processInfo.environment["COREDATA_TEST_ROUNDS"] != nil

    private static var cases: [(String, Key, Key)] {
        let changes: [(Key, Key)] = [(.plain, .first), (.first, .plain), (.first, .second)]
        let all = ["KILL_AT", "FULL_AT", "FAIL_AT"].flatMap { fault in changes.map { (fault, $0, $1) } }
        return isThorough ? all : [all[0]]
    }

    @Test(arguments: cases) func aFaultLeavesTheWholeStoreWithOneOfTheKeys(fault: String, old: Key, new: Key)
        async throws
    {
        try await onOwnThread {
            let directory = try TemporaryDirectory()
            defer { withExtendedLifetime(directory) {} }
            let (library, original) = (try Self.buildFaults(in: directory), try Self.makeStore(old))
            var (changed, point) = ([Bool](), 1)
            while true {
                let vault = try Vault()
                try FileManager.default.removeItem(at: vault.directory.url)
                try FileManager.default.copyItem(at: original.directory.url, to: vault.directory.url)
                let run = try Run(
                    ["rekey", vault.url.path] + (new == .plain ? ["--decrypt"] : []), key: old, newKey: new,
                    environment: ["LD_PRELOAD": library.path, fault: String(point)])
                let comment: Comment = "\(fault)=\(point): \(run)"
                let key = try Self.wholeKey(of: vault, among: [old, new], comment)
                if run.status >= 0 {
                    #expect((key == new) == (run.status == 0 || run.text.contains("has been changed")), comment)
                }
                guard run.text.contains("fault ") else {
                    #expect(run.status == 0, comment)
                    break
                }
                changed.append(key == new)
                point += !Self.isThorough && run.text.contains("fault pwrite") ? 4 : 1
            }
            print("\(fault) from the \(old) key to the \(new): \(changed.count) points")
            #expect(changed.count { !$0 } >= 20 && changed.count { $0 } >= 5)
        }
    }

    /// The key that opens it. That open must have cleared up.
    private static func wholeKey(of vault: Vault, among keys: [Key], _ comment: Comment) throws -> Key {
        let fitting = keys.filter { (try? vault.isWhole(with: $0, scan: scan)) == true }
        try #require(fitting.count == 1, comment)
        #expect(try fitting[0] == .plain || vault.readableFiles().isEmpty, comment)
        #expect(try !vault.paths().contains(".Store.sqlite-migration"), comment)
        return fitting[0]
    }

    private static func makeStore(_ key: Key) throws -> Vault {
        let vault = try Vault(.plain)
        let file = try #require(try vault.paths().first { $0.contains("_EXTERNAL_DATA/") })
        try scan.write(to: vault.directory.file(file))
        try vault.changeKey(from: .plain, to: key)
        return vault
    }

    private static func buildFaults(in directory: TemporaryDirectory) throws -> URL {
        let source = #filePath.description.replacing(#/Threads/Tests/Encryption/.*/#, with: "WriteFaults/faults.c")
        let library = directory.file("faults.so")
        let compiler = try Run(
            program: URL(fileURLWithPath: "/usr/bin/env"), ["cc", "-shared", "-fPIC", "-o", library.path, source])
        try #require(compiler.status == 0, "\(compiler)")
        return library
    }
}
