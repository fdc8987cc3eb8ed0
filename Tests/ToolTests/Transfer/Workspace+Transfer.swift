import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataTestSupport
import Testing

extension Workspace {
    /// Every attribute type, with rules, a constraint and a sub-entity.
    static let shop: String = """
        <entity name="Owner">
          <attribute name="email" attributeType="String"/>
          <attribute name="fullName" optional="YES" attributeType="String"/>
          <relationship name="items" optional="YES" toMany="YES" ordered="YES" maxCount="3" destinationEntity="Item"
            inverseName="owner" inverseEntity="Item"/>
          <relationship name="card" optional="YES" maxCount="1" destinationEntity="Card"
            inverseName="holder" inverseEntity="Card"/>
          <uniquenessConstraints><uniquenessConstraint><constraint value="email"/></uniquenessConstraint>
          </uniquenessConstraints>
        </entity>
        <entity name="Card">
          <relationship name="holder" maxCount="1" destinationEntity="Owner" inverseName="card" inverseEntity="Owner"/>
        </entity>
        <entity name="Item">
          <attribute name="name" optional="YES" attributeType="String"/>
          <attribute name="count" attributeType="Integer 16" defaultValueString="1" minValueString="0"/>
          <attribute name="serial" optional="YES" attributeType="Integer 64"/>
          <attribute name="weight" optional="YES" attributeType="Double"/>
          <attribute name="ratio" optional="YES" attributeType="Float"/>
          <attribute name="price" optional="YES" attributeType="Decimal"/>
          <attribute name="sold" optional="YES" attributeType="Boolean"/>
          <attribute name="added" optional="YES" attributeType="Date"/>
          <attribute name="uuid" optional="YES" attributeType="UUID"/>
          <attribute name="page" optional="YES" attributeType="URI"/>
          <attribute name="photo" optional="YES" attributeType="Binary" allowsExternalBinaryDataStorage="YES"/>
          <attribute name="size" optional="YES" attributeType="Composite" composite="Size"/>
          <relationship name="owner" optional="YES" maxCount="1" destinationEntity="Owner"
            inverseName="items" inverseEntity="Owner"/>
          <relationship name="tags" optional="YES" toMany="YES" destinationEntity="Tag"
            inverseName="items" inverseEntity="Tag"/>
        </entity>
        <entity name="Tool" parentEntity="Item"><attribute name="use" optional="YES" attributeType="String"/></entity>
        <entity name="Tag">
          <attribute name="name" optional="YES" attributeType="String"/>
          <relationship name="items" optional="YES" toMany="YES" destinationEntity="Item"
            inverseName="tags" inverseEntity="Item"/>
        </entity>
        <composite name="Size"><attribute name="width" optional="YES" attributeType="Double"/></composite>
        """

    /// Big enough for a file of its own.
    static let photo: String = Data(repeating: 7, count: 200_000).base64EncodedString()

    func importing(_ data: Data, _ options: [String] = [], into store: String? = nil) throws -> Outcome {
        try data.write(to: directory.file("input"))
        return try run(["import", store ?? self.store, path("input")] + options)
    }

    func importing(_ text: String, _ options: String...) throws -> Outcome { try importing(Data(text.utf8), options) }

    /// Imports what must be accepted.
    func load(_ text: String, _ options: String..., into store: String? = nil) throws {
        let outcome = try importing(Data(text.utf8), options, into: store)
        try #require(outcome.status == .success, "\(outcome.messages)")
    }

    /// Imports what must be refused and leave the store as it was, and returns the messages.
    func refusal(of text: String, _ options: String...) throws -> String {
        let before = try exported()
        let outcome = try importing(Data(text.utf8), options)
        #expect(outcome.status == .failure)
        #expect(try exported() == before)
        return outcome.messages
    }

    func exported(_ store: String? = nil, _ options: String...) throws -> String {
        let outcome = try run(["export", store ?? self.store] + options)
        try #require(outcome.status == .success, "\(outcome.messages)")
        return outcome.output
    }

    /// The rows of some columns, without the header.
    func table(_ entity: String, _ columns: String) throws -> [String] {
        let text = try exported(nil, "--entity", entity, "--format=csv", "--columns", columns)
        return text.components(separatedBy: "\r\n").dropFirst().dropLast().map { $0 }
    }

    func emptyCopy(_ name: String = "Empty.sqlite") throws -> String {
        try #require(try run("create", path(name), "--model", store).status == .success)
        return path(name)
    }

    /// Changes the tables behind the store's back.
    func execute(_ sql: String) throws {
        var database: OpaquePointer?
        try #require(sqlite3_open(store, &database) == SQLITE_OK)
        defer { sqlite3_close(database) }
        try #require(sqlite3_exec(database, sql, nil, nil, nil) == SQLITE_OK)
    }

    var externalFolder: URL { directory.file(".Library_SUPPORT/_EXTERNAL_DATA") }
}
