import SwiftData
import Testing

@Model final class Note {
    @Attribute(.preserveValueOnDeletion) var text: String
    var isDone: Bool = false

    init(_ text: String) { self.text = text }
}

@Suite struct HistoryTests {
    private typealias Descriptor = HistoryDescriptor<DefaultHistoryTransaction>

    @Test func eachSaveIsOneTransaction() throws {
        let context = try ModelContainer.inMemory(Note.self).newContext()
        context.author = "importer"
        let note = context.add(Note("milk"))
        try context.save()
        let (id, first) = (note.id, try #require(try context.fetchHistory(Descriptor()).first))
        note.isDone = true
        try context.save()
        context.delete(note)
        try context.save()
        let token = try JSONDecoder().decode(DefaultHistoryToken.self, from: JSONEncoder().encode(first.token))
        let later = Descriptor(predicate: #Predicate { $0.token > token && $0.author == "importer" })
        let changes = try context.fetchHistory(later).flatMap(\.changes)
        try #require(changes.map(\.changedPersistentIdentifier) == [id, id])
        guard case .update(let update as DefaultHistoryUpdate<Note>) = changes[0],
            case .delete(let deletion as DefaultHistoryDelete<Note>) = changes[1]
        else { throw CocoaError(.coderInvalidValue) }
        #expect(update.updatedAttributes == [\Note.isDone])
        #expect(deletion.tombstone[\.text] as? String == "milk" && deletion.tombstone[\.isDone] == nil)
        try context.deleteHistory(Descriptor(predicate: #Predicate { $0.transactionIdentifier < 3 }))
        #expect(try context.fetchHistory(Descriptor()).map(\.id) == [3])
        #expect(throws: SwiftDataError.historyTokenExpired) { try context.fetchHistory(later) }
    }
}
