import CoreData

extension ModelContext {
    /// The models that match, with unsaved changes counted unless the descriptor says otherwise.
    public func fetch<T>(_ descriptor: FetchDescriptor<T>) throws -> [T] {
        let objects: [NSManagedObject] = try running(descriptor, managed.fetch)
        // `map` and `append` are not specialized here, and would take as long as making the models.
        return Array(unsafeUninitializedCapacity: objects.count) { models, count in
            for index in objects.indices {
                let model = borrowing(objects[index]) { self.model(T.self, of: $0) }
                models.baseAddress?.advanced(by: index).initialize(to: model.unsafelyUnwrapped)
            }
            count = objects.count
        }
    }

    /// The same, with the models' values loaded that many at a time.
    public func fetch<T>(_ descriptor: FetchDescriptor<T>, batchSize: Int) throws -> FetchResultsCollection<T> {
        let objects = try running(descriptor) { (request: NSFetchRequest<NSManagedObject>) in
            request.fetchBatchSize = batchSize
            return try managed.fetch(request)
        }
        return FetchResultsCollection(endIndex: objects.count) { self.model(T.self, of: objects[$0]) }
    }

    /// The number of models that `fetch` would give.
    public func fetchCount<T>(_ descriptor: FetchDescriptor<T>) throws -> Int {
        try running(descriptor) { (request: NSFetchRequest<NSManagedObject>) in try managed.count(for: request) }
    }

    /// The identifiers of the models that `fetch` would give.
    public func fetchIdentifiers<T>(_ descriptor: FetchDescriptor<T>) throws -> [PersistentIdentifier] {
        try objectIDs(descriptor).map(PersistentIdentifier.init)
    }

    /// The same as `fetchIdentifiers(_:)`, which has no values to load.
    public func fetchIdentifiers<T>(_ descriptor: FetchDescriptor<T>, batchSize: Int) throws
        -> FetchResultsCollection<PersistentIdentifier>
    {
        let identifiers = try fetchIdentifiers(descriptor)
        return FetchResultsCollection(endIndex: identifiers.count) { identifiers[$0] }
    }

    /// Calls the block with each model that matches, holding only one batch of them at a time.
    ///
    /// Models that the block changes stay in memory until they are saved, whatever `allowEscapingMutations` says.
    public func enumerate<T>(
        _ fetch: FetchDescriptor<T>, batchSize: Int = 5000, allowEscapingMutations: Bool = false,
        block: (T) throws -> Void
    ) throws {
        var rest = try objectIDs(fetch)[...]
        var loading = FetchDescriptor<T>()
        loading.relationshipKeyPathsForPrefetching = fetch.relationshipKeyPathsForPrefetching
        while case let batch = Array(rest.prefix(max(batchSize, 1))), !batch.isEmpty {
            rest = rest.dropFirst(batch.count)
            let loaded = try running(loading) { (request: NSFetchRequest<NSManagedObject>) in
                request.predicate = NSPredicate(format: "SELF IN %@", batch)
                return try managed.fetch(request)
            }
            // A model that has been deleted meanwhile is not among them.
            for object in batch.compactMap(managed.registeredObject) where !object.isDeleted {
                try block(model(T.self, of: object))
            }
            withExtendedLifetime(loaded) {}
        }
    }

    /// The model with this identifier. If there is none, it gives one whose `isDeleted` is true.
    ///
    /// An entity that the schema lacks stops the program.
    public func model(for persistentModelID: PersistentIdentifier) -> any PersistentModel {
        catchUp()
        guard let id = managed.objectID(for: persistentModelID.address) else {
            fatalError("The container's schema has no model \(persistentModelID.entityName).")
        }
        let object = managed.object(with: id)
        object.willAccessValue(forKey: nil)
        return model(of: object)
    }

    /// The model if the context has it in memory. It never goes to the store.
    public func registeredModel<T: PersistentModel>(for persistentModelID: PersistentIdentifier) -> T? {
        managed.objectID(for: persistentModelID.address).flatMap(managed.registeredObject).map(model) as? T
    }

    func existingModel(for identifier: PersistentIdentifier) -> (any PersistentModel)? {
        catchUp()
        let object = managed.objectID(for: identifier.address).flatMap { try? managed.existingObject(with: $0) }
        return object.flatMap { $0.isDeleted ? nil : model(of: $0) }
    }

    func running<T, Row, Result>(_ descriptor: FetchDescriptor<T>, _ run: (NSFetchRequest<Row>) throws -> Result) throws
        -> Result
    {
        catchUp()
        let request = try ModelRequest(descriptor, in: self)
        let result = try run(request.make())
        try request.throwPredicateError()
        return result
    }

    private func objectIDs<T>(_ descriptor: FetchDescriptor<T>) throws -> [NSManagedObjectID] {
        try running(descriptor) { (request: NSFetchRequest<NSManagedObjectID>) in
            request.resultType = .managedObjectIDResultType
            return try managed.fetch(request)
        }
    }
}
