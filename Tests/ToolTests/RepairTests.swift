import Foundation
import OpenCoreDataTestSupport
import Testing

/// `update` and `delete`, and the history that they leave.
@Suite struct RepairTests {
    private let workspace: Workspace

    init() throws {
        let entities = Workspace.shop
            .replacing(#"maxCount="3""#, with: #"maxCount="3" deletionRule="Cascade""#)
            .replacing(#""use" optional"#, with: #""use" preserveAfterDeletion="YES" optional"#)
            .replacing(
                #"<entity name="Tag">"#,
                with:
                    """
                    <entity name="Tag"><relationship name="maker" optional="YES" maxCount="1" destinationEntity="Item"/>
                    <relationship name="cards" optional="YES" toMany="YES" destinationEntity="Card"/>
                    <relationship name="near" optional="YES" toMany="YES" destinationEntity="Tag" inverseName="near" inverseEntity="Tag"/>
                    """
            )
        workspace = try Workspace(entities: entities)
        try workspace.load(
            """
            {"$id":"Owner/p1","email":"a","items":["Item/p1","Tool/p2"]} {"$id":"Owner/p2","email":"b","card":"Card/p1"}
            {"$id":"Card/p1"} {"$id":"Item/p1","tags":["Tag/p1"]} {"$id":"Tool/p2","use":"cut"} {"$id":"Item/p3"}
            {"$id":"Item/p4"} {"$id":"Tag/p1","name":"red","maker":"Tool/p2"}
            """)
        try workspace.keepHistory()
    }

    /// Makes a dry run, which must change no byte, and then the real one, which must print the same.
    private func repair(_ command: String, _ entity: String, _ predicate: String, _ sets: String...) throws -> Outcome {
        let words = [command, workspace.store, entity, "--where", predicate] + sets.flatMap { ["--set", $0] }
        let (before, objects) = (try Data(contentsOf: URL(fileURLWithPath: workspace.store)), try workspace.exported())
        let dry = try workspace.run(words + ["--dry-run"])
        #expect(try Data(contentsOf: URL(fileURLWithPath: workspace.store)) == before)
        let real = try workspace.run(words)
        #expect(dry.output == real.output && dry.status == real.status)
        #expect(try real.status == .success || workspace.exported() == objects)
        #expect(try workspace.run("verify", workspace.store).status == .success)
        return real
    }

    private func rows(_ outcome: Outcome) -> [String] {
        outcome.lines.dropFirst(2).map { $0.split(separator: " ").joined(separator: " ") }
    }

    private func history(since: Int = 0) throws -> [String] {
        rows(try workspace.run("history", workspace.store, "--since=\(since)")).map {
            $0.replacing(/\s2\S+Z/, with: "")
        }
    }

    @Test func anUpdateKeepsInversesAndHistory() throws {
        let outcome = try repair(
            "update", "Item", "SELF == 'Item/p1'", "name=x'; --", "owner.email=b", "size.width=2", "tags=")
        #expect(
            rows(outcome) == [
                "changed Item/p1 name nil x'; --", "changed Item/p1 size.width nil 2.0",
                "changed Item/p1 owner Owner/p1 Owner/p2", "changed Item/p1 tags 1 object 0 objects: -Tag/p1",
                "changed Owner/p1 items 2 objects 1 object: -Item/p1",
                "changed Tag/p1 items 1 object 0 objects: -Item/p1",
                "changed Owner/p2 items 0 objects 1 object: +Item/p1",
            ], "\(outcome.messages)")
        #expect(try history().first == "1 coredata update update Item/p1 name, owner, size.width, tags")
        #expect(
            try history().count == 4 && workspace.table("Owner", "items") == [#""[""Tool/p2""]""#, #""[""Item/p1""]""#])
    }

    @Test(arguments: [("nil", "null"), ("'nil'", #""nil""#), ("", #""""#), ("'a'=b", #""'a'=b""#)])
    func textIsTakenAsItIsTyped(value: String, json: String) throws {
        _ = try repair("update", "Tag", "TRUEPREDICATE", "name=" + value)
        #expect(try workspace.exported(nil, "--entity=Tag").contains(#""name":\#(json),"#))
    }

    @Test func aDeletionPrintsItsCascadesAndLeavesNoLink() throws {
        let outcome = try repair("delete", "Owner", "email == 'a'")
        #expect(
            rows(outcome) == [
                "removed Owner/p1 {email: a}", "removed Item/p1 {count: 1, owner: Owner/p1}",
                "removed Tool/p2 {count: 1, owner: Owner/p1, use: cut}", "changed Tag/p1 maker Tool/p2 nil",
                "changed Tag/p1 items 1 object 0 objects: -Item/p1",
            ])
        #expect(outcome.messages == "3 objects removed, 1 changed.\n")
        #expect(try history().prefix(3).last == "1 coredata delete delete Tool/p2 {use: cut}")
        let json = try workspace.run("history", workspace.store, "--format=jsonl").output
        #expect(json.contains(#"{"change":"update","$id":"Tag/p1","properties":["items","maker"],"tombstone":null}"#))
    }

    @Test func historyStartsAfterANumberEvenOneThatWasPruned() throws {
        for name in ["a", "b", "c"] { _ = try repair("update", "Tag", "TRUEPREDICATE", "name=" + name) }
        #expect(try history(since: 2) == ["3 coredata update update Tag/p1 name"] && history(since: 9) == [])
        try workspace.execute("DELETE FROM ATRANSACTION WHERE Z_PK < 3")
        #expect(try workspace.run("history", workspace.store, "--since=0").messages.contains("before 3"))
        #expect(try workspace.run("history", workspace.emptyCopy()).messages.contains("keeps no history"))
    }

    @Test(arguments: [
        ("Item", "TRUEPREDICATE", "count=-1", "Item/p1: count must satisfy SELF >= 0."),
        ("Item", "TRUEPREDICATE", "count=nil", "count is a required value"),
        ("Item", "TRUEPREDICATE", "count=many", "not a whole number"),
        ("Item", "TRUEPREDICATE", "owner=Owner/p1", "items allows at most 3 objects"),
        ("Item", "TRUEPREDICATE", "owner=Owner/p9", #"No Owner has the ID "Owner/p9""#),
        ("Item", "TRUEPREDICATE", "nmae=a", #"Did you mean "name"?"#),
        ("Owner", "email == 'a'", "email=b", "email must be unique"),
        ("Owner", "TRUEPREDICATE", "email=c", "must be unique"),
        ("Owner", "TRUEPREDICATE", "card=Card/p1", "can have only one holder"),
        ("Owner", "TRUEPREDICATE", "card=nil", "Card/p1: holder is a required value."),
    ])
    func anInvalidChangeIsRefused(entity: String, predicate: String, set: String, message: String) throws {
        let outcome = try repair("update", entity, predicate, set)
        #expect(outcome.status == .failure && outcome.messages.contains(message), "\(outcome.messages)")
    }

    @Test(arguments: [
        ("no != 'a'", "two constants"), ("'name' != 'a'", "two constants"), ("count != '3O'", "cannot be compared"),
        ("NOT count IN {'3O'}", "cannot be compared"), ("uuid != '6F96'", "cannot be compared"),
    ])
    func aSlipThatWouldMatchEverythingIsRefused(predicate: String, message: String) throws {
        let outcome = try repair("delete", "Item", predicate)
        #expect(outcome.status == .failure && outcome.messages.contains(message), "\(outcome.messages)")
    }

    @Test func whatIsPrintedFindsTheSameObjects() throws {
        _ = try repair("update", "Item", "$id == 'Tool/p2'", "ratio=4.7")
        for (predicate, count) in [
            ("ratio == 4.7", 1), ("ratio >= 4.7", 1), ("ratio IN {4.7}", 1), ("ratio != 4.7 AND ratio != nil", 0),
            ("1 == 1", 4),
            ("SELF == 'Tool/p1'", 0), ("SELF != 'Tool/p1'", 4), ("SELF IN {'Tool/p1', 'Tool/p2', 'Item/p3'}", 2),
        ] {
            #expect(
                try workspace.run("query", workspace.store, "Item", "--count", "--where", predicate).lines == [
                    "\(count)"
                ], "\(predicate)")
        }
        #expect(try repair("update", "Tag", "TRUEPREDICATE", "maker=Tool/p1").messages.contains("No Item has the ID"))
        let sorted = try workspace.run(
            "query", workspace.store, "Owner", "--sort=$id:desc", "--columns=items.$id", "--format=jsonl")
        #expect(sorted.lines == [#"{"items":[]}"#, #"{"items":["Item/p1","Tool/p2"]}"#])
    }

    @Test func linksThatCannotAllHoldAreRefused() throws {
        #expect(
            try repair("update", "Item", "TRUEPREDICATE", "owner.email=b", "owner=nil").messages.contains("owner twice")
        )
        #expect(try repair("update", "Tag", "TRUEPREDICATE", "near=Tag/p1").output.contains("1 object: +Tag/p1"))
        try workspace.load(#"{"$id":"Tag/p2","name":"blue"}"#)
        #expect(try repair("update", "Tag", "TRUEPREDICATE", "near=Tag/p2").messages.contains("its own inverse"))
        #expect(try repair("update", "Tag", "TRUEPREDICATE", "cards=Card/p1").messages.contains("only one owner"))
        #expect(try repair("update", "Tag", "name == 'red'", "cards=Card/p1").status == .success)
        #expect(try repair("update", "Tag", "name == 'blue'", "cards=Card/p1").messages.contains("Tag/p1 has one"))
    }

    @Test func aDeletionIsRefusedWhereALinkToTheObjectIsRequired() throws {
        // Not even the owner knows of the link.
        try workspace.execute("UPDATE ZOWNER SET ZCARD = NULL")
        #expect(try repair("delete", "Owner", "email == 'b'").messages.contains("Card/p1: holder is a required value."))
    }

    @Test func whatWasInvalidBeforeDoesNotStandInTheWay() throws {
        try workspace.execute("UPDATE ZITEM SET ZCOUNT = NULL, ZOWNER = 1; UPDATE ZOWNER SET ZEMAIL = NULL")
        #expect(try repair("update", "Item", "TRUEPREDICATE", "name=a").messages == "4 objects changed.\n")
        #expect(try repair("delete", "Item", "SELF == 'Item/p4'").messages == "1 object removed, 1 changed.\n")
        #expect(try repair("update", "Item", "TRUEPREDICATE", "name=a").messages.contains("have these values already"))
        #expect(try repair("delete", "Item", "name == 'z'").messages == "No object matches.\n")
    }

    @Test func aHalfEmptyOneToOneDoesNotBecomeAContradiction() throws {
        try workspace.execute("UPDATE ZCARD SET ZHOLDER = NULL")
        #expect(try repair("update", "Owner", "email == 'a'", "card=Card/p1").status == .success)
        #expect(try workspace.table("Owner", "card") == ["Card/p1", "'"])
    }

    @Test func applesRTreeIndexFollows() throws {
        try workspace.execute("CREATE VIRTUAL TABLE Z_RT_Item_byWeight USING RTREE (Z_PK, ZWEIGHT_MIN, ZWEIGHT_MAX)")
        try workspace.load(#"{"$entity":"Tool","weight":1} {"$entity":"Tool"}"#)
        _ = try repair("update", "Item", "SELF IN {'Item/p3', 'Item/p4'}", "weight=2")
        _ = try repair("delete", "Item", "SELF == 'Item/p4'")
        #expect(
            try workspace.shell("sqlite3 Library.sqlite 'SELECT * FROM Z_RT_Item_byWeight ORDER BY 1'")
                == "3|2.0|2.0\n5|1.0|1.0\n")
    }

    @Test(.enabled(if: TestServer.isRunning)) func aServerIsRepairedAlike() throws {
        let server = try TestServer.newURL().absoluteString
        try #require(try workspace.run("copy", workspace.store, server).status == .success)
        for words in [
            ["update", "Item", "--where=owner == nil", "--set=owner=Owner/p2"],
            ["delete", "Owner", "--where=email == 'a'"],
        ] {
            let outputs = try [workspace.store, server].map {
                try workspace.run([words[0], $0] + words.dropFirst()).output
            }
            #expect(!outputs[0].isEmpty && outputs[0] == outputs[1])
        }
        #expect(try workspace.run("compare", workspace.store, server).status == .success)
    }
}
