import CoreData
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

/// Another process replaces a store, and meets a write that fails. It checks every value afterwards.
@Suite struct InterruptedCopyTests {
    @Test(arguments: [false, true]) func aFailedWriteLeavesTheDestinationAsItWas(exists: Bool) async throws {
        try await onOwnThread {
            let (faults, store) = (try WriteFaults(), try LedgerStore.make(.wal, saves: 1))
            defer { withExtendedLifetime((faults, store)) {} }
            if exists {
                try NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel()).replacePersistentStore(
                    at: store.directory.file("Copy.sqlite"), withPersistentStoreFrom: store.url, type: .sqlite)
            }
            let ledger = try store.open()
            try ledger.advance()
            try ledger.close()
            let (status, lines) = try store.start("failCopies=\(Fault.inputOutput.rawValue)", with: faults).finish()
            #expect(status == 0, "\(lines.suffix(4))")
            #expect(lines.count { $0.hasPrefix("refused ") } >= 20)
        }
    }
}
