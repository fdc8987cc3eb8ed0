import CoreData
import OpenCoreDataTestSupport
import Testing

@Suite struct KeyChangeTests {
    @Test func aStoreIsEncryptedRekeyedAndDecryptedWithAllThatItHolds() throws {
        let vault = try Vault(.plain, Peer.tracking)
        try plainSQL(
            vault.url, "CREATE TABLE own (id INTEGER PRIMARY KEY AUTOINCREMENT, value UNIQUE)",
            "INSERT INTO own VALUES (1, 1.5), (2, x'0200'), (3, ''), (4, NULL), (9, 0)", "DELETE FROM own WHERE id = 9",
            "CREATE TABLE pairs (a, größe, PRIMARY KEY (a, größe)) WITHOUT ROWID", "INSERT INTO pairs VALUES (1, 'b')",
            "CREATE INDEX part ON own (value) WHERE id > 1", "CREATE VIEW seen AS SELECT * FROM own",
            "CREATE TRIGGER copying AFTER INSERT ON own BEGIN INSERT INTO pairs VALUES (NEW.id, 0); END",
            "CREATE VIRTUAL TABLE boxes USING rtree(id, low, high)", "INSERT INTO boxes VALUES (1, 2, 3)", "ANALYZE",
            "PRAGMA user_version = -7", "PRAGMA application_id = 8")
        func survey() throws -> [String] {
            try plainSQL(
                vault.url, "SELECT type, name, tbl_name, sql FROM sqlite_master ORDER BY name",
                "SELECT id, quote(value) FROM seen ORDER BY id", "SELECT * FROM pairs", "SELECT * FROM boxes",
                "SELECT * FROM sqlite_sequence", "SELECT * FROM sqlite_stat1", "SELECT * FROM Z_PRIMARYKEY",
                "SELECT Z_UUID FROM Z_METADATA", "SELECT * FROM ACHANGE", "PRAGMA user_version",
                "PRAGMA application_id", "PRAGMA auto_vacuum", "PRAGMA journal_mode", "PRAGMA integrity_check")
        }
        let before = try survey()
        chmod(vault.url.path, 0o640)
        for (old, new) in [(Key.plain, Key.first), (.first, .second), (.second, .plain)] {
            try vault.changeKey(from: old, to: new)
            #expect(try vault.paths() == ["Store.sqlite"] && vault.readableFiles().isEmpty == (new != .plain))
            if new == .plain { #expect(try survey() == before) }
            #expect(try vault.isWhole(with: new))
            let code =
                old == .plain
                ? NSFileReadCorruptFileError
                : new == .plain ? NSPersistentStoreTypeMismatchError : NSFileReadNoPermissionError
            #expect(try cocoaError { try vault.open(old) }.code == code)
        }
        #expect(try FileManager.default.attributesOfItem(atPath: vault.url.path)[.posixPermissions] as? Int == 0o640)
    }

    @Test func aJournalThatWasKeptGoesToo() throws {
        let vault = try Vault(.plain, [NSSQLitePragmasOption: ["journal_mode": "persist"]])
        try #require(try vault.readableFiles().contains("Store.sqlite-journal"))
        try vault.changeKey(from: .plain, to: .first)
        #expect(try vault.paths() == ["Store.sqlite"] && vault.isWhole(with: .first))
    }

    @Test func whatAKilledSaveLeftGoesToo() throws {
        let (vault, name) = (try Vault(.plain), UUID().uuidString)
        let note = try plainSQL(vault.url, "SELECT Z_UUID FROM Z_METADATA") + [name]
        try Data(note.joined(separator: "\n").utf8).write(to: vault.directory.file(".Store_SUPPORT/\(UUID()).pending"))
        try Vault.scan.write(to: vault.directory.file(".Store_SUPPORT/_EXTERNAL_DATA/\(name)"))
        try vault.changeKey(from: .plain, to: .first)
        #expect(try vault.paths() == ["Store.sqlite"] && vault.isWhole(with: .first))
    }

    @Test func aStoreThatIsOpenElsewhereKeepsItsKey() throws {
        let vault = try Vault(.first)
        let peer = try vault.open(.first)
        let error = try cocoaError {
            try vault.changeKey(from: .first, to: .second, [NSPersistentStoreTimeoutOption: 0])
        }
        #expect(error.code == NSPersistentStoreTimeoutError && error.localizedDescription.contains("open elsewhere"))
        #expect(try Vault.isWhole(peer.context))

        let other = try vault.open(.first)
        let refusal = try cocoaError {
            try other.coordinator.replacePersistentStore(
                at: vault.url, destinationOptions: [NSPersistentStoreTimeoutOption: 0],
                withPersistentStoreFrom: vault.url, sourceOptions: Key.first.options(), type: .sqlite)
        }
        #expect(try refusal.code == NSPersistentStoreTimeoutError && Vault.isWhole(other.context))
        try other.coordinator.remove(#require(other.coordinator.persistentStores.first))

        try peer.coordinator.replacePersistentStore(
            at: vault.url, destinationOptions: Key.second.options(), withPersistentStoreFrom: vault.url,
            sourceOptions: Key.first.options(), type: .sqlite)
        #expect(try peer.coordinator.persistentStores.isEmpty && vault.isWhole(with: .second))
    }

    /// Without a write-ahead log, an idle connection holds no lock that would show it.
    @Test func aConnectionToTheOldFileCanNoLongerSave() throws {
        let vault = try Vault(.first)
        let stale = try vault.open(.first, [NSSQLitePragmasOption: ["journal_mode": "delete"]])
        try vault.changeKey(from: .first, to: .second)
        #expect(try cocoaError { try stale.save("lost") }.code == NSFileNoSuchFileError)
        #expect(try vault.isWhole(with: .second))
    }

    @Test func externalFilesThatAnotherStoreSharesAreRefused() throws {
        let vault = try Vault(.plain)
        try FileManager.default.copyItem(at: vault.url, to: vault.directory.file("Store.backup"))
        let paths = try vault.paths()
        #expect(
            try cocoaError { try vault.changeKey(from: .plain, to: .first) }.localizedDescription.contains("shares"))
        #expect(try plainSQL(vault.url, "PRAGMA journal_mode") == ["wal"])
        #expect(try vault.paths() == paths && vault.isWhole(with: .plain))
    }

    @Test func aDamagedStoreIsNotCopied() throws {
        let vault = try Vault(.first)
        var bytes = try Data(contentsOf: vault.url)
        bytes[bytes.count / 2 + 100] ^= 1
        try bytes.write(to: vault.url)
        let error = try cocoaError { try vault.changeKey(from: .first, to: .second) }
        #expect(error.code == NSFileReadCorruptFileError)
        #expect(try vault.paths() == ["Store.sqlite"])
    }
}
