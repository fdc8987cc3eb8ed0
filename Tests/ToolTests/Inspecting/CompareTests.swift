import Foundation
import OpenCoreDataTestSupport
import Testing

@Suite struct CompareTests {
    private static let stock: String = """
        {"$id":"Owner/p1","email":"a","items":["Item/p1","Item/p2"]} {"$id":"Owner/p2","email":"b"}
        {"$id":"Item/p1","name":"é","serial":1,"tags":["Tag/p1"],"size":{"width":1},"photo":"\(Workspace.photo)"}
        {"$id":"Item/p2","name":"saw","serial":2} {"$id":"Tag/p1","name":"red"} {"$id":"Tag/p2","name":"blue"}
        """

    private let workspace: Workspace
    private let backup: String

    init() throws {
        workspace = try Workspace(entities: Workspace.shop)
        backup = workspace.path("Backup.sqlite")
        try workspace.load(Self.stock)
        try #require(try workspace.run("copy", workspace.store, backup).status == .success)
    }

    private func differences(_ options: String...) throws -> [String] {
        let outcome = try workspace.run(["compare", backup, workspace.store, "--format=jsonl"] + options)
        #expect(outcome.status == (outcome.output.isEmpty ? .success : .failure), "\(outcome.messages)")
        return outcome.lines
    }

    @Test func aCopyHasNoDifference() throws {
        #expect(try differences() == [] && differences("--key=name", "--key=email") == [])
        #expect(try workspace.run("compare", backup, workspace.store).output.isEmpty)
        guard TestServer.isRunning, case let server = try TestServer.newURL().absoluteString else { return }
        try #require(try workspace.run("copy", workspace.store, server).status == .success)
        #expect(try workspace.run("compare", workspace.store, server).status == .success)
    }

    @Test(arguments: [
        ("UPDATE ZITEM SET ZNAME = 'e\u{301}' WHERE Z_PK = 1", #""Item/p1","old":{"name":"é"},"new":{"name":"é"}}"#),
        ("UPDATE ZITEM SET ZWIDTH = NULL", #""Item/p1","old":{"size.width":1.0},"new":{"size.width":null}}"#),
        (
            "UPDATE ZITEM SET Z_FOK_OWNER = -Z_FOK_OWNER",
            #""Owner/p1","old":{"items":["Item/p1","Item/p2"]},"new":{"items":["Item/p2","Item/p1"]}}"#
        ),
    ])
    func aChangeHasItsOldAndNewValue(sql: String, rest: String) throws {
        try workspace.execute(sql)
        #expect(try differences() == [#"{"change":"changed","$id":"# + rest])
    }

    @Test func objectsAreAddedAndRemoved() throws {
        try workspace.execute("UPDATE ZTAG SET Z_PK = 7 WHERE Z_PK = 2")
        #expect(
            try differences() == [
                #"{"change":"removed","$id":"Tag/p2","old":{"name":"blue"}}"#,
                #"{"change":"added","$id":"Tag/p7","new":{"name":"blue"}}"#,
            ])
        #expect(try differences("--key=name") == [])
    }

    @Test func storesThatWereFilledApartAreMatchedByKeys() throws {
        let other = try workspace.emptyCopy()
        let renumbered = Self.stock.replacing("/p1", with: "/p9").replacing(
            "\"saw\",\"serial\":2", with: "\"saw\",\"serial\":3")
        try workspace.load(renumbered.replacing("/p2", with: "/p1"), into: other)
        let outcome = try workspace.run("compare", workspace.store, other, "--key=name", "--key=email")
        #expect(outcome.status == .failure && outcome.messages.hasSuffix("The stores differ: 1 object changed.\n"))
        #expect(outcome.lines.last == "changed  Item/p1 (was Item/p2)  serial    2    3")
    }

    @Test func objectsThatShareAKeyAreMatchedByIDToo() throws {
        try workspace.execute("UPDATE ZTAG SET ZNAME = 'red'")
        let outcome = try workspace.run("compare", workspace.store, workspace.store, "--key=name")
        #expect(outcome.status == .success && outcome.messages.contains("4 objects share a key"))
    }

    @Test func aStoreWithoutItsModelEqualsItsCopy() throws {
        try workspace.execute("DROP TABLE Z_MODELCACHE")
        let outcome = try workspace.run("compare", workspace.store, workspace.store)
        #expect(outcome.status == .success && outcome.messages.contains("inferred"))
    }

    @Test func aPropertyOfOneVersionCountsAsNilInTheOther() throws {
        let (old, new) = (
            try Workspace(), try Workspace(entities: Workspace.library.replacing("\"genre\"", with: "\"kind\""))
        )
        try old.load(#"{"$id":"Novel/p1","genre":"gothic"} {"$id":"Novel/p2"}"#)
        try new.load(#"{"$id":"Novel/p1"} {"$id":"Novel/p2"}"#)
        #expect(
            try old.run("compare", old.store, new.store).lines.dropFirst(2) == [
                "changed  Novel/p1  genre     gothic  nil"
            ])
    }

    @Test func aReaderThatLeavesEarlyDoesNotHideTheDifference() throws {
        try workspace.execute("DELETE FROM ZOWNER")
        #expect(
            try workspace.shell("coredata compare Backup.sqlite Library.sqlite 2>&- | true; echo ${PIPESTATUS[0]}")
                == "1\n")
    }
}
