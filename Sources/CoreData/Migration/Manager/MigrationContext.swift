import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One side of a migration: a context, with a coordinator of its own and a copy of the model that names no classes.
///
/// Unchecked as its superclass is.
final class MigrationContext: NSManagedObjectContext, @unchecked Sendable {
    /// Stands in for the transformers that are not registered. The base class passes values through.
    private static let bytesTransformer: String = {
        ValueTransformer.setValueTransformer(ValueTransformer(), forName: NSValueTransformerName("MigrationBytes"))
        return "MigrationBytes"
    }()

    let model: NSManagedObjectModel
    let schema: Schema
    private let coordinator: NSPersistentStoreCoordinator
    /// Whether a key that was once valid may have lost its object.
    private var mayHaveDeleted: Bool = false
    /// Retains every stored object, from when a policy reads `registeredObjects` until the next `refault()`.
    private var retainedObjects: [NSManagedObject]?

    init(model original: NSManagedObjectModel) throws {
        var definition = original.definition
        for index in definition.entities.indices {
            definition.entities[index].className = nil
            definition.entities[index].properties = definition.entities[index].properties.map(Self.readable)
        }
        model = NSManagedObjectModel(definition, madeFrom: [original])
        coordinator = NSPersistentStoreCoordinator(managedObjectModel: model)
        schema = try coordinator.runtime.get().schema
        super.init(concurrencyType: .confinementConcurrencyType)
        persistentStoreCoordinator = coordinator
    }

    /// Objects are saved half filled, and validated when the migration ends.
    override var validatesOnSave: Bool { false }

    /// Policies look here for what they made earlier, since Apple's manager keeps all of it in memory.
    override var registeredObjects: Set<NSManagedObject> {
        if retainedObjects == nil, isWritable {
            graph.recordingFailure {
                let roots = schema.entities.filter { $0.parent == nil }
                retainedObjects = try loadedObjects(
                    for: roots.flatMap { try store().keys(matching: Query(entity: $0)) })
            }
            for object in retainedObjects ?? [] { object.fireFault() }
        }
        return super.registeredObjects
    }

    private var isWritable: Bool { coordinator.persistentStores.contains { !$0.isReadOnly } }

    override func delete(_ object: NSManagedObject) {
        mayHaveDeleted = true
        super.delete(object)
    }

    override func execute(_ request: NSPersistentStoreRequest) throws -> NSPersistentStoreResult {
        if request is NSBatchDeleteRequest { mayHaveDeleted = true }
        return try super.execute(request)
    }

    /// The context stops retaining new objects once they are saved, so keep them for `registeredObjects`.
    override func save() throws {
        if retainedObjects != nil { retainedObjects? += insertedObjects }
        try super.save()
    }

    /// Policies reset to free memory, but the manager's batch has to stay valid.
    override func reset() {
        rollback()
        refault()
    }

    /// Fails the migration if there are unsaved changes. They include part of the manager's current batch, so
    /// discarding them would lose arbitrary objects.
    override func rollback() {
        if hasChanges, isWritable {
            graph.failSaves(
                with: ErrorCode.entityMigrationPolicy.error(
                    "A policy has dropped unsaved changes. Save before a reset."))
        }
        super.rollback()
    }

    /// Opens the store with those of the options that say how to reach it. A migration records no history.
    func open(_ url: URL, as request: StoreRequest, overriding overrides: [String: Any]) throws -> NSPersistentStore {
        let kept = [
            NSPersistentStoreTimeoutOption, NSIgnorePersistentStoreVersioningOption, NSSQLiteEncryptionKeyOption,
            StoreRequest.traceOption,
        ]
        var options: [AnyHashable: Any] = [NSSQLitePragmasOption: request.sqliteOptions.pragmas]
        for key in kept { options[key] = request.options?[key] }
        return try coordinator.addPersistentStore(type: .sqlite, at: url, options: options.merging(overrides) { $1 })
    }

    /// Objects that are still referred to keep their attributes, for the errors that name them.
    func close() {
        for store in coordinator.persistentStores { store.close() }
    }

    func store() throws -> SQLStore {
        guard let store = try graph.requiredStores().direct as? SQLStore else {
            throw ErrorCode.entityMigrationPolicy.error("A policy has changed the stores of a migration's coordinator.")
        }
        return store
    }

    /// The objects, with their rows read by one statement for each hierarchy.
    func loadedObjects(for keys: [ObjectKey]) throws -> [NSManagedObject] {
        let objects = keys.map { graph.object(for: $0) }
        for family in Dictionary(grouping: objects, by: \.runtime.entity.root).values { try graph.loadRows(of: family) }
        return objects
    }

    /// Leaves out the keys of the objects that a policy has deleted.
    func existing(_ keys: [ObjectKey]) throws -> [ObjectKey] {
        guard mayHaveDeleted else { return keys }
        graph.propagateDeletes()
        var stored: Set<ObjectKey> = []
        for (entity, keys) in Dictionary(grouping: keys.filter { !$0.isTemporary }, by: \.entity) {
            let condition = Dependencies.condition(reaching: keys, along: [])
            stored.formUnion(try store().keys(matching: Query(entity: schema.entities[entity], condition: condition)))
        }
        return keys.filter {
            ($0.isTemporary || stored.contains($0)) && graph.registeredObject(for: $0)?.isLive != false
        }
    }

    /// Makes faults of the unchanged objects, which frees all that nothing else refers to.
    func refault() {
        retainedObjects = nil
        graph.events.releaseLastResult()
        for object in graph.identityMap.objects where object.change == .none {
            object.turnIntoFault(keepingTransients: true)
        }
        // One large fetch by a policy would otherwise slow down every later batch.
        graph.identityMap.compact()
    }

    /// - Throws: The error that a property access or a reset could not throw.
    func checkReads() throws {
        guard let error = graph.saveError else { return }
        throw ErrorCode.migration.wrapping(error, "The migration cannot go on.")
    }

    private static func readable(_ property: PropertyDefinition) -> PropertyDefinition {
        guard case .attribute(var attribute) = property.kind else { return property }
        attribute.elements = attribute.elements.map(readable)
        if let name = attribute.transformerName, !name.isEmpty,
            ValueTransformer(forName: NSValueTransformerName(name)) == nil
        {
            attribute.transformerName = bytesTransformer
        }
        var property = property
        property.kind = .attribute(attribute)
        return property
    }
}

extension Entity {
    /// How many of its objects a migration holds at a time: fewer where each may be large.
    var migrationBatchSize: Int {
        cells.contains(where: \.isExternal)
            ? 16 : cells.contains { $0.type == .binary || $0.type == .transformable } ? 200 : 1000
    }
}
