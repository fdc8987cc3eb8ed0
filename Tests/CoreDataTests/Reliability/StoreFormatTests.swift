import CoreData
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

/// Every version must open the stores that earlier ones wrote, whole.
struct StoreFormatTests {
    @Test(arguments: [false, true]) func theKeptStoreOpensWhole(byItsOwnModel: Bool) throws {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        let url = copy.file("Store.sqlite")
        let model = try byItsOwnModel ? NSManagedObjectModel(validatingContentsOf: url) : Format1.model()
        try check(Peer(url, model: model, [NSReadOnlyPersistentStoreOption: true]))
    }

    @Test func theKeptStoreIsSoundAndTakesSaves() throws {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        defer { withExtendedLifetime(copy) {} }
        let peer = try Peer(copy.file("Store.sqlite"), model: Format1.model())
        try Self.checkSaves(of: peer)
        #expect(try ChildProcess.tool("verify", peer.url.path).lines == ["Found no problem in 14 objects."])
    }

    /// With `COREDATA_NEW_STORE` naming a folder, the store is left there.
    @Test func aNewStoreHoldsTheSame() throws {
        let scratch = try TemporaryDirectory()
        defer { withExtendedLifetime(scratch) {} }
        let kept = ProcessInfo.processInfo.environment["COREDATA_NEW_STORE"].map { URL(fileURLWithPath: $0) }
        let url = (kept ?? scratch.url).appendingPathComponent("Store.sqlite")
        try Format1.write(to: url)
        try check(Peer(url, model: Format1.model(), [NSReadOnlyPersistentStoreOption: true]))
    }

    /// Edits a copy of a kept store.
    static func checkSaves(of peer: Peer) throws {
        try peer.context.performAndWait {
            let context = peer.context
            let ann = try context.one("Person", "Ann")
            ann.mutableOrderedSetValue(forKey: "works").insert(context.add("Film", "Sequel"), at: 1)
            // The key of the deleted person is not used again.
            let newcomer = context.add("Person", "Di")
            try context.save()
            #expect(newcomer.objectID.uriRepresentation().lastPathComponent == "p5")
            context.refreshAllObjects()
            #expect(ann.labels("works") == ["Tide", "Sequel", "Atlas", "Reel"] && ann["workCount"] as? Int == 4)
            #expect(try context.numbers() == [1, 2, 3])
            context.add("Person", "Ann")
            #expect(try context.failedSave().code == NSManagedObjectConstraintMergeError)
        }
    }

    private func check(_ peer: Peer) throws {
        let context = peer.context
        try context.performAndWait {
            let found = try ["Sample", "Person", "Card", "Work", "Tag"].flatMap { try context.all($0) }
            #expect(found.labels.sorted() == Format1.objects.map(\.name).sorted())
            for expected in Format1.objects {
                let object = try #require(found.first { $0.label == expected.name })
                #expect(object.entity.name == expected.entity)
                for key in object.entity.attributesByName.keys where key != "name" {
                    #expect(Self.spelling(of: object[key]) == Self.spelling(of: expected.values[key]), "\(key)")
                }
                for key in object.entity.relationshipsByName.keys {
                    #expect(object.labels(key) == expected.links[key] ?? [], "\(expected.name).\(key)")
                }
            }
            #expect((try context.one("Person", "Ann")["novels"] as? [NSManagedObject])?.labels == ["Tide"])
            #expect(try context.history().map(Self.summary) == Format1.history)
        }
        let mine: [String: Any] = ["count": 3, "on": true, "list": ["a"], "day": Date.distantPast]
        #expect(Self.spelling(of: peer.store.metadata["mine"]) == Self.spelling(of: mine))
        try peer.close()
    }

    /// Tells apart what `==` would not: types, and texts that differ only in their bytes.
    private static func spelling(of value: Any?) -> Constant {
        if let entries = value as? [String: Any] {
            return .set(entries.sorted { $0.key < $1.key }.flatMap { [.string($0.key), spelling(of: $0.value)] })
        }
        let constant = Constant(value)
        guard case .array(let members) = constant else { return constant }
        return .array(members.map { spelling(of: $0.publicValue) })
    }

    private static func summary(of transaction: NSPersistentHistoryTransaction) -> [String] {
        let changes = (transaction.changes ?? []).map { change in
            let updated = change.updatedProperties?.map(\.name).sorted() ?? []
            let kept = change.tombstone?.map { "\($0.key)=\($0.value)" } ?? []
            return (["\(change.changeType)", change.changedObjectID.entity.name ?? ""] + updated + kept)
                .joined(separator: " ")
        }
        return ["\(transaction.author ?? "") \(transaction.contextName ?? "")"] + changes.sorted()
    }
}
