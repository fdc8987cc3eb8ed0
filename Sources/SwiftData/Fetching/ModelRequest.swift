import CoreData

/// A fetch descriptor in Core Data's terms.
final class ModelRequest<Model: PersistentModel> {
    private let descriptor: FetchDescriptor<Model>
    private let context: ModelContext
    private let layout: _ModelLayout
    /// The first error of a predicate that ran in memory, where it could not be thrown.
    private var predicateError: (any Error)?

    init(_ descriptor: FetchDescriptor<Model>, in context: ModelContext) throws {
        layout = try context.stack.binding(of: Model._modelLayout).layout
        (self.descriptor, self.context) = (descriptor, context)
    }

    func make<Row>() -> NSFetchRequest<Row> {
        let request = NSFetchRequest<Row>(entityName: layout.name)
        if let test = descriptor.predicate { request.predicate = predicate(test) }
        if !descriptor.sortBy.isEmpty { request.sortDescriptors = descriptor.sortBy.map(sortDescriptor) }
        (request.fetchLimit, request.fetchOffset) = (descriptor.fetchLimit ?? 0, descriptor.fetchOffset ?? 0)
        request.includesPendingChanges = descriptor.includePendingChanges
        guard !descriptor.relationshipKeyPathsForPrefetching.isEmpty else { return request }
        request.relationshipKeyPathsForPrefetching = descriptor.relationshipKeyPathsForPrefetching.compactMap {
            StoredPath($0, from: .model(layout))?.keys.joined(separator: ".")
        }
        .filter { !$0.isEmpty }
        return request
    }

    func throwPredicateError() throws {
        if let error = predicateError.take() { throw error }
    }

    /// The store narrows the search as far as it can. Unless that is the whole predicate, the models decide.
    private func predicate(_ predicate: Predicate<Model>) -> NSPredicate {
        let input = predicate.variable.key
        if let condition = (predicate.expression as? any LookUp)?.condition(of: input, as: layout, &context.lookUpPaths)
        {
            return NSPredicate.make(condition)
        }
        let reader = PredicateReader(context, input: input, of: layout)
        let (condition, isExact) = reader.necessaryCondition(predicate.expression)
        let stored = NSPredicate.make(condition)
        guard !isExact else { return stored }
        let inMemory = NSPredicate { [self] object, _ in
            do {
                return try predicate.evaluate(model(object))
            } catch {
                // In the store, too, a forced nil matches nothing.
                if error as? PredicateError != .forceUnwrapFailure, predicateError == nil { predicateError = error }
                return false
            }
        }
        return NSCompoundPredicate(andPredicateWithSubpredicates: [stored, inMemory])
    }

    private func sortDescriptor(_ sort: SortDescriptor<Model>) -> NSSortDescriptor {
        let (isAscending, collation) = (sort.order == .forward, sort.stringComparator?.collation ?? .localizedStandard)
        if let path = sort.keyPath.flatMap({ StoredPath($0, from: .model(layout)) }),
            case .value(let coder) = path.end, coder.isOrderedAsStored
        {
            let isText = coder.unwrapped.storedType == String.self
            return NSSortDescriptor(
                SortKey(
                    keyPath: path.keys.joined(separator: "."), isAscending: isAscending,
                    collation: isText ? collation : .binary))
        }
        guard let keyPath = sort.keyPath, unwrapped(type(of: keyPath).valueType) == String.self else {
            return NSSortDescriptor(key: nil, ascending: true) { [self] in sort.compare(model($0), model($1)) }
        }
        return NSSortDescriptor(key: nil, ascending: isAscending) { [self] left, right in
            switch (model(left)[keyPath: keyPath] as? String, model(right)[keyPath: keyPath] as? String) {
            case (let left?, let right?): collation.compare(left, right)
            case (let left, let right):
                left != nil ? .orderedDescending : right != nil ? .orderedAscending : .orderedSame
            }
        }
    }

    private func model(_ object: Any?) -> Model { context.model(Model.self, of: cast(object ?? ())) }
}

extension ValueCoder {
    /// Whether the store orders the values as Swift does. An enum's order is its own, and the upper half of a 64-bit
    /// unsigned type is stored below the lower.
    var isOrderedAsStored: Bool {
        let type = unwrapped.storedType
        return type is any PlainValue.Type && type != UInt.self && type != UInt64.self
    }
}
