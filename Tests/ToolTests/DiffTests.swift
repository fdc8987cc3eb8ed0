import Foundation
import OpenCoreDataSchema
import OpenCoreDataTestSupport
import Testing

@Suite struct DiffTests {
    private let workspace: Workspace

    init() throws { workspace = try Workspace() }

    /// Compares the library with a version in which some text is replaced.
    private func diff(_ edits: KeyValuePairs<String, String>, _ options: String...) throws -> Outcome {
        let version = try workspace.addVersion("Library 2", edits)
        return try workspace.run(["diff", workspace.model + "/Library.xcdatamodel", version.path] + options)
    }

    @Test func aStoreAndItsModelAreTheSame() throws {
        let outcome = try workspace.run("diff", workspace.store, workspace.model)
        #expect(outcome.status == .success)
        #expect(
            outcome.lines == [
                "From the model of Library.sqlite to Library",
                "The version hashes are the same, so stores need no migration.",
            ])
    }

    @Test func aRenameWithAnIdentifierKeepsAllData() throws {
        let outcome = try diff([#""title""#: #""heading" elementID="title""#], "--strict")
        #expect(outcome.status == .success && outcome.messages.isEmpty)
        #expect(
            outcome.lines.dropFirst() == [
                "ok     Book.heading is renamed from title.", "The migration can be inferred, and keeps all data.",
            ])
    }

    @Test func aProbableRenameFailsUntilItIsDenied() throws {
        let outcome = try diff([#""title""#: #""heading""#])
        #expect(outcome.status == .failure && outcome.messages.contains("probably missing for Book.title"))
        #expect(
            outcome.lines.filter { $0.hasPrefix("Probable") } == [
                "Probable rename: Book.title to Book.heading. To keep its data, give Book.heading the renaming "
                    + #"identifier "title"."#
            ])
        #expect(try diff([#""title""#: #""heading""#], "--not-renamed", "Book.title").status == .success)
    }

    @Test func aDenialThatMatchesNothingIsPointedOut() throws {
        let outcome = try diff([#""title""#: #""heading""#], "--not-renamed=Book.title", "--not-renamed=Book.titel")
        #expect(outcome.status == .success)
        #expect(
            outcome.messages == "No rename of Book.titel is suspected, so --not-renamed Book.titel has no effect.\n")
    }

    @Test func anEntityWithTheSamePropertiesIsProbablyRenamed() throws {
        let outcome = try diff([#""Author""#: #""Writer""#])
        #expect(outcome.status == .failure && outcome.output.contains(#"give Writer the renaming identifier "Author""#))
        #expect(try diff([#""Novel""#: #""Atlas""#, "genre": "region"]).status == .success)
    }

    @Test func theMostAlikeNamesArePaired() throws {
        let added = #"<attribute name="abstract" optional="YES" attributeType="String"/><attribute name="fullTitle""#
        let outcome = try diff([#"<attribute name="title""#: added])
        #expect(outcome.output.contains("Book.title to Book.fullTitle") && !outcome.output.contains("to Book.abstract"))
    }

    @Test func aRelationshipIsSuspectedOnlyWhenItLosesSomething() throws {
        #expect(try diff([#""author""#: #""writer""#]).status == .success)
        #expect(try diff([#""books""#: #""works""#]).output.contains("Author.books to Author.works"))
    }

    @Test func droppedDataFailOnlyWhenStrict() throws {
        let edit: KeyValuePairs = [#"name="year""#: #"name="year" transient="YES""#]
        let outcome = try diff(edit)
        #expect(outcome.status == .success && outcome.output.contains("drops  Book.year is removed, with its values."))
        #expect(try diff(edit, "--strict").messages == "coredata: Data would be dropped from Book.year.\n")
    }

    @Test func whatCannotBeInferredOrDependsOnTheDataFails() throws {
        let blocked = try diff(["Integer 32": "String"])
        #expect(blocked.status == .failure && blocked.output.contains("blocks Book.year changes from"))
        let required = try diff([#""title" optional="YES""#: #""title""#])
        #expect(required.status == .failure && required.output.contains("needs  Book.title is required"))
    }

    @Test func aChangeOfHashAloneIsListed() throws {
        let versions = try ["title", "year"].map { first in
            let keys = [first, first == "year" ? "title" : "year"].map { #"<constraint value="\#($0)"/>"# }.joined()
            let constraints = "<uniquenessConstraints><uniquenessConstraint>\(keys)</uniquenessConstraint>"
            let book = #"<entity name="Book">"#
            return try workspace.addVersion(first, [book: "\(book)\(constraints)</uniquenessConstraints>"]).path
        }
        #expect(try workspace.run(["diff"] + versions).output.contains("Book has another version hash"))
    }

    @Test func namesCannotSteerATerminal() throws {
        let outcome = try workspace.run("diff", workspace.store, workspace.addVersion("A\u{1B}[2J\nB", [:]).path)
        #expect(outcome.lines.first == #"From the model of Library.sqlite to A\u001b[2J\nB"#)
    }

    @Test func aMissingFileIsNamed() throws {
        let outcome = try workspace.run("diff", workspace.path("Gone.xcdatamodeld"), workspace.model)
        #expect(outcome.status == .failure && outcome.output.isEmpty && outcome.messages.contains("Gone.xcdatamodeld"))
    }
}
