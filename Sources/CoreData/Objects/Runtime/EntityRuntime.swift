import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Synchronization

/// What all objects of one entity share, worked out once.
///
/// Unchecked because the model is frozen before this is made.
final class EntityRuntime: @unchecked Sendable {
    private struct ResolvedClass {
        let type: NSManagedObject.Type
        let validators: [KeyValidator]

        init(_ type: NSManagedObject.Type, for entity: Entity) {
            self.type = type
            validators = KeyValidator.all(of: type, for: entity)
        }
    }

    /// For each thread, the unretained address of the entity whose objects it is making.
    private static let making: pthread_key_t = makeThreadKey(releasing: false)

    /// Keeps the description's model alive for as long as an object or an ID needs it.
    let model: NSManagedObjectModel
    let description: NSEntityDescription
    let schema: Schema
    let entity: Entity
    let root: Int
    let rootName: String
    /// `ContextQueue.checksUse`, which is slower to read.
    let checksQueue: Bool = ContextQueue.checksUse
    let keys: ManagedKeyTable
    let emptyRow: Row
    let defaultRow: Row
    let transformablesWithDefaults: [Property]
    /// The stored relationships whose other end is a cell in the destination's row.
    let linksWithToOneInverse: [(relationship: Property, inverse: Property)]
    /// The properties for which validation has anything to check.
    let validatedProperties: [Property]
    let cellChecks: CellChecks
    /// What is left of `validatedProperties` for a row that passes `cellChecks`.
    let furtherValidatedProperties: [Property]
    /// Guards the key and the lazily made ID of the entity's objects, which any thread may read.
    let identityLock: Lock<Void> = Lock(())
    private let resolved: Lock<ResolvedClass?> = Lock(nil)
    private let lacksValidators: Atomic<Bool> = Atomic(false)
    /// The last `ClassRegistry.version` at which the class was not found.
    private let missedVersion: Atomic<Int> = Atomic(-1)

    /// The address of the class that `traits(of:)` last saw, with the answer in its lowest bits.
    private let lastClass: Atomic<UInt> = Atomic(0)

    init(_ entity: Entity, schema: Schema, model: NSManagedObjectModel) {
        self.model = model
        description = model.orderedEntities[entity.index]
        self.schema = schema
        self.entity = entity
        root = entity.root
        rootName = schema.root(of: entity).name
        keys = ManagedKeyTable(entity)
        emptyRow = Row(key: ObjectKey(entity: entity.index, number: 0), cellCount: entity.cells.count)
        // The extra bytes save most new objects a second allocation.
        let textCount = entity.cells.count { $0.type.isText || $0.type == .uuid }
        var row = Row(key: emptyRow.key, cellCount: entity.cells.count, byteCapacity: min(textCount * 24, 256))
        for cell in entity.cells where cell.type != .transformable {
            row[cell.slot] = Value(schema.defaultValue(of: cell), for: cell) ?? .null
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
        cellChecks = CellChecks(validatedProperties.filter(CellChecks.suffice))
        furtherValidatedProperties = validatedProperties.filter { !CellChecks.suffice(for: $0) }
    }

    @inline(__always)
    static func of(_ description: NSEntityDescription, in graph: ObjectGraph?) -> EntityRuntime {
        if graph == nil, let address = pthread_getspecific(making) {
            let runtime = Unmanaged<EntityRuntime>.fromOpaque(address).takeUnretainedValue()
            if runtime.description === description { return runtime }
        }
        return graph?.lastEntity(describedBy: description) ?? find(description, in: graph)
    }

    private static func find(_ description: NSEntityDescription, in graph: ObjectGraph?) -> EntityRuntime {
        if let runtime = graph?.runtime {
            if let index = description.compiled?.index, runtime.entities.indices.contains(index),
                runtime.entities[index].description === description
            {
                return runtime.entities[index]
            }
            // A second copy of the same model is common in tests.
            guard let namesake = description.name.flatMap(runtime.schema.entity(named:)),
                runtime.schema.entityHashes[namesake.name] == description.versionHash
            else { fatalError("The entity \(description.name ?? "with no name") is not in the context's model.") }
            return runtime.entities[namesake.index]
        }
        do {
            return try ModelRuntime.entity(describedBy: description)
        } catch {
            fatalError(error.localizedDescription)
        }
    }

    /// The class that the model names, or nil while the program has shown no class of that name.
    var namedClass: NSManagedObject.Type? { resolvedClass?.type }

    var validators: [KeyValidator] { resolvedClass?.validators ?? [] }

    /// False only when it is certain that `validators` is empty, and quicker to ask.
    var mayHaveValidators: Bool { !lacksValidators.load(ordering: .relaxed) }

    private var resolvedClass: ResolvedClass? {
        if let known = resolved.withLock({ $0 }) { return known }
        let version = ClassRegistry.version
        guard missedVersion.load(ordering: .relaxed) != version else { return nil }
        guard let type = model.objectClass ?? ClassRegistry.class(named: description.managedObjectClassName) else {
            missedVersion.store(version, ordering: .relaxed)
            return nil
        }
        let found = ResolvedClass(type, for: entity)
        let known = resolved.withLock {
            $0 = $0 ?? found
            return $0 ?? found
        }
        lacksValidators.store(known.validators.isEmpty, ordering: .relaxed)
        return known
    }

    var objectClass: NSManagedObject.Type { resolved.withLock { $0?.type } ?? namedClass ?? NSManagedObject.self }

    /// Asked for each new object, so the answer for the entity's usual class is kept.
    func traits(of type: NSManagedObject.Type) -> ClassTraits {
        let (address, last) = (UInt(bitPattern: ObjectIdentifier(type)), lastClass.load(ordering: .relaxed))
        if last & ~ClassTraits.mask == address { return ClassTraits(rawValue: last & ClassTraits.mask) }
        let traits = ClassTraits(of: type)
        lastClass.store(address | traits.rawValue, ordering: .relaxed)
        return traits
    }

    /// An object in no context.
    func makeObject() -> NSManagedObject {
        let type = objectClass
        return instantiating { type.init(_entity: description, _context: nil) }
    }

    /// An initializer that runs in the body finds this runtime on its thread, and need not search the models for it.
    @inline(__always)
    func instantiating<Result>(_ body: () -> Result) -> Result {
        let outer = pthread_getspecific(Self.making)
        pthread_setspecific(Self.making, Unmanaged.passUnretained(self).toOpaque())
        defer { pthread_setspecific(Self.making, outer) }
        return withExtendedLifetime(self, body)
    }
}
