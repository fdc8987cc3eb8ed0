import CoreData
import OpenCoreDataTestSupport
import Testing

/// Mapping models and stages on a server. `AddedByHandTests` and the lightweight tests have inference.
@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresMigrationTests {
    private static func titled() -> ModelBuilder { .owners(.ordered).attribute("Item", "title", .string) }

    private let old: NSManagedObjectModel = ModelBuilder.owners(.ordered).build()
    private let new: NSManagedObjectModel = titled().build()
    private let place: StorePlace

    init() throws {
        place = try StorePlace(onServer: true)
        try place.open(old) { context in
            context.add(
                "Owner", "o", ["items": NSOrderedSet(array: ["b", "a"].map { context.add("Item", $0, ["rank": 1]) })])
        }
    }

    private func versions(title: String) throws -> ModelVersions {
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: old, destinationModel: new)
        let items = try #require(mapping.entityMappings.first { $0.sourceEntityName == "Item" })
        items.attributeMappings =
            NSEntityMapping.map("Item", ["name": "$source.name", "rank": "$source.rank", "title": title])
            .attributeMappings
        var versions = try ModelVersions([old, new])
        try versions.add(mapping, named: "Titles")
        return versions
    }

    private func titles() throws -> [String?] {
        try place.open(new) {
            try $0.one("Owner", "o").mutableOrderedSetValue(forKey: "items").map {
                ($0 as? NSManagedObject)?["title"] as? String
            }
        }
    }

    @Test(arguments: [false, true]) func aMappingKeepsAllThatHangsOnTheTables(isPooled: Bool) throws {
        let (role, pooler) = (uniqueName(), isPooled ? try OwnServer(poolerOfSize: nil) : nil)
        try serverSQL(
            place.url,
            """
            CREATE ROLE \(role); GRANT SELECT ON zitem TO \(role); CREATE INDEX mine ON zitem (zrank);
            CREATE VIEW names AS SELECT zname FROM zitem; CREATE PUBLICATION \(role) FOR TABLE zitem;
            ALTER TABLE zitem ENABLE ROW LEVEL SECURITY; CREATE POLICY shown ON zitem USING (zrank > 0);
            CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END';
            CREATE TRIGGER guard BEFORE INSERT OR DELETE ON zitem FOR EACH ROW EXECUTE FUNCTION refuse()
            """)
        try versions(title: "uppercase:($source.name)").migrateStore(at: pooler?.url(for: place.url) ?? place.url)
        #expect(try titles() == ["B", "A"])
        let kept = """
            SELECT has_table_privilege('\(role)', 'zitem', 'SELECT'), to_regclass('mine') IS NOT NULL, (SELECT count(*) FROM names),
            (SELECT count(*) FROM pg_publication_tables WHERE pubname = '\(role)'), row_security FROM
            (SELECT relrowsecurity row_security FROM pg_class, pg_policy WHERE pg_class.oid = polrelid AND polrelid = 'zitem'::regclass) rows
            """
        #expect(try serverSQL(place.url, kept) == ["t|t|2|1|t"])
        #expect(try cocoaError { try place.open(new) { $0.add("Item", "c") } }.localizedDescription.contains("refused"))
        withExtendedLifetime(pooler) {}
    }

    @Test(arguments: [
        ("ALTER TABLE zitem ADD COLUMN note text DEFAULT 'mine'", "note"),
        ("CREATE TABLE log (item bigint REFERENCES zitem ON DELETE CASCADE)", "log"),
    ])
    func aMappingIsRefusedWhereNewKeysWouldLoseSomething(statement: String, name: String) throws {
        try serverSQL(place.url, statement)
        let error = try cocoaError { try versions(title: "$source.name").migrateStore(at: place.url) }
        #expect(error.localizedDescription.contains(name))
        #expect(try place.values("name", with: old) == ["a", "b"])
    }

    @Test func aMappingThatFailsLateChangesNothing() throws {
        try serverSQL(place.url, "ALTER TABLE zitem ADD CONSTRAINT never CHECK (zname <> 'a') NOT VALID")
        #expect(
            try cocoaError { try versions(title: "$source.name").migrateStore(at: place.url) }.localizedDescription
                .contains("never"))
        #expect(try place.values("name", with: old) == ["a", "b"])
    }

    @Test(arguments: [false, true]) func stagesRunInOneTransaction(fails: Bool) throws {
        func edit(_ manager: NSStagedMigrationManager, _ change: (NSManagedObject) -> Void) throws {
            let context = try #require(manager.container).newBackgroundContext()
            try context.performAndWait {
                try context.all("Item", where: "name LIKE[c] '?'").forEach(change)
                try context.save()
            }
        }
        let ends = [old, new].map { NSManagedObjectModelReference(model: $0, versionChecksum: $0.versionChecksum) }
        let stage = NSCustomMigrationStage(migratingFrom: ends[0], to: ends[1])
        stage.willMigrateHandler = { manager, _ in try edit(manager) { $0["rank"] = 2 } }
        stage.didMigrateHandler = { manager, _ in
            try edit(manager) { $0["title"] = "\($0.label) \($0["rank"] ?? "")" }
            if fails { throw CocoaError(.userCancelled) }
        }
        let options = [NSPersistentStoreStagedMigrationManagerOptionKey: NSStagedMigrationManager([stage])]
        if fails {
            #expect(try place.refusal(of: new, options: options).code == NSUserCancelledError)
            #expect(try place.values("rank", with: old) == [1, 1])
        } else {
            try place.open(new, options: options)
            #expect(try titles() == ["b 2", "a 2"])
        }
    }
}
