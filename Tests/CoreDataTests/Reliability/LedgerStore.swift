import CoreData
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// The files of a `Ledger`, in a folder of their own.
struct LedgerStore {
    let journal: JournalMode
    let directory: TemporaryDirectory

    var url: URL { directory.file("Store.sqlite") }

    var support: URL { directory.file(".Store_SUPPORT") }

    /// With no saves, there is no file yet.
    static func make(_ journal: JournalMode, saves: Int) throws -> LedgerStore {
        let store = LedgerStore(journal: journal, directory: try TemporaryDirectory())
        guard saves > 0 else { return store }
        let ledger = try store.open()
        for _ in 0..<saves { try ledger.advance() }
        try ledger.close()
        return store
    }

    func copy() throws -> LedgerStore {
        LedgerStore(journal: journal, directory: try TemporaryDirectory(copying: directory.url))
    }

    func open() throws -> Ledger {
        let ledger = Ledger(at: url, journal: journal.rawValue)
        try ledger.open()
        return ledger
    }

    func start(_ action: String, with faults: WriteFaults? = nil) throws -> ChildProcess {
        try ChildProcess(on: url, journal: journal.rawValue, [action], environment: faults?.environment ?? [:])
    }

    /// Opens it, checks every value and file, and returns the number of saves.
    func wholeSaves(_ comment: Comment) throws -> Int {
        let ledger = try open()
        let saves = try ledger.check()
        try ledger.close()
        #expect(throws: Never.self, comment) { try ledger.checkForLeftovers(after: saves) }
        #expect(try plainSQL(url, "PRAGMA integrity_check") == ["ok"], comment)
        return saves
    }
}
