import CoreData
import OpenCoreDataTestSupport
import Testing

/// A migration keeps what was added to a store's tables by hand, or fails.
@Suite(.endsEventually) struct AddedByHandTests {
    private static var tagged: ModelBuilder {
        ModelBuilder.items.link(.init("Item", "tags", .many), .init("Tag", "items", .many))
    }

    /// The entity and its attribute have new names, the attribute a new type, and all entities new numbers.
    private static var reworked: ModelBuilder {
        ModelBuilder().attribute("Thing", "place", .double).renamed("Thing", "place", from: "rank").renamed(
            "Thing", from: "Item"
        )
        .link(.init("Thing", "tags", .many), .init("Tag", "items", .many)).entity("Album")
    }

    @Test func sqliteKeepsIndexesWhateverTheirNames() throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        try plainSQL(
            store.url, "CREATE INDEX ZITEM_ZNAME_INDEX ON ZITEM (ZNAME)",
            "CREATE UNIQUE INDEX Z_ONE ON ZITEM (lower(ZNAME))",
            "CREATE INDEX ZITEM_ZRANK_INDEX ON ZITEM (ZRANK)")
        try store.open(ModelBuilder().entity("Item").build(), options: OldStore.automatic) { _ in }
        #expect(
            try plainSQL(store.url, "SELECT name FROM sqlite_master WHERE type = 'index' ORDER BY 1") == [
                "ZITEM_ZNAME_INDEX", "Z_ONE",
            ])
    }

    @Test(arguments: [
        "CREATE UNIQUE INDEX ZMINE ON ZITEM (ZRANK)", #"CREATE INDEX ZMINE ON ZITEM (abs("ZRANK"))"#,
        "CREATE TRIGGER ZMINE AFTER INSERT ON ZITEM BEGIN SELECT NEW.ZRANK; END",
    ])
    func sqliteFailsWhereOneCannotStay(statement: String) throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        try plainSQL(store.url, statement)
        for model in [ModelBuilder().entity("Item"), Self.reworked] {
            let error = try store.refusal(of: model)
            #expect(
                error.code == NSMigrationError && error.localizedDescription.contains("ZMINE, which is not Core Data's")
            )
        }
    }

    @Test(arguments: [
        "CREATE UNIQUE INDEX mine ON ZITEM (ZRANK)", "CREATE VIEW mine AS SELECT zrank FROM zitem",
        "CREATE TRIGGER mine AFTER INSERT ON ZITEM BEGIN SELECT NEW.ZRANK; END",
    ])
    func sqliteFailsWhereAColumnsNamePassesToOtherData(statement: String) throws {
        let store = try OldStore(.items.attribute("Item", "size", .integer64)) { $0.add("Item", "a") }
        try plainSQL(store.url, statement)
        let swapped = ModelBuilder.items.attribute("Item", "place", .integer64)
            .renamed("Item", "place", from: "rank").renamed("Item", "rank", from: "size")
        #expect(try store.refusal(of: swapped).localizedDescription.contains("mine, which is not Core Data's, uses"))
    }

    @Test func aMappingDoesNotDropAnAddedColumn() throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        try plainSQL(store.url, "ALTER TABLE ZITEM ADD COLUMN note", "UPDATE ZITEM SET note = 'mine'")
        let next = Self.tagged.build()
        var versions = try ModelVersions([store.model, next])
        try versions.add(
            NSMappingModel.inferredMappingModel(forSourceModel: store.model, destinationModel: next), named: "Next")
        #expect(
            try store.refusal { try versions.migrateStore(at: store.url) }.localizedDescription.contains("ZITEM.note"))
    }

    @Test(.enabled(if: TestServer.isRunning)) func theServerKeepsAllThroughRenamingsAndNewTypes() throws {
        let (place, role) = (try StorePlace(onServer: true), uniqueName())
        try place.open(Self.tagged.build()) { context in
            let tags = NSSet(array: [context.add("Tag", "t")])
            for name in ["open", "secret"] { context.add("Item", name, ["rank": name.count, "tags": tags]) }
        }
        let schema = try #require(try serverSQL(place.url, "SELECT current_schema()").first)
        try serverSQL(
            place.url,
            """
            CREATE ROLE \(role) LOGIN; GRANT USAGE ON SCHEMA \(schema) TO \(role);
            GRANT ALL ON ALL TABLES IN SCHEMA \(schema) TO \(role); GRANT ALL ON ALL SEQUENCES IN SCHEMA \(schema) TO \(role);
            ALTER TABLE zitem ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, ADD COLUMN note text DEFAULT 'mine';
            CREATE POLICY shown ON zitem USING (zname <> 'secret'); CREATE UNIQUE INDEX "Mine" ON zitem (zrank);
            CREATE TABLE log (item bigint REFERENCES zitem ON DELETE CASCADE); INSERT INTO log SELECT z_pk FROM zitem;
            CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.zname := upper(NEW.zname); RETURN NEW; END';
            CREATE TRIGGER "Shout" BEFORE INSERT OR UPDATE ON zitem FOR EACH ROW EXECUTE FUNCTION shout()
            """)
        try place.open(Self.reworked.build()) { _ in }
        let app = try Peer(place.url.setting(["user": role]), model: Self.reworked.build(), [:])
        try app.context.performAndWait {
            #expect(try app.context.all("Thing").map { [$0.label] + $0.labels("tags") } == [["open", "t"]])
            app.context.add("Thing", "new", ["tags": NSSet(array: [app.context.add("Tag", "u")])])
            try app.context.save()
        }
        #expect(
            try serverSQL(place.url, "SELECT zname, zplace, note FROM zthing ORDER BY zplace")
                == ["open|4|mine", "secret|6|mine", "NEW||mine"])
        let rest = """
            SELECT (SELECT count(*) FROM log), relforcerowsecurity, pg_get_indexdef('"Mine"'::regclass, 1, true) \
            FROM pg_class WHERE oid = 'zthing'::regclass
            """
        #expect(try serverSQL(place.url, rest) == ["2|t|zplace"])
    }

    @Test(
        .enabled(if: TestServer.isRunning),
        arguments: [
            ("CREATE UNIQUE INDEX mine ON zitem (zname, zrank)", false, "index mine"),
            ("CREATE POLICY mine ON zitem USING (zrank > 0)", false, "policy mine"),
            (
                """
                CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.zrank := 1; RETURN NEW; END';
                CREATE TRIGGER mine BEFORE INSERT ON zitem FOR EACH ROW EXECUTE FUNCTION f()
                """, false, "trigger mine"
            ),
            ("ALTER TABLE zitem ENABLE ROW LEVEL SECURITY", true, "row security"),
            ("ALTER TABLE zitem ADD CONSTRAINT mine CHECK (zname <> '')", true, "constraint mine"),
        ])
    func theServerFailsWhereOneCannotStay(statement: String, splits: Bool, cause: String) throws {
        let (place, old) = (try StorePlace(onServer: true), ModelBuilder.items.entity("Part", parent: "Item").build())
        try place.open(old) { $0.add("Part", "a", ["rank": 1]) }
        try serverSQL(place.url, statement)
        let next =
            splits
            ? ModelBuilder.items.attribute("Part", "rank", .integer64) : ModelBuilder().entity("Part", parent: "Item")
        let error = try cocoaError { try ModelVersions([old, next.build()]).migrateStore(at: place.url) }
        #expect(error.code == NSMigrationError && error.localizedDescription.contains(cause), "\(error)")
        #expect(try place.values("rank", with: old) == [1])
    }

    @Test(.enabled(if: TestServer.isRunning)) func aTableThatIsSplitOffGetsTheGrants() throws {
        let place = try StorePlace(onServer: true)
        try place.open(ModelBuilder.items.entity("Part", parent: "Item").build()) { $0.add("Part", "a") }
        try serverSQL(place.url, "GRANT SELECT ON zitem TO PUBLIC; GRANT USAGE ON z_keys_zitem TO PUBLIC")
        try place.open(ModelBuilder.items.attribute("Part", "rank", .integer64).build()) { _ in }
        let query =
            "SELECT has_table_privilege('public', 'zpart', 'SELECT'), has_sequence_privilege('public', 'z_keys_zpart', 'USAGE')"
        #expect(try serverSQL(place.url, query) == ["t|t"])
    }

    @Test func sqliteKeepsTheDeclarationOfAnAddedColumn() throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        try plainSQL(
            store.url, #"ALTER TABLE ZITEM ADD "a, ""b""" /* ), */ TEXT COLLATE NOCASE NOT NULL DEFAULT 'x'', y'"#,
            "ALTER TABLE ZITEM ADD COLUMN loud AS (replace(ZNAME, 'a', 'A'))")
        try store.open(Self.reworked.build(), options: OldStore.automatic) { context in
            context.add("Thing", "ba")
            try context.save()
        }
        let query = #"SELECT "a, ""b""", loud FROM ZTHING WHERE "a, ""b""" = 'X'', Y' ORDER BY Z_PK"#
        #expect(try plainSQL(store.url, query) == ["x', y|A", "x', y|bA"])
    }

    @Test(arguments: [
        "CREATE VIEW mine AS SELECT ZRANK FROM ZITEM",
        "CREATE TRIGGER Z_ITEM_AUDIT_INSERT AFTER INSERT ON ZITEM BEGIN SELECT NEW.ZRANK; END",
        "CREATE UNIQUE INDEX Z_ITEM_UNIQUE_MINE ON ZITEM (ZRANK) WHERE ZNAME <> ''",
    ])
    func sqliteFailsForAViewAndForNamesLikeCoreDatas(statement: String) throws {
        let store = try OldStore(.items) { $0.add("Item", "a") }
        try plainSQL(store.url, "CREATE VIEW stale AS SELECT * FROM gone", statement)
        let error = try store.refusal(of: ModelBuilder().entity("Item"))
        #expect(error.localizedDescription.contains("which is not Core Data's, needs a table or column"))
        try store.open(Self.tagged.build(), options: OldStore.automatic) { _ in }
        #expect(try plainSQL(store.url, "SELECT sql FROM sqlite_master").contains(statement))
    }
}
