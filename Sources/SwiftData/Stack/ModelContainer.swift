import CoreData

/// Opens the stores for a schema of `@Model` classes, and shares them among its model contexts.
///
/// Most programs make one container at launch. It creates each store that does not exist, and migrates one that has an
/// earlier schema. With no `ModelConfiguration`, it uses `default.store` in the program's folder under `$XDG_DATA_HOME`
/// or `~/.local/share`.
///
/// ```swift
/// let container = try ModelContainer(for: Author.self, Book.self, configurations: ModelConfiguration(url: url))
/// container.mainContext.insert(Author(name: "Jane Austen"))
/// try container.mainContext.save()
/// ```
///
/// Any thread or actor may use a container, but `mainContext` belongs to the main actor. For work elsewhere, pass the
/// container there and make a `ModelContext` from it, or give it to a `@ModelActor`.
///
/// The initializers throw a `SwiftDataError` whose description names the cause. It equals `loadIssueModelContainer` if
/// the schema is invalid, or if a store cannot be opened or migrated, and `duplicateConfiguration` if two
/// configurations name one store. A store that could not be opened is left as it was.
public class ModelContainer: Equatable, @unchecked Sendable {
    let stack: Stack
    /// Unchecked because only the main actor uses this, and the rest is immutable.
    @MainActor private var main: ModelContext?

    /// Opens the stores, and makes or migrates them as needed. With no configuration there is one, in the default place.
    ///
    /// - Throws: A `SwiftDataError` that names the cause. A store that could not be opened is left as it was.
    public convenience init(
        for givenSchema: Schema, migrationPlan: (any SchemaMigrationPlan.Type)? = nil,
        configurations: [ModelConfiguration]
    ) throws {
        do {
            let configurations = configurations.isEmpty ? [ModelConfiguration(schema: givenSchema)] : configurations
            self.init(try Stack(opening: configurations, schema: givenSchema, plan: migrationPlan))
        } catch {
            throw SwiftDataError.loadIssueModelContainer.because(error)
        }
    }

    /// The same, with the configurations listed one by one.
    public convenience init(
        for givenSchema: Schema, migrationPlan: (any SchemaMigrationPlan.Type)? = nil,
        configurations: ModelConfiguration...
    ) throws {
        try self.init(for: givenSchema, migrationPlan: migrationPlan, configurations: configurations)
    }

    /// The same for a schema of these models.
    public convenience init(
        for forTypes: any PersistentModel.Type..., migrationPlan: (any SchemaMigrationPlan.Type)? = nil,
        configurations: ModelConfiguration...
    ) throws {
        try self.init(for: Schema(forTypes), migrationPlan: migrationPlan, configurations: configurations)
    }

    init(_ stack: Stack) {
        self.stack = stack
        stack.members.withLock { $0.container = self }
    }

    /// As given.
    public var schema: Schema { stack.schema }

    /// As given.
    public var migrationPlan: (any SchemaMigrationPlan.Type)? { stack.plan }

    /// One for each store.
    public var configurations: Set<ModelConfiguration> { Set(stack.configurations) }

    /// The context of the main actor. It saves by itself, on the main queue's next turn after a change.
    @MainActor public var mainContext: ModelContext {
        if let main { return main }
        let context = stack.members.withLock { $0.mainInbox }?.context ?? ModelContext(mainContextOf: stack)
        stack.members.withLock { $0.mainInbox = context.inbox }
        main = context
        return context
    }

    /// Deletes every model from the stores, whatever the delete rules say.
    public func erase() throws {
        let context = ModelContext(self)
        for layout in schema.layouts where layout.parent == nil {
            let request = NSFetchRequest<NSManagedObject>(entityName: layout.name)
            try context.managed.fetch(request).forEach(context.managed.delete)
        }
        try context.save()
    }

    /// The same as `erase()`, but a failure is written to standard error.
    public func deleteAllData() { Log.failure(of: erase) }

    /// Whether both have the same open stores.
    public static func == (lhs: ModelContainer, rhs: ModelContainer) -> Bool { lhs.stack === rhs.stack }
}
