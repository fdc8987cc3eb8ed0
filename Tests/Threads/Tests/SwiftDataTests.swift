import OpenCoreDataTestSupport
import SwiftData
import Testing

@Model private final class Entry {
    @Attribute(.unique) var key: Int
    var text: String

    init(key: Int, text: String) { (self.key, self.text) = (key, text) }
}

@ModelActor private actor Writer {
    func write(_ keys: Range<Int>) throws {
        for key in keys {
            modelContext.insert(Entry(key: key, text: "plainly readable"))
            try modelContext.save()
        }
    }

    func count() throws -> Int { try modelContext.fetch(FetchDescriptor<Entry>()).count }
}

@Suite struct SwiftDataTests {
    @Test func actorsShareAnEncryptedStore() async throws {
        let directory = try TemporaryDirectory()
        let plain = ModelConfiguration(url: directory.file("s.store"))
        let container = try ModelContainer(for: Entry.self, configurations: plain.encrypted(with: Data(0..<32)))
        try await withThrowingDiscardingTaskGroup { group in
            for start in [0, 10, 20] {
                group.addTask { try await Writer(modelContainer: container).write(start..<start + 20) }
            }
        }
        #expect(try await Writer(modelContainer: container).count() == 40)
        for file in try FileManager.default.contentsOfDirectory(at: directory.url, includingPropertiesForKeys: nil) {
            #expect((try? Data(contentsOf: file))?.firstRange(of: Data("plainly readable".utf8)) == nil)
        }
        #expect(throws: SwiftDataError.self) { try ModelContainer(for: Entry.self, configurations: plain) }
    }
}
