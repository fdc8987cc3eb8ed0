import Foundation
import OpenCoreDataTestSupport
import Testing

/// Stores that come without a model.
@Suite struct InferenceTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace(entities: Workspace.shop)
        try workspace.load(
            """
            {"$id":"Owner/p1","email":"a","fullName":"Ann","items":["Tool/p2","Item/p1"],"card":"Card/p1"}
            {"$id":"Card/p1"} {"$id":"Tag/p1","name":"red"} {"$id":"Tool/p2","use":"cut"}
            {"$id":"Item/p1","tags":["Tag/p1"],"photo":"\(Workspace.photo)","price":"1.5","weight":0.25,
             "added":"2025-04-03","uuid":"6F9619FF-8B86-4011-B42D-00C04FC964FF"}
            """)
    }

    private func query(_ entity: String, _ columns: String, _ more: String...) throws -> [String] {
        let outcome = try workspace.run(
            ["query", workspace.store, entity, "--format=jsonl", "--columns", columns] + more)
        #expect(outcome.status == .success && outcome.messages.contains("inferred"), "\(outcome.messages)")
        return outcome.lines
    }

    @Test(arguments: [
        "DROP TABLE Z_MODELCACHE", "UPDATE Z_MODELCACHE SET Z_CONTENT = X'0102'",
        "DROP TABLE Z_MODELCACHE; DROP TABLE Z_METADATA",
        "DELETE FROM Z_MODELCACHE; UPDATE Z_METADATA SET Z_PLIST = NULL",
    ])
    func entitiesValuesAndLinksAreRead(after loss: String) throws {
        try workspace.execute(loss)
        #expect(
            try query("Item", "$id,price,weight,added,uuid,owner.fullName,tags.name", "--where", "owner == 'Owner/p1'")
                == [
                    #"{"$id":"Item/p1","price":"1.5","weight":0.25,"added":"2025-04-03T00:00:00.000000Z","#
                        + #""uuid":"6F9619FF-8B86-4011-B42D-00C04FC964FF","owner.fullname":"Ann","tags.name":["red"]}"#,
                    #"{"$id":"Tool/p2","price":null,"weight":null,"added":null,"uuid":null,"owner.fullname":"Ann","tags.name":[]}"#,
                ])
        #expect(
            try query("Owner", "items,card.holder") == [#"{"items":["Tool/p2","Item/p1"],"card.holder":"Owner/p1"}"#])
        #expect(try query("Item", "photo", "--limit=1") == [#"{"photo":"\#(Workspace.photo)"}"#])
        for command in ["info", "verify", "export", "diagram"] {
            #expect(try workspace.run(command, workspace.store).status == .success, "\(command)")
        }
    }

    @Test func aModelServesAStoreWithoutMetadata() throws {
        try workspace.execute("DELETE FROM Z_METADATA")
        for options in [[], ["--model", workspace.model]] {
            let outcome = try workspace.run(["query", workspace.store, "Owner", "--columns=fullName"] + options)
            #expect(outcome.lines == ["fullName", "--------", "Ann"] && outcome.messages.isEmpty)
        }
    }

    @Test(arguments: ["", "; DROP TABLE Z_METADATA"]) func aCopyWithoutTheModelEqualsItsSource(loss: String) throws {
        let copy = workspace.path("Copy.sqlite")
        #expect(try workspace.run("copy", workspace.store, copy).status == .success)
        try workspace.execute("DROP TABLE Z_MODELCACHE" + loss)
        #expect(try workspace.run("compare", workspace.store, copy).status == .success)
        let bare = workspace.path("Bare.sqlite")
        #expect(try workspace.run("copy", workspace.store, bare).status == .success)
        #expect(try workspace.run("compare", workspace.store, bare).status == .success)
    }

    @Test func aColumnsValuesOutweighAWordOfItsName() throws {
        let chats = try Workspace(
            entities: """
                <entity name="Chat"><relationship name="user" optional="YES" maxCount="1" destinationEntity="User" inverseName="chatUser" inverseEntity="User"/></entity>
                <entity name="User"><relationship name="chatUser" optional="YES" maxCount="1" destinationEntity="Chat" inverseName="user" inverseEntity="Chat"/></entity>
                <entity name="Post"><relationship name="postedBy" optional="YES" maxCount="1" destinationEntity="User"/></entity>
                """)
        try chats.load(
            """
            {"$id":"Chat/p1"} {"$id":"Chat/p2"} {"$id":"User/p1"} {"$id":"User/p2","chatUser":"Chat/p1"}
            {"$id":"User/p3","chatUser":"Chat/p2"} {"$id":"Post/p1","postedBy":"User/p1"} {"$id":"Post/p2","postedBy":"User/p1"}
            """)
        try chats.execute("DROP TABLE Z_MODELCACHE")
        func column(_ name: String, of entity: String) throws -> String {
            try chats.run("query", chats.store, entity, "--columns", name, "--format=csv").output
        }
        #expect(
            try column("chatuser", of: "User").contains("Chat/p2") && !column("postedby", of: "Post").contains("Post/"))
    }

    @Test func textInANumbersColumnIsNotShownAsANumber() throws {
        try workspace.execute("UPDATE ZITEM SET ZADDED = '2020-01-01', ZPRICE = 'dear', ZCOUNT = X'00' WHERE Z_PK = 1")
        let outcome = try workspace.run("query", workspace.store, "Item", "--columns=added,price,count", "--limit=1")
        #expect(outcome.status == .success && outcome.output.ranges(of: "unreadable").count == 3)
        #expect(
            outcome.messages.contains(#"The added of Item/p1 cannot be read. It holds "2020-01-01", which is no Date."#)
        )
        for words in [["verify"], ["export"], ["copy", workspace.path("Copy.sqlite"), "--rebuild"]] {
            #expect(try workspace.run([words[0], workspace.store] + words.dropFirst()).status == .failure)
        }
    }

    @Test func nothingIsWrittenThroughAnInferredModel() throws {
        try workspace.execute("DROP TABLE Z_MODELCACHE")
        let outcome = try workspace.run("delete", workspace.store, "Tag", "--where", "TRUEPREDICATE")
        #expect(outcome.status == .failure && outcome.messages.contains("Pass --model"))
        #expect(
            try workspace.run("copy", workspace.store, workspace.path("New.sqlite"), "--rebuild").status == .failure)
    }

    /// An old model's indexed attribute has the index of a to-one, and small numbers are keys of many tables.
    @Test func aNumberThatOnlyLooksLikeALinkStaysANumber() throws {
        try workspace.execute(
            """
            DROP TABLE Z_MODELCACHE; ALTER TABLE ZTAG ADD ZRANK INTEGER; ALTER TABLE ZTAG ADD ZOWNERID INTEGER;
            CREATE INDEX ZTAG_ZRANK_INDEX ON ZTAG (ZRANK); CREATE INDEX ZTAG_ZOWNERID_INDEX ON ZTAG (ZOWNERID);
            INSERT INTO ZTAG (Z_PK, Z_ENT, ZRANK, ZOWNERID) SELECT 5, Z_ENT, 1, 1 FROM ZTAG
            """)
        #expect(try query("Tag", "rank,ownerid", "--offset=1") == [#"{"rank":1,"ownerid":1}"#])
    }

    @Test func aTableIsFoundUnderItsEntitysFormerName() throws {
        try workspace.execute("DROP TABLE Z_MODELCACHE; UPDATE Z_PRIMARYKEY SET Z_NAME = 'Thing' WHERE Z_NAME = 'Item'")
        #expect(try query("Item", "$id") == [#"{"$id":"Item/p1"}"#, #"{"$id":"Tool/p2"}"#])
    }

    @Test(arguments: [
        (
            #"<?xml version="1.0" standalone="no"?>\#n<!DOCTYPE database SYSTEM "CoreData.dtd">\#n<database/>"#,
            "an XML store"
        ),
        ("CoreData\0\0\0\u{1}bplist00", "a binary store"),
    ])
    func anotherTypeOfStoreIsNamed(contents: String, name: String) throws {
        try Data(contents.utf8).write(to: workspace.directory.file("Other.store"))
        for command in [["info"], ["query", "Book"], ["verify"]] {
            let outcome = try workspace.run([command[0], workspace.path("Other.store")] + command.dropFirst())
            #expect(outcome.status == .failure && outcome.messages.contains(name), "\(outcome.messages)")
        }
    }
}
