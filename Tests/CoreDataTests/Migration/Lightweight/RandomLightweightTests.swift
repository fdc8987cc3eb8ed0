import CoreData
import OpenCoreDataTestSupport
import Testing

/// Migrates random data between random versions, and compares the result with what the rules say of each object.
@Suite struct RandomLightweightTests {
    /// An object is named by its number, and `object % 5` is its entity.
    private typealias Link = [Int]

    private static let objects: Range<Int> = 0..<15

    @Test(arguments: GraphEditor.seeds(60)) func keepsWhatTheRulesKeep(seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        let evolution = Evolution(using: &random)
        let (old, new) = (evolution.old, evolution.new)
        var links: [Int: [Link]] = [:]
        for (pair, ends) in old.pairs.sorted(by: { $0.key < $1.key }) {
            let members = ends.map { end in Self.objects.filter { old.entity($0 % 5, isKindOf: end.entity) } }
            for _ in 0..<random.pick([1, 3, 8]) {
                let more = links[pair, default: []] + [members.map { random.pick($0) }]
                if Set(more).count == more.count, Self.fit(more, ends) { links[pair] = more }
            }
        }
        let store = try OldStore(evolution.model(of: old)) { try Self.fill($0, version: old, links: links) }

        var (kept, isRefused) = ([Int: [Link]](), false)
        for (pair, ends) in new.pairs {
            let former = old.pairs[pair] ?? []
            let continued = (0..<2).filter { former[$0].name != nil && ends[$0].name != nil }
            func fits(_ link: Link, _ end: Int) -> Bool { new.entity(link[end] % 5, isKindOf: ends[end].entity) }
            let all = continued.isEmpty ? [] : links[pair] ?? []
            kept[pair] = all.filter { fits($0, 0) && fits($0, 1) }
            let strands = continued.contains { end in
                former[1 - end].entity != ends[1 - end].entity
                    && all.contains { fits($0, end) && new.names[$0[1 - end] % 5] != nil && !fits($0, 1 - end) }
            }
            isRefused = isRefused || strands || !Self.fit(kept[pair] ?? [], ends)
        }
        if TestServer.isRunning { try Self.migrateOnServer(evolution, links: links, keeping: isRefused ? nil : kept) }
        guard !isRefused else {
            #expect(try store.refusal(of: evolution.model(of: new)).code == NSMigrationError)
            return
        }
        // A manager gives the same, whether it runs the inferred mapping as SQL or object by object.
        let (model, copy) = (evolution.model(of: new).build(), store.directory.file("Copy.sqlite"))
        let manager = NSMigrationManager(sourceModel: store.model, destinationModel: model)
        manager.usesStoreSpecificMigrationManager = seed.isMultiple(of: 4)
        let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: store.model, destinationModel: model)
        try manager.migrateStore(from: store.url, type: .sqlite, mapping: mapping, to: copy, type: .sqlite)
        let peer = try Peer(copy, model: model, OldStore.plain)
        try peer.context.performAndWait { try Self.check(peer.context, evolution: evolution, links: kept) }
        try store.migrate(to: evolution.model(of: new)) { try Self.check($0, evolution: evolution, links: kept) }
    }

    /// - Parameter kept: Nil when the migration must fail, and leave the old version working.
    private static func migrateOnServer(_ evolution: Evolution, links: [Int: [Link]], keeping kept: [Int: [Link]]?)
        throws
    {
        let old = try Peer(TestServer.newURL(), model: evolution.model(of: evolution.old).build(), [:])
        try old.context.performAndWait {
            try fill(old.context, version: evolution.old, links: links)
            try old.context.save()
        }
        let model = evolution.model(of: evolution.new).build()
        let versions = try ModelVersions([old.coordinator.managedObjectModel, model])
        guard let kept else {
            #expect(try cocoaError { try versions.migrateStore(at: old.url) }.code == NSMigrationError)
            #expect(try old.context.performAndWait { try old.context.all(evolution.old.names[0] ?? "").count } >= 3)
            return
        }
        try versions.migrateStore(at: old.url)
        let new = try Peer(old.url, model: model, [:])
        try new.context.performAndWait { try check(new.context, evolution: evolution, links: kept) }
    }

    /// Whether a store has room for the links. A to-many with no inverse has one owner for each member.
    private static func fit(_ links: [Link], _ ends: [Evolution.End]) -> Bool {
        (0..<2).allSatisfy { end in
            let other = ends[1 - end]
            let isSingle = ends[end].name != nil ? ends[end].shape == .one : other.name != nil && other.shape != .one
            return !isSingle || Set(links.map { $0[end] }).count == links.count
        }
    }

    private static func fill(_ context: NSManagedObjectContext, version: Evolution.Version, links: [Int: [Link]]) throws
    {
        let objects = objects.map { context.add(version.names[$0 % 5] ?? "", "\($0)") }
        for (number, attribute) in version.attributes {
            for object in Self.objects where version.entity(object % 5, isKindOf: attribute.entity) {
                objects[object].setValue("\(object) \(number)", forKey: attribute.name)
            }
        }
        for (pair, ends) in version.pairs {
            guard let end = ends.firstIndex(where: { $0.name != nil }), let name = ends[end].name else { continue }
            for link in links[pair] ?? [] {
                let (owner, member) = (objects[link[end]], objects[link[1 - end]])
                switch ends[end].shape {
                case .one: owner.setValue(member, forKey: name)
                case .many: owner.mutableSetValue(forKey: name).add(member)
                case .ordered: owner.mutableOrderedSetValue(forKey: name).add(member)
                }
            }
        }
    }

    private static func check(_ context: NSManagedObjectContext, evolution: Evolution, links: [Int: [Link]]) throws {
        let (old, new) = (evolution.old, evolution.new)
        for (entity, name) in new.names {
            let expected = objects.filter { new.entity($0 % 5, isKindOf: entity) }.map(String.init).sorted()
            #expect(try context.all(name).labels == expected)
        }
        for number in objects {
            guard let name = new.names[number % 5] else { continue }
            let object = try context.one(name, "\(number)")
            #expect(object.entity.name == name)
            for (id, attribute) in new.attributes where new.entity(number % 5, isKindOf: attribute.entity) {
                let hadValue = old.attributes[id].map { old.entity(number % 5, isKindOf: $0.entity) } ?? false
                #expect(object.value(forKey: attribute.name) as? String == (hadValue ? "\(number) \(id)" : nil))
            }
            for (pair, ends) in new.pairs {
                for (position, end) in ends.enumerated() where new.entity(number % 5, isKindOf: end.entity) {
                    guard let key = end.name else { continue }
                    let expected = (links[pair] ?? []).filter { $0[position] == number }.map { "\($0[1 - position])" }
                    let toOne = object.value(forKey: key) as? NSManagedObject
                    let found = end.shape == .one ? [toOne].compactMap(\.self).labels : object.labels(key)
                    let former = old.pairs[pair]?[position]
                    let hasOrder = end.shape == .ordered && former?.shape == .ordered && former?.name != nil
                    #expect(hasOrder ? found == expected : found.sorted() == expected.sorted(), "\(number).\(key)")
                }
            }
        }
    }
}
