import SwiftData

extension ModelContainer {
    static func inMemory(_ types: any PersistentModel.Type...) throws -> ModelContainer {
        try ModelContainer(for: Schema(types), configurations: ModelConfiguration(isStoredInMemoryOnly: true))
    }

    static func at(_ url: URL, _ types: any PersistentModel.Type..., plan: (any SchemaMigrationPlan.Type)? = nil) throws
        -> ModelContainer
    {
        try ModelContainer(for: Schema(types), migrationPlan: plan, configurations: ModelConfiguration(url: url))
    }

    func newContext() -> ModelContext { ModelContext(self) }
}

extension ModelContext {
    static func library() throws -> ModelContext { ModelContext(try .inMemory(Book.self, Comic.self)) }

    /// Another context of the same container, which has to read everything from the store.
    var fresh: ModelContext { ModelContext(container) }

    @discardableResult
    func add<Model: PersistentModel>(_ model: Model) -> Model {
        insert(model)
        return model
    }

    func all<Model: PersistentModel>(_: Model.Type) throws -> [Model] { try fetch(FetchDescriptor<Model>()) }

    func titles(_ predicate: Predicate<Book>? = nil, by sort: SortDescriptor<Book>...) throws -> [String] {
        try fetch(FetchDescriptor(predicate: predicate, sortBy: sort)).map(\.title)
    }
}
