import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

/// Runs the commands of `docs/looking.md` in order, and compares what they print with the page.
@Suite struct ManualPageTests {
    private static let entities: String = """
        <entity name="Author">
          <attribute name="name" attributeType="String"/>
          <relationship name="books" optional="YES" toMany="YES" deletionRule="Cascade" destinationEntity="Book"
            inverseName="author" inverseEntity="Book"/>
        </entity>
        <entity name="Book">
          <attribute name="title" attributeType="String" preserveAfterDeletion="YES"/>
          <attribute name="year" attributeType="Integer 16"/>
          <attribute name="tags" optional="YES" attributeType="Transformable"/>
          <attribute name="cover" optional="YES" attributeType="Binary" allowsExternalBinaryDataStorage="YES"/>
          <relationship name="author" optional="YES" maxCount="1" destinationEntity="Author"
            inverseName="books" inverseEntity="Author"/>
        </entity>
        """

    /// `Library.sqlite` as a user sent it, without its external files, and an earlier copy with and without its model.
    private func makeStores() throws -> Workspace {
        let workspace = try Workspace(entities: Self.entities)
        let tags = try ArchiveNode(.array([.string("satire"), .string("romance")])).archived().base64EncodedString()
        try workspace.load(
            """
            {"$id":"Author/p1","name":"Jane Austen"} {"$id":"Author/p2","name":"Mary Shelley"}
            {"$id":"Book/p1","title":"Emma","year":1815,"tags":"\(tags)","author":"Author/p1"}
            {"$id":"Book/p2","title":"Persuasion","year":1817,"author":"Author/p1"}
            {"$id":"Book/p3","title":"Frankenstein","year":1818,"author":"Author/p2"}
            {"$id":"Book/p4","title":"Mathilda","year":1959,"author":"Author/p2"}
            """)
        try workspace.keepHistory()
        _ = try workspace.shell(
            """
            coredata copy Library.sqlite Backup.sqlite
            coredata copy Library.sqlite Old.sqlite && sqlite3 Old.sqlite 'DROP TABLE Z_MODELCACHE'
            coredata update Library.sqlite Book --where 'title == "Emma"' --set year=1185
            coredata delete Library.sqlite Book --where 'title == "Mathilda"'
            """)
        try workspace.execute(
            """
            UPDATE ATRANSACTIONSTRING SET ZNAME = CASE ZNAME WHEN 'coredata update' THEN 'editor' ELSE 'sync' END
            WHERE ZNAME LIKE 'coredata %';
            UPDATE ATRANSACTION SET ZTIMESTAMP = 765000000 + 3600 * Z_PK;
            UPDATE ZBOOK SET ZCOVER = CAST(X'02' || '5A1C0E4E-7B0B-4B5D-9B57-0F3E6A2C8D11' || X'00' AS BLOB) WHERE Z_PK = 3
            """)
        return workspace
    }

    @Test func thePageShowsWhatItsCommandsPrint() throws {
        let workspace = try makeStores()
        let page = URL(fileURLWithPath: "../../../docs/looking.md", relativeTo: URL(fileURLWithPath: #filePath))
        let blocks = try String(contentsOf: page, encoding: .utf8).components(separatedBy: "```console\n").dropFirst()
        let steps = blocks.flatMap { ("\n" + $0.prefix { $0 != "`" }).components(separatedBy: "\n$ ").dropFirst() }
        #expect(steps.count > 10)
        for step in steps {
            let lines = step.split(separator: "\n", omittingEmptySubsequences: false)
            let printed = try workspace.shell(String(lines[0])).split(separator: "\n").map(String.init)
            let shown = lines.dropFirst().filter { !$0.isEmpty }
            // An ellipsis that ends a line stands for the rest of it.
            let matches =
                printed.count == shown.count
                && zip(printed, shown).allSatisfy { $1.hasSuffix(" …") ? $0.hasPrefix($1.dropLast()) : $0 == $1 }
            #expect(matches, "\(lines[0])\n\(printed.joined(separator: "\n"))")
        }
    }
}
