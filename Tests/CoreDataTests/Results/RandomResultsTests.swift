import CoreData
import OpenCoreDataTestSupport
import Testing

/// Replaying a controller's changes, as a table view would, must give a fresh fetch.
@Suite struct RandomResultsTests {
    private static let predicates: [String?] = [
        nil, nil, "flag == YES", "rank > 1", "owner.active == YES", "owner == nil OR owner.items.@count > 2",
    ]

    /// Each of the four cases reports 2,500 batches or more.
    @Test(arguments: StoreKind.allCases, [false, true])
    func replayingGivesAFreshFetch(kind: StoreKind, hasSections: Bool) throws {
        var batches = 0
        var seed: UInt64 = 0
        while batches < GraphEditor.seeds(2500).count {
            seed += 1
            let way: StoreKind.Way = seed % 4 == 0 ? .child : .direct
            let scene = try Scene(
                StoreKind(type: kind.type, way: way), model: ModelBuilder.listed.build())
            batches += try scene.context.performAndWait {
                try run(seed: seed, in: scene.context, hasSections: hasSections)
            }
        }
    }

    private func run(seed: UInt64, in context: NSManagedObjectContext, hasSections: Bool) throws -> Int {
        var random = SeededGenerator(seed: seed)
        for number in 0..<3 { context.add("Owner", "o\(number)", ["active": true, "rank": number]) }
        for _ in 0..<12 { try edit(context, inserting: true, using: &random) }
        try context.save()
        context.reset()
        let manager = UndoManager()
        manager.groupsByEvent = false
        context.undoManager = manager
        let controller = makeController(in: context, hasSections: hasSections, using: &random)
        let table = try TableReplica(controller)
        var log: [String] = []
        for _ in 0..<120 {
            log.append(try step(context, using: &random))
            context.processPendingChanges()
            log.append("\(table.take())")
            let expected = try freshSections(of: controller)
            let story = "seed \(seed), \(controller.fetchRequest)\n\(log.suffix(8).joined(separator: "\n"))"
            try #require(table.violations == [], "\(story)")
            try #require(table.sections == expected, "\(story)")
            // Reading a row makes a batched controller remember it, so most are left unread.
            if let section = expected.indices.randomElement(using: &random), random.chance(0.2),
                let row = expected[section].rows.indices.randomElement(using: &random)
            {
                try #require(controller.object(at: [section, row]) === expected[section].rows[row], "\(story)")
            }
        }
        #expect(TableReplica.contents(of: controller) == table.sections)
        return table.batchCount
    }

    private func makeController(
        in context: NSManagedObjectContext, hasSections: Bool, using random: inout SeededGenerator
    )
        -> NSFetchedResultsController<NSManagedObject>
    {
        let (first, section) = random.pick([("kind", "kind"), ("-kind", "kind"), ("owner.rank", "owner.name")])
        let second = random.pick(["rank", "-rank", "name", "owner.rank"])
        return context.itemController(
            by: hasSections ? first : second, hasSections ? second : "-kind", where: random.pick(Self.predicates),
            sections: hasSections ? section : nil
        ) { request in
            if section == "owner.name", hasSections {
                request.sortDescriptors?.insert(NSSortDescriptor(key: section, ascending: true), at: 1)
            }
            request.fetchBatchSize = random.pick([0, 3])
            switch random.below(12) {
            case 0: (request.fetchLimit, request.fetchOffset) = (5, random.below(2))
            case 1:
                request.predicate = NSPredicate { item, _ in (item as? NSManagedObject)?["rank"] as? Int != 2 }
            case 2 where !hasSections:
                request.sortDescriptors = [
                    NSSortDescriptor(key: "name", ascending: false) { "\($0)".compare("\($1)") }
                ]
            default: break
            }
        }
    }

    private func freshSections(of controller: NSFetchedResultsController<NSManagedObject>) throws -> [TableReplica
        .Section]
    {
        let objects = try controller.managedObjectContext.fetch(controller.fetchRequest)
        guard let keyPath = controller.sectionNameKeyPath else {
            return [TableReplica.Section(name: "", rows: objects)]
        }
        return objects.reduce(into: []) { sections, object in
            let name = object.value(forKeyPath: keyPath) as? String ?? ""
            if sections.last?.name != name { sections.append(TableReplica.Section(name: name, rows: [])) }
            sections[sections.count - 1].rows.append(object)
        }
    }

    private func step(_ context: NSManagedObjectContext, using random: inout SeededGenerator) throws -> String {
        switch random.below(20) {
        case 0:
            try context.save()
            return "save"
        case 1:
            context.rollback()
            return "rollback"
        case 2...3:
            context.undo()
            return "undo"
        case 4:
            context.redo()
            return "redo"
        case 5...6:
            try context.save()
            context.undoManager?.removeAllActions()
            var own = SeededGenerator(seed: random.next())
            func edits(_ other: NSManagedObjectContext) throws {
                for _ in 0...own.below(2) { try edit(other, using: &own) }
            }
            try context.mergeSaves(edits, edits, edits)
            return "merge"
        case 7:
            try context.obtainPermanentIDs(for: context.all("Item").suffix(3))
            return "permanent IDs"
        default:
            context.undoManager?.beginUndoGrouping()
            defer { context.undoManager?.endUndoGrouping() }
            // Fetching would end the batch, so the objects are picked first.
            let (items, owners) = (try context.all("Item"), try context.all("Owner"))
            for _ in 0...random.below(4) {
                edit(context, items: items, owners: owners, inserting: false, using: &random)
            }
            return "edit"
        }
    }

    private func edit(_ context: NSManagedObjectContext, inserting: Bool = false, using random: inout SeededGenerator)
        throws
    {
        edit(
            context, items: try context.all("Item"), owners: try context.all("Owner"), inserting: inserting,
            using: &random)
    }

    private func edit(
        _ context: NSManagedObjectContext, items: [NSManagedObject], owners: [NSManagedObject], inserting: Bool,
        using random: inout SeededGenerator
    ) {
        let owners = owners.filter { !$0.isDeleted }
        let values: [(String, Any?)] = [
            ("rank", random.chance(0.1) ? nil : random.below(6)), ("kind", random.pick([nil, "a", "b", "c", "d"])),
            ("flag", random.chance(0.7)), ("name", "n\(random.below(9))"),
            ("owner", random.chance(0.2) ? nil : owners.randomElement(using: &random)),
        ]
        let choice = inserting ? 0 : random.below(20)
        guard choice > 2, let item = items.filter({ !$0.isDeleted }).randomElement(using: &random) else {
            let item = context.add("Item")
            for (key, value) in values { item[key] = value }
            return
        }
        switch choice {
        case 3...5: context.delete(item)
        case 6: owners.randomElement(using: &random)?["active"] = random.chance(0.6)
        case 7: owners.randomElement(using: &random)?["rank"] = random.below(4)
        case 8 where owners.count > 2: context.delete(random.pick(owners))
        case 8: context.add("Owner", "o\(random.next())", ["active": true, "rank": random.below(4)])
        default:
            let (key, value) = random.pick(values)
            item[key] = value
        }
    }
}
