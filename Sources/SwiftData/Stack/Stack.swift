import CoreData
import OpenCoreDataSchema

/// What a container and its contexts share. It outlives the container, so a context that is still in use stays usable.
final class Stack: Sendable {
    struct Members: Sendable {
        weak var container: ModelContainer?
        weak var mainInbox: Inbox?
    }

    let schema: Schema
    let plan: (any SchemaMigrationPlan.Type)?
    let configurations: [ModelConfiguration]
    let coordinator: NSPersistentStoreCoordinator
    /// By the engine's index of each entity.
    let bindings: [EntityBinding]
    /// The optional to-ones that have no inverse, with the indexes of the entities that they lead to.
    let oneWayLinks: [(entityName: String, name: String, destinations: Range<Int>)]
    let members: Lock<Members> = Lock(Members())
    let inboxes: WeakSet<Inbox> = WeakSet()
    private let bindingsByClass: [ObjectIdentifier: EntityBinding]

    /// - Parameter coordinator: Its model must have been made of the schema.
    init(
        _ coordinator: NSPersistentStoreCoordinator, schema: Schema, configurations: [ModelConfiguration],
        plan: (any SchemaMigrationPlan.Type)? = nil
    ) throws {
        (self.coordinator, self.schema, self.configurations, self.plan) = (coordinator, schema, configurations, plan)
        coordinator.managedObjectModel.objectClass = ModelObject.self
        let (compiled, layouts) = (try coordinator.managedObjectModel.freeze(), schema.layouts)
        bindings = try compiled.entities.flatMap { entity in
            let maker = try coordinator.objectMaker(forEntityAt: entity.index)
            return layouts.filter { $0.name == entity.name }.map {
                EntityBinding($0, to: entity, of: compiled, maker: maker)
            }
        }
        oneWayLinks = compiled.properties.filter { $0.kind == .toOne && $0.inverse == nil && $0.definition.isOptional }
            .map { (compiled.owner(of: $0).name, $0.name, compiled.destination(of: $0).subtree) }
        bindingsByClass = Dictionary(uniqueKeysWithValues: bindings.map { (ObjectIdentifier($0.layout), $0) })
    }

    convenience init(
        opening configurations: [ModelConfiguration], schema: Schema, plan: (any SchemaMigrationPlan.Type)?
    )
        throws
    {
        let descriptions = try configurations.map { try $0.storeDescription() }
        let files = configurations.filter { !$0.isStoredInMemoryOnly }.map(\.url)
        guard Set(files).count == files.count else {
            throw SwiftDataError.duplicateConfiguration.because(
                ErrorCode.storeOpen.error("Two configurations have one store. Give each a name or a URL of its own."))
        }
        let stored = try descriptions.map { try $0.storedVersion() }
        let storedModels = stored.compactMap { $0?.model }
        var definition = try schema.definition(pairedAs: storedModels)
        for (position, configuration) in configurations.enumerated() {
            guard let names = try configuration.entityNames(in: schema), configurations.count > 1 else { continue }
            let isAmbiguous =
                configurations.count { $0.name == configuration.name } > 1 || configuration.name == "default"
            let name = configuration.name + (isAmbiguous ? "\(position + 1)" : "")
            (definition.configurations[name], descriptions[position].configuration) = (names, name)
        }
        let model = NSManagedObjectModel(definition)
        try self.init(
            NSPersistentStoreCoordinator(managedObjectModel: model), schema: schema, configurations: configurations,
            plan: plan)
        for (description, stored) in zip(descriptions, stored) {
            if let plan, let stored,
                let stages = try MigrationRoute(plan, pairedAs: storedModels).stages(from: stored.checksum, to: model)
            {
                description.setOption(
                    NSStagedMigrationManager(stages), forKey: NSPersistentStoreStagedMigrationManagerOptionKey)
            }
            try description.addIndexes(of: model)
            try coordinator.addPersistentStore(
                ofType: description.type, configurationName: description.configuration, at: description.url,
                options: description.options)
        }
    }

    var container: ModelContainer { members.withLock { $0.container } ?? ModelContainer(self) }

    /// - Throws: An error if the class is not in the schema.
    func binding(of layout: _ModelLayout) throws -> EntityBinding {
        guard let binding = bindingsByClass[ObjectIdentifier(layout)] else {
            throw ErrorCode.general.error(
                "\(String(reflecting: layout.type)) is not in the container's schema. List it among the models.")
        }
        return binding
    }

    func hasSubclasses(_ layout: _ModelLayout) -> Bool { schema.layouts.contains { $0.parent === layout } }
}

/// One model's class, with its entity in one container.
final class EntityBinding: Sendable {
    let layout: _ModelLayout
    let index: Int
    /// By the engine's index of each property. A composite's elements have the composite's field.
    let fieldsByProperty: [_Field?]
    /// By `_Field.index`, the cell of each field that `isPlain`, and -1 for the others.
    let plainSlots: [Int]
    private let maker: @Sendable () -> NSManagedObject

    init(
        _ layout: _ModelLayout, to entity: Entity, of schema: OpenCoreDataSchema.Schema,
        maker: @escaping @Sendable () -> NSManagedObject
    ) {
        (self.layout, index, self.maker) = (layout, entity.index, maker)
        plainSlots = layout.fields.map { $0.isPlain ? entity.property(named: $0.name)?.slot ?? -1 : -1 }
        fieldsByProperty = entity.properties.map { property in
            layout.fields.first { $0.name == schema.topLevel(of: property).name }
        }
    }

    /// An object that has yet to be inserted.
    func makeObject() -> ModelObject {
        let object = unsafeDowncast(maker(), to: ModelObject.self)
        object.binding = self
        return object
    }
}

extension ModelConfiguration {
    /// Nil for all of the container's.
    fileprivate func entityNames(in whole: Schema) throws -> [String]? {
        if let stray = schema?.layouts.first(where: { own in !whole.layouts.contains { $0.name == own.name } }) {
            throw SwiftDataError.configurationSchemaNotFoundInContainerSchema.because(
                ErrorCode.storeOpen.error("The configuration \(name) has \(stray.name), which the container lacks."))
        }
        return schema?.layouts.map(\.name)
    }
}
