import Foundation
import Observation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Synchronization

/// What all objects of one entity share, worked out once.
///
/// Unchecked because the model is frozen before this is made.
final class EntityRuntime: @unchecked Sendable {
    private struct ResolvedClass {
        var type: NSManagedObject.Type?
        var validators: [KeyValidator] = []
        var registryVersion: Int = -1
    }

    /// Keeps the description's model alive for as long as an object or an ID needs it.
    let model: NSManagedObjectModel
    let description: NSEntityDescription
    let schema: Schema
    let entity: Entity
    let rootName: String
    let keys: ManagedKeyTable
    let emptyRow: Row
    let defaultRow: Row
    let transformablesWithDefaults: [Property]
    /// The stored relationships whose other end is a cell in the destination's row.
    let linksWithToOneInverse: [(relationship: Property, inverse: Property)]
    /// The properties for which validation has anything to check.
    let validatedProperties: [Property]
    /// Guards the key and the lazily made ID of the entity's objects, which any thread may read.
    let identityLock: Lock<Void> = Lock(())
    private let resolved: Lock<ResolvedClass> = Lock(ResolvedClass())

    /// The address of the class that `isObservable` last saw, with the answer in its lowest bit.
    private let lastClass: Atomic<UInt> = Atomic(0)

    init(_ entity: Entity, schema: Schema, model: NSManagedObjectModel) {
        self.model = model
        description = model.orderedEntities[entity.index]
        self.schema = schema
        self.entity = entity
        rootName = schema.root(of: entity).name
        keys = ManagedKeyTable(entity)
        emptyRow = Row(key: ObjectKey(entity: entity.index, number: 0), cellCount: entity.cells.count)
        // The spare bytes spare most new objects a second allocation.
        let textCount = entity.cells.count { $0.type.isText || $0.type == .uuid }
        var row = Row(key: emptyRow.key, cellCount: entity.cells.count, byteCapacity: min(textCount * 24, 256))
        for cell in entity.cells where cell.type != .transformable {
            row[cell.slot] = Value(schema.defaultValue(of: cell), storedAs: cell.type) ?? .null
        }
        defaultRow = row
        transformablesWithDefaults = entity.cells.filter {
            $0.type == .transformable && schema.defaultValue(of: $0) != .null
        }
        linksWithToOneInverse = entity.relationships.filter(\.isStored).compactMap { relationship in
            guard let inverse = schema.storedInverse(of: relationship), inverse.kind == .toOne,
                inverse.inverse == relationship.id,
                schema.destination(of: inverse).subtree.contains(entity.index)
            else { return nil }
            return (relationship, inverse)
        }
        validatedProperties = entity.properties.filter { property in
            // A derived value is not the app's to mend.
            property.kind != .fetched && !property.isDerived
                && (property.isRelationship || !property.definition.isOptional || property.type.isNumeric
                    || property.type == .date || !property.definition.validationRules.isEmpty)
        }
    }

    static func of(_ description: NSEntityDescription, in context: NSManagedObjectContext?) -> EntityRuntime {
        if let runtime = context?.runtime {
            if let index = description.compiled?.index, runtime.entities.indices.contains(index),
                runtime.entities[index].description === description
            {
                return runtime.entities[index]
            }
            // A second copy of the same model is common in tests.
            guard let twin = description.name.flatMap(runtime.schema.entity(named:)),
                runtime.schema.entityHashes[twin.name] == description.versionHash
            else { fatalError("The entity \(description.name ?? "with no name") is not in the context's model.") }
            return runtime.entities[twin.index]
        }
        if let runtime = ThreadState.current.instantiating, runtime.description === description { return runtime }
        do {
            return try ModelRuntime.entity(describedBy: description)
        } catch {
            fatalError(error.localizedDescription)
        }
    }

    /// The class that the model names, or nil while the program has shown no class of that name.
    var namedClass: NSManagedObject.Type? { resolvedClass.type }

    var validators: [KeyValidator] { resolvedClass.validators }

    private var resolvedClass: ResolvedClass {
        resolved.withLock { resolved in
            guard resolved.type == nil, resolved.registryVersion != ClassRegistry.version else { return resolved }
            resolved.registryVersion = ClassRegistry.version
            resolved.type = ClassRegistry.class(named: description.managedObjectClassName)
            resolved.validators = resolved.type.map { KeyValidator.all(of: $0, for: entity) } ?? []
            return resolved
        }
    }

    var objectClass: NSManagedObject.Type { namedClass ?? NSManagedObject.self }

    /// Asked for each new object, so the answer for the entity's usual class is kept.
    func isObservable(_ type: NSManagedObject.Type) -> Bool {
        let (address, last) = (UInt(bitPattern: ObjectIdentifier(type)), lastClass.load(ordering: .relaxed))
        if last & ~1 == address { return last != address }
        let answer = type is any Observable.Type
        lastClass.store(address | (answer ? 1 : 0), ordering: .relaxed)
        return answer
    }

    /// An object in no context. Its initializer finds this runtime on the thread, and need not search the models.
    func makeObject() -> NSManagedObject {
        let state = ThreadState.current
        state.instantiating = self
        defer { state.instantiating = nil }
        return objectClass.init(_entity: description, _context: nil)
    }
}
