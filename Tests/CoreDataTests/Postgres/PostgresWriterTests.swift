import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

@testable import CoreData

@Suite(.enabled(if: TestServer.isRunning), .endsEventually) struct PostgresWriterTests {
    @Test func writersOfSharedUniqueKeysNeverDeadlock() async throws {
        try await onOwnThread {
            // Its log has only this test's deadlocks.
            let server = try OwnServer()
            let model = ModelBuilder.items.entity("Item") { $0.uniquenessConstraints = [["name"]] }.build()
            let peer = try Peer(server.newURL(), model: model, [NSPostgreSQLMaximumConnectionsOption: 12])
            let (load, random) = (Load(), Lock(SeededGenerator(seed: 20)))
            defer { load.stop() }
            load.add("w", threads: 12, on: peer) { context, _ in
                context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                let (keys, deletes) = random.withLock {
                    ((0..<12).shuffled(using: &$0).prefix(5), Int.random(in: 0..<4, using: &$0) == 0)
                }
                if deletes {
                    try context.all("Item", where: "name IN %@", keys.suffix(2).map(String.init)).forEach(
                        context.delete)
                }
                for key in keys.prefix(3) { context.add("Item", String(key), ["rank": key]) }
                try context.save()
                context.reset()
            }
            try load.wait(for: 150)
            load.stop()
            let names = try peer.edit { try $0.all("Item").labels }
            #expect(Set(names).count == names.count)
            #expect(try !String(contentsOfFile: server.folder + "/log", encoding: .utf8).contains("deadlock"))
        }
    }

    @Test(arguments: [(1, true), (4, true), (1000, false)])
    func aSaveTriesAgainIfTheHolderOfItsUniqueValueHasGone(refusals: Int, isSaved: Bool) throws {
        let model = ModelBuilder.items.entity("Item") { $0.uniquenessConstraints = [["name"]] }.build()
        let peer = try Peer(TestServer.newURL(), model: model, [:])
        // The trigger's rival is rolled back with the save, so it is gone when the context looks for it.
        try serverSQL(
            peer.url,
            """
            CREATE SEQUENCE attempts;
            CREATE FUNCTION rival() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
                IF nextval(''attempts'') <= \(refusals) THEN
                    INSERT INTO zitem (z_pk, z_ent, z_opt, zname) VALUES (-1, NEW.z_ent, 1, NEW.zname);
                END IF;
                RETURN NEW;
            END';
            CREATE TRIGGER rival BEFORE INSERT ON zitem FOR EACH ROW WHEN (NEW.z_pk > 0) EXECUTE FUNCTION rival()
            """)
        if isSaved {
            try peer.edit { $0.add("Item", "a") }
        } else {
            #expect(
                try cocoaError { try peer.edit { $0.add("Item", "a") } }.code == NSManagedObjectConstraintMergeError)
        }
        #expect(try peer.edit { try $0.all("Item").labels } == (isSaved ? ["a"] : []))
    }

    @Test func derivedValuesStayRightUnderManyWriters() async throws {
        try await onOwnThread {
            let model = ModelBuilder.owners().link(.init("Firm", "owners", .many), .init("Owner", "firm", .one))
                .derived("Owner", "total", .integer64, "items.rank.@sum").derived(
                    "Owner", "size", .integer64, "items.@count"
                )
                .derived("Item", "ownerName", .string, "owner.name").derived(
                    "Item", "firmName", .string, "owner.firm.name")
            let peer = try Peer(TestServer.newURL(), model: model.build(), [:])
            try peer.edit { context in
                let firms = (0..<2).map { context.add("Firm", "f\($0)") }
                let owners = (0..<3).map { context.add("Owner", "o\($0)", ["firm": firms[$0 % 2]]) }
                for rank in 0..<9 { context.add("Item", "i\(rank)", ["rank": rank, "owner": owners[rank % 3]]) }
            }
            let (load, random) = (Load(), Lock(SeededGenerator(seed: 3)))
            defer { load.stop() }
            load.add("w", threads: 6, on: peer) { context, name in
                context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
                let picks = random.withLock { generator in
                    (0..<4).map { _ in Int.random(in: 0..<900, using: &generator) }
                }
                let (item, owner, firm) = (
                    try context.all("Item")[picks[0] % 9], try context.all("Owner")[picks[1] % 3],
                    try context.all("Firm")[picks[2] % 2]
                )
                switch picks[3] % 6 {
                case 0: item["rank"] = picks[1]
                case 1: item["owner"] = owner
                case 2: owner["name"] = name
                case 3: firm["name"] = name
                case 4: owner["firm"] = firm
                default: context.add("Item", name, ["rank": picks[0], "owner": owner])
                }
                try context.save()
                context.reset()
            }
            try load.wait(for: 150)
            load.stop()
            try peer.edit { context in
                for object in try context.all("Owner") + context.all("Item") {
                    for case let attribute as NSDerivedAttributeDescription in object.entity.properties {
                        let expected = attribute.derivationExpression?.expressionValue(with: object, context: nil)
                        #expect(
                            Constant(object[attribute.name]) == Constant(expected),
                            "\(attribute.name) of \(object.label)")
                    }
                }
            }
        }
    }

    @Test func aSaveWithDerivedValuesDoesNotWaitForAnotherOfOtherObjects() async throws {
        try await onOwnThread {
            let model: @Sendable () -> NSManagedObjectModel = {
                ModelBuilder.owners().derived("Owner", "size", .integer64, "items.@count").derived(
                    "Item", "folded", .string, "canonical:(name)"
                ).build()
            }
            let (url, isArmed) = (try TestServer.newURL(), Lock(false))
            let add: @Sendable (NSManagedObjectContext, String) throws -> Void = {
                $0.add("Item", $1, ["owner": try $0.one("Owner", $1)])
            }
            let trace: @Sendable (String) -> Void = { statement in
                guard statement == "COMMIT", isArmed.withLock({ exchange(&$0, with: false) }) else { return }
                #expect(throws: Never.self) { try Peer(url, model: model(), [:]).edit { try add($0, "b") } }
            }
            let peer = try Peer(url, model: model(), [StoreRequest.traceOption: trace])
            try peer.edit { context in for name in ["a", "b"] { context.add("Owner", name) } }
            try peer.edit { context in
                try add(context, "a")
                isArmed.withLock { $0 = true }
            }
            #expect(try peer.edit { try $0.all("Owner", where: "size == 1").labels } == ["a", "b"])
        }
    }
}
