import Foundation
import OpenCoreDataTestSupport
import Testing

/// Links, keys and validation.
@Suite struct ImportGraphTests {
    private let workspace: Workspace

    init() throws {
        workspace = try Workspace(entities: Workspace.shop)
        try workspace.load("Email,Full name\nann@x,Ann\nbob@x,Bob\n", "--entity=Owner")
        try workspace.load("name\nred\nblue\n", "--entity=Tag")
    }

    @Test func columnsLinkByAnAttributeInTheOrderOfTheRows() throws {
        try workspace.load(
            "name,owner.email,tags.name,$entity\nb,ann@x,red,\na,ann@x,\"[\"\"red\"\",\"\"blue\"\"]\",Tool\nc,,,\n",
            "--entity=Item")
        #expect(try workspace.table("Owner", "items.name") == [#""[""b"",""a""]""#, "[]"])
        #expect(try workspace.table("Tag", "items") == [#""[""Item/p1"",""Tool/p2""]""#, #""[""Tool/p2""]""#])
        #expect(try workspace.table("Item", "owner.email") == ["ann@x", "ann@x", "'"])
    }

    @Test func anyLabelServesAsAnIDAndOneSideIsEnough() throws {
        try workspace.load(
            """
            {"$entity":"Owner","email":"cy@x","items":[2,"saw"],"card":"c"}
            {"$entity":"Tool","$id":"saw","name":"saw","tags":["Tag/p2"]}
            {"$entity":"Item","$id":2,"name":"cup"}
            {"$entity":"Card","$id":"c"}
            """)
        #expect(try workspace.table("Owner", "items.name").last == #""[""cup"",""saw""]""#)
        #expect(try workspace.table("Card", "holder.email") == ["cy@x"])
        #expect(try workspace.table("Tag", "items").last == #""[""Tool/p1""]""#)
    }

    @Test func aKeyUpdatesOnlyWhatTheFileStates() throws {
        try workspace.load("name,count,owner.email,tags.name\ncafé,5,ann@x,red\nb,6,ann@x,red\n", "--entity=Item")
        let outcome = try workspace.importing(
            "name,owner.email,tags.name\ncafe\u{301},bob@x,blue\nc,ann@x,\n", "--entity=Item", "--key=name")
        #expect(outcome.messages == "Added 1 object, and updated 1.\n")
        #expect(try workspace.table("Item", "count,owner.email") == ["5,bob@x", "6,ann@x", "1,ann@x"])
        #expect(try workspace.table("Tag", "items") == [#""[""Item/p2""]""#, #""[""Item/p1""]""#])
    }

    @Test func anExportedTableCanBeEditedAndImportedByID() throws {
        let text = try workspace.exported(nil, "--entity=Owner", "--format=csv")
        try workspace.load(text.replacing("Bob", with: "Rob") + ",cy@x,Cy,,\r\n", "--entity=Owner", "--key=$id")
        #expect(try workspace.table("Owner", "$id,fullName") == ["Owner/p1,Ann", "Owner/p2,Rob", "Owner/p3,Cy"])
    }

    @Test func IDsThatAreTakenAreReplacedAndLinksFollow() throws {
        let outcome = try workspace.importing(
            #"{"$id":"Item/p7","owner":"Owner/p1"} {"$id":"Owner/p1","email":"cy@x"}"#)
        #expect(outcome.messages.contains("other IDs"))
        #expect(try workspace.table("Item", "$id,owner,owner.email") == ["Item/p7,Owner/p3,cy@x"])
    }

    @Test(arguments: [
        (#"{"$id":"Item/p1","owner.email":"cy@x"}"#, #"(owner.email): No Owner has the email "cy@x""#),
        (#"{"$id":"Item/p1","owner":"Tag/p1"}"#, "No Owner in the file or the store"),
        (#"{"$id":"Item/p1","owner":"Owner/p3"} {"$entity":"Owner","email":"c"}"#, "No Owner in the file"),
        (#"{"$id":"Item/p1","tags":["Tag/p1","Tag/p1"]}"#, "listed twice"),
        (#"{"$id":"Item/p1","tags.name":"red"} {"$entity":"Tag","name":"red"}"#, "Several objects of Tag"),
        (#"{"$id":"Item/p1"} {"$id":"Tool/p1"}"#, "An earlier object"), (#"{"$id":"Iten/p1"}"#, #"mean "Item""#),
        (#"{"name":"a"}"#, "Pass --entity"), (#"{"$id":"Card/p1"}"#, "Card.holder is a required value"),
        (#"{"$id":"Item/p1","owner":null} {"$id":"Owner/p9","email":"c","items":["Item/p1"]}"#, "contradicts"),
        (#"{"$id":"Item/p1","tags":[]} {"$id":"Tag/p9","items":["Item/p1"]}"#, "contradicts"),
        (#"{"$id":"Card/p1","holder":"Owner/p1"} {"$id":"Card/p2","holder":"Owner/p1"}"#, "contradicts"),
        (String(repeating: #"{"$entity":"Item","owner":"Owner/p1"}"#, count: 4), "makes Owner/p1 invalid"),
    ])
    func aBrokenGraphIsRefused(text: String, message: String) throws {
        let messages = try workspace.refusal(of: text)
        #expect(messages.contains(message), "\(messages)")
    }

    @Test(arguments: [
        ("email\ncy@x\ncy@x\n", "email", "line 3, column 1 (email): Line 2 has this key too"),
        ("email,fullName\n,A\n", "email", "The key is empty"), ("fullName\nA\n", "email", "key email is missing"),
        ("email\na\n", "emial", #"Did you mean "email"?"#), ("email\na\n", "use", "No --key names"),
        ("$id,email\nOwner/p9,a\n", "$id", "The store has no"),
    ])
    func aBadKeyIsRefused(text: String, key: String, message: String) throws {
        #expect(try workspace.refusal(of: text, "--entity=Owner", "--key", key).contains(message))
    }

    @Test func takingALinkMayNotLeaveAnotherObjectInvalid() throws {
        try workspace.load("holder.email\nann@x\n", "--entity=Card")
        let messages = try workspace.refusal(of: "holder.email\nann@x\n", "--entity=Card")
        #expect(messages.contains("line 2, column 1: This makes Card/p1 invalid: its holder is a required value"))
    }

    @Test func aClashOnALaterPageNamesItsLineAndUndoesTheEarlierOnes() throws {
        let rows = (1...1100).map { $0 == 1050 ? "n7" : "n\($0)" }
        let messages = try workspace.refusal(of: (["email"] + rows).joined(separator: "\n"), "--entity=Owner")
        #expect(messages.contains("line 1051, column 1 (email): Another Owner has the same email"))
    }

    @Test func aRefusalLeavesNoExternalFileAndListsSeveralProblems() throws {
        let messages = try workspace.refusal(of: "photo,count\n\(Workspace.photo),-1\n,-2\n", "--entity=Item")
        #expect(messages.contains("line 2, column 2") && messages.contains("line 3, column 2"))
        #expect(try FileManager.default.contentsOfDirectory(atPath: workspace.externalFolder.path).isEmpty)
    }

    @Test func validationAndColumnsCanBeLeftOut() throws {
        try workspace.load("count,remark\n-1,x\n", "--entity=Item", "--no-validation", "--ignore=Remark")
        #expect(try workspace.table("Item", "count") == ["-1"])
    }
}
