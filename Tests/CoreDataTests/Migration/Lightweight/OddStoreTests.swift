import CoreData
import OpenCoreDataTestSupport
import Testing

/// Stores that hold more, or less, than Core Data writes.
@Suite(.endsEventually) struct OddStoreTests {
    private let store: OldStore

    private var newer: ModelBuilder { ModelBuilder.items.attribute("Item", "added", .string) }

    init() throws { store = try OldStore(.items) { $0.add("Item", "a") } }

    @Test func aTriggerOnATableWithAnAccentedColumnSurvivesAMigration() throws {
        try plainSQL(
            store.url, "CREATE TABLE own (größe)",
            "CREATE TRIGGER doubling AFTER INSERT ON own BEGIN UPDATE own SET größe = 2 * größe; END")
        try store.open(newer.build(), options: OldStore.automatic) { _ in }
        #expect(try plainSQL(store.url, "INSERT INTO own VALUES (2)", "SELECT * FROM own") == ["4"])
    }

    @Test(arguments: [false, true]) func aStoreWithoutVersionHashesIsRefused(isPlanned: Bool) throws {
        let values = try PropertyListSerialization.data(fromPropertyList: ["mine": 1], format: .xml, options: 0)
        let text = String(decoding: values, as: UTF8.self)
        try plainSQL(store.url, "UPDATE Z_METADATA SET Z_PLIST = CAST('\(text)' AS BLOB)")
        let versions = try ModelVersions([NSManagedObjectModel(), newer.build()])
        let error =
            try isPlanned ? store.refusal { try versions.migrateStore(at: store.url) } : store.refusal(of: newer)
        #expect(error.code == NSMigrationMissingSourceModelError)
    }
}
