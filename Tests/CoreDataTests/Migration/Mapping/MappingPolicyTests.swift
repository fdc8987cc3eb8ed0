import OpenCoreDataTestSupport
import Testing

@testable import CoreData

final class RegisteredPolicy: NSEntityMigrationPolicy {
    override func end(_ mapping: NSEntityMapping, manager: NSMigrationManager) throws {
        manager.destinationContext.add("Item", "from the policy")
    }
}

@Suite struct MappingPolicyTests {
    private let scene: MappingScene
    private let script: ScriptedPolicy.Script
    private let items: NSEntityMapping = .map("Item", policy: ScriptedPolicy.self)

    /// Forty items in three ranks, which take three batches.
    init() throws {
        let old = ModelBuilder.items.attribute("Item", "data", .binaryData) {
            $0.allowsExternalBinaryDataStorage = true
        }
        scene = try MappingScene(from: old, to: .owners()) { context in
            for index in 0..<40 { context.add("Item", "i\(index)", ["rank": index % 3]) }
            let store = try #require(context.persistentStoreCoordinator?.persistentStores.first)
            store.metadata["Colour"] = "green"
        }
        script = ScriptedPolicy.Script(for: scene.manager)
    }

    @Test func stagesRunInOrderAcrossMappings() throws {
        var calls: [String] = []
        script.note = { calls.append("\($0) \($1.currentEntityMapping.name ?? "")") }
        _ = try scene.migrate(items, .map("Item", to: "Owner", policy: ScriptedPolicy.self))
        #expect(
            calls == [
                "begin Item", "created Item", "begin Owner", "created Owner", "linked Item", "linked Owner",
                "validate Item", "end Item", "validate Owner", "end Owner",
            ])
    }

    @Test(arguments: ["keeps", "fetches", "saves", "searches"])
    func aPolicyCanShareObjectsAcrossBatches(way: String) throws {
        var kept: [String: NSManagedObject] = [:]
        script.create = { source, mapping, manager, usual in
            try usual()
            let (name, context) = ("o\(source["rank"] ?? "")", manager.destinationContext)
            let found =
                switch way {
                case "keeps": kept[name]
                case "searches": context.registeredObjects.first { !$0.isFault && $0.label == name }
                default: try context.all("Owner", where: "name == %@", name).first
                }
            kept[name] = found ?? context.add("Owner", name)
            #expect(kept[name]?.label == name)
            if way == "saves" { try context.save() }
            let made = manager.destinationInstances(forEntityMappingName: mapping.name, sourceInstances: [source])
            #expect(manager.sourceInstances(forEntityMappingName: mapping.name, destinationInstances: made) == [source])
            made.first?["owner"] = kept[name]
            if way != "keeps" { kept = [:] }
        }
        let context = try scene.migrate(items)
        #expect(try context.all("Owner").map { $0.labels("items").count } == [14, 13, 13])
    }

    @Test func theLargestMaximumCountIsNoLimit() throws {
        let model = ModelBuilder.owners().build()
        model.entitiesByName["Owner"]?.relationshipsByName["items"]?.maxCount = .max
        model.entitiesByName["Owner"]?.relationshipsByName["items"]?.isOptional = false
        let scene = try MappingScene(from: model, to: model) { $0.add("Item", "a", ["owner": $0.add("Owner", "o")]) }
        let context = try scene.migrate(.map("Item"), .map("Owner"))
        #expect(try context.one("Owner", "o").labels("items") == ["a"])
    }

    @Test func mappingModelsCompareByContentAndSayWhatWasInferred() throws {
        let old = ModelBuilder.items.attribute("Item", "old", .string).build()
        let new = ModelBuilder.items.attribute("Item", "new", .string).build()
        let inferred = try NSMappingModel.inferredMappingModel(forSourceModel: old, destinationModel: new)
        let names = inferred.entityMappings.first?.userInfo as? [String: Set<String>]
        #expect(names?["addedProperties"] == ["new"] && names?["removedProperties"] == ["old"])
        #expect(names?["mappedProperties"]?.contains("name") == true)
        for _ in 0..<10 {
            #expect(try NSMappingModel.inferredMappingModel(forSourceModel: old, destinationModel: new) == inferred)
        }
        #expect(NSMappingModel.of([.map("Item")]) == .of([.map("Item")]))
        #expect(NSMappingModel.of([.map("Item")]) != .of([.map("Item", ["name": "'a'"])]))
    }

    @Test func aResetKeepsTheBatchButMustNotDropChanges() throws {
        var saves = false
        script.create = { _, _, manager, usual in
            try usual()
            if saves { try manager.destinationContext.save() }
            for context in [manager.sourceContext, manager.destinationContext] { context.reset() }
        }
        script.link = script.create
        #expect(try scene.failure(items).localizedDescription.contains("Save before a reset"))
        saves = true
        let items = NSEntityMapping.map(
            "Item", ["owner": NSEntityMapping.lookUp("$source", in: "Owner")], policy: ScriptedPolicy.self)
        #expect(
            try scene.migrate(items, .map("Item", to: "Owner")).all("Item", where: "owner.name == name").count == 40)
    }

    @Test func manySourcesCanBecomeOneObject() throws {
        script.create = { source, mapping, manager, _ in
            let (name, context) = ("o\(source["rank"] ?? "")", manager.destinationContext)
            let owner = try context.all("Owner", where: "name == %@", name).first ?? context.add("Owner", name)
            #expect(owner.entity === manager.destinationEntity(for: mapping))
            manager.associate(sourceInstance: source, withDestinationInstance: owner, for: mapping)
        }
        var counts: [Int] = []
        script.note = { call, manager in
            guard call == "end" else { return }
            counts = [
                manager.sourceInstances(forEntityMappingName: "Owner", destinationInstances: nil).count,
                manager.destinationInstances(forEntityMappingName: "Owner", sourceInstances: nil).count,
            ]
        }
        let lookUp = NSEntityMapping.lookUp("$source", in: "Item")
        let context = try scene.migrate(
            .map("Item"), .map("Item", to: "Owner", ["items": lookUp], policy: ScriptedPolicy.self))
        #expect(try context.all("Owner").map { $0.labels("items").count } == [14, 13, 13])
        #expect(counts == [40, 3])
    }

    @Test func deletedObjectsAreNotLinked() throws {
        script.note = { call, manager in
            guard call == "created" else { return }
            try manager.destinationContext.all("Item", where: "rank > 0").forEach(manager.destinationContext.delete)
        }
        let lookUp = NSEntityMapping.lookUp("$source", in: "Item")
        let context = try scene.migrate(items, .map("Item", to: "Owner", ["items": lookUp]))
        #expect(try context.all("Item").count == 14)
        #expect(try context.all("Item", where: "owner.name == name").count == 14)
    }

    @Test func aPolicyCanChangeAnExpressionAsItGoes() throws {
        script.create = { source, mapping, _, usual in
            mapping.attributeMappings?.first?.valueExpression = NSExpression(forConstantValue: source.label + "!")
            try usual()
        }
        let context = try scene.migrate(.map("Item", ["name": "''"], policy: ScriptedPolicy.self))
        #expect(try context.all("Item").labels.prefix(2) == ["i0!", "i1!"])
    }

    @Test(arguments: ["RegisteredPolicy", ".RegisteredPolicy", "OtherModule.RegisteredPolicy", "OldPolicy"])
    func policyIsFoundByAnyOfItsNames(name: String) throws {
        _ObjectiveC.register(RegisteredPolicy.self, name: "OldPolicy")
        items.entityMigrationPolicyClassName = name
        #expect(try scene.migrate(items).all("Item", where: "name == 'from the policy'").count == 1)
    }

    @Test func faultsOfTheMappingAreFoundBeforeAnyWork() throws {
        script.note = { call, _ in Issue.record("\(call) was called") }
        let (lost, stale) = (NSEntityMapping.map("Item", to: "Owner"), NSEntityMapping.map("Item", to: "Owner"))
        lost.entityMigrationPolicyClassName = "App.LostPolicy"
        stale.sourceEntityVersionHash = Data([1])
        for (mapping, code, cause) in [
            (lost, NSEntityMigrationPolicyError, "App.LostPolicy"),
            (stale, NSMigrationError, "another version of Item"),
            (.map("Item", to: "Onwer"), NSMigrationError, "Onwer"),
            (.map("Item", ["nmae": "1"]), NSMigrationError, "nmae"),
        ] {
            let error = try scene.failure(items, mapping)
            #expect(error.code == code && error.localizedDescription.contains(cause))
        }
    }

    @Test(arguments: ["begin", "created", "linked", "validate", "end"], [false, true])
    func anErrorOrACancelLeavesNothing(call: String, cancels: Bool) throws {
        let stop = NSError(domain: "Test", code: 1)
        script.note = { current, manager in
            guard current == call else { return }
            guard cancels else { throw stop }
            manager.cancelMigrationWithError(stop)
        }
        #expect(try scene.failure(items) == stop)
        #expect(try scene.migrate(.map("Item")).all("Item").count == 40)
    }

    @Test func progressRisesToOneAndItsHandlerCanCancel() throws {
        scene.manager.progressHandler = { if $0 == 1 { throw CocoaError(.userCancelled) } }
        #expect(try scene.failure(items).code == NSUserCancelledError)
        scene.manager.progressHandler = nil
        scene.manager.reset()
        var seen: [Float] = []
        let token = scene.manager.observe(\.migrationProgress, options: [.initial, .new]) {
            seen += [$1.newValue ?? -1]
        }
        _ = try scene.migrate(items)
        token.invalidate()
        #expect(seen.first == 0 && seen.last == 1 && seen.count > 6 && seen == seen.sorted())
    }

    @Test func metadataIsCarriedToAStoreWithANewIdentifier() throws {
        _ = try scene.migrate(items)
        let (old, new) = (
            try NSPersistentStore.metadataForPersistentStore(with: scene.source),
            try NSPersistentStore.metadataForPersistentStore(with: scene.destination)
        )
        #expect(new["Colour"] as? String == "green")
        #expect(new[NSStoreUUIDKey] as? String != old[NSStoreUUIDKey] as? String)
    }

    @Test func aFileThatIsNoStoreIsNotOverwritten() throws {
        try Data("notes".utf8).write(to: scene.destination)
        #expect(try scene.failure(items).code == NSMigrationManagerDestinationStoreError)
        try Data().write(to: scene.destination)
        #expect(try scene.migrate(items).all("Item").count == 40)
    }

    @Test func aSecondPassAddsToTheDestinationOrLeavesIt() throws {
        let other = try scene.migrate(.map("Item", where: "rank == 0"))
        script.note = { call, _ in
            guard call == "end" else { return }
            other.add("Owner", "meanwhile")
            try other.save()
        }
        let error = try cocoaError { try scene.migrate(items) }
        #expect(error.localizedDescription.contains("Another writer"))
        #expect(try other.all("Item").count == 14)
        let context = try scene.migrate(.map("Item", where: "rank > 0"))
        #expect(try context.all("Item").count == 40)
        #expect(try context.all("Owner").labels == ["meanwhile"])
    }

    @Test func theSourceCannotBeTheDestination() throws {
        let manager = NSMigrationManager(
            sourceModel: scene.manager.sourceModel, destinationModel: scene.manager.sourceModel)
        let error = try cocoaError {
            try manager.migrateStore(
                from: scene.source, type: .sqlite, mapping: .of([.map("Item")]), to: scene.source, type: .sqlite)
        }
        #expect(error.code == NSMigrationManagerDestinationStoreError)
    }

    @Test func aFullDiskLeavesNothing() throws {
        script.create = { _, _, manager, _ in
            manager.destinationContext.add("Item", String(repeating: "x", count: 9000))
        }
        let error = try cocoaError {
            try scene.manager.migrateStore(
                from: scene.source, type: .sqlite, options: nil, mapping: .of([items]), to: scene.destination,
                type: .sqlite,
                options: [NSSQLitePragmasOption: ["max_page_count": 50]])
        }
        #expect(error.localizedDescription.contains("could not be saved"))
        #expect(
            try FileManager.default.contentsOfDirectory(atPath: scene.directory.url.path).allSatisfy {
                $0.hasPrefix("Old")
            })
    }
}
