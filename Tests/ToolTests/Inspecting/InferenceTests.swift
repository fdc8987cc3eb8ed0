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
