import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Puts a context's questions to an incremental store, and turns the answers into rows with untagged keys.
///
/// A query that was bound from a fetch request goes to the store as that request. One that a context has made up has no
/// predicate to send, so the store is asked for the entity's objects, and they are tested here.
struct IncrementalClient: CustomStoreClient {
    private let store: NSIncrementalStore
    private let origin: StoreOrigin
    private let model: ModelRuntime
    /// The root of its family.
    private let context: NSManagedObjectContext

    var schema: Schema { model.schema }

    init(_ store: NSPersistentStore, context: NSManagedObjectContext) throws {
        guard let custom = store as? NSIncrementalStore else {
            preconditionFailure("Only an incremental store has no backing.")
        }
        self.store = custom
        self.context = context
        origin = store.origin
        model = try context.graph.usableRuntime()
    }

    func rows(matching query: Query) throws -> [Row] {
        if let settings = query.settings, settings.resultType != .dictionaryResultType {
            return try rows(for: keys(matching: query))
        }
        // The sort descriptors of dictionaries may name columns that objects do not have.
        let selection = FetchSettings()
        selection.predicate = query.settings?.predicate
        var whole = query
        (whole.offset, whole.limit) = (0, nil)
        let evaluator = evaluator(.foundation)
        let rows = try rows(for: keys(in: fetch(selection, as: .managedObjectResultType, for: whole), of: query))
            .filter { try evaluator.accepts($0, query.condition) }
        return query.window(of: try evaluator.sorted(rows, by: query.orderings))
    }

    func keys(matching query: Query) throws -> [ObjectKey] {
        guard let settings = query.settings, settings.resultType != .dictionaryResultType else {
            return try rows(matching: query).map(\.key)
        }
        let type = settings.resultType == .countResultType ? .managedObjectResultType : settings.resultType
        return try keys(in: fetch(settings, as: type, for: query), of: query)
    }

    func count(matching query: Query) throws -> Int {
        guard let settings = query.settings else { return try rows(matching: query).count }
        let answer = try fetch(settings, as: .countResultType, for: query)
        guard answer.count == 1, case .integer(let count)? = Reference(object: answer[0]), count >= 0 else {
            throw store.wrongAnswer(of: "execute(_:with:)", expected: "an array of one number for a count")
        }
        return Int(count)
    }

    func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try projectRows(matching: query, projection: projection, nilRule: .foundation)
    }

    func dictionaries(_ settings: FetchSettings, for query: Query) throws -> [NSDictionary] {
        try fetch(settings, as: .dictionaryResultType, for: query).map { result in
            guard let dictionary = result as? NSDictionary ?? (result as? [AnyHashable: Any]).map(NSDictionary.init)
            else { throw store.wrongAnswer(of: "execute(_:with:)", expected: "dictionaries for that result type") }
            return dictionary
        }
    }

    /// In the order of the keys.
    func rows(for keys: [ObjectKey]) throws -> [Row] {
        try store.exclusively { try keys.compactMap { key in try node(for: key).map { try row(of: $0, for: key) } } }
    }

    func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        try store.exclusively {
            try owners.map { owner in
                guard let value = try unlessMissing({ try value(of: relationship, owner: owner) }) else { return [] }
                var seen = Set<Int64>()
                let members = try keys(inCollection: value, of: relationship).filter { seen.insert($0.number).inserted }
                return try rows(for: relationship.isOrdered ? members : members.sorted { $0.number < $1.number })
            }
        }
    }

    func staleKeys(in changes: ChangeSet) throws -> [ObjectKey] {
        try store.exclusively {
            try changes.updates.map(\.row).filter { try version(of: $0.key) ?? .max > $0.version }.map(\.key)
                + changes.deletions.filter { try version(of: $0.key) ?? 0 > $0.version }.map(\.key)
        }
    }

    func permanentKeys(for objects: [NSManagedObject]) throws -> [ObjectKey] { try store.permanentKeys(for: objects) }

    func save(_ request: NSSaveChangesRequest) throws {
        _ = try store.exclusively { try store.execute(request, with: context) }
    }

    func exclusively(_ body: () throws -> Void) throws { try store.exclusively(body) }

    // MARK: Asking

    private func fetch(_ settings: FetchSettings, as type: NSFetchRequestResultType, for query: Query) throws -> [Any] {
        let request = NSFetchRequest<any NSFetchRequestResult>(sharing: settings.copy())
        request.entity = model.entities[query.entity.index].description
        request.includesSubentities = query.includesSubentities
        if let tree = settings.predicate?.tree,
            case let current = tree.substituting([:], constants: Self.permanentForm), current != tree
        {
            request.predicate = NSPredicate.make(current)
        }
        (request.resultType, request.fetchOffset, request.fetchLimit) = (type, query.offset, query.limit ?? 0)
        guard let results = elements(ofCollection: try store.exclusively { try store.execute(request, with: context) })
        else { throw store.wrongAnswer(of: "execute(_:with:)", expected: "an array for a fetch request") }
        return results
    }

    /// The store knows nothing of the temporary IDs that its objects once had.
    private static func permanentForm(of constant: Constant) -> Constant {
        switch constant {
        case .array(let members): .array(members.map(permanentForm))
        case .set(let members): .set(members.map(permanentForm))
        case .object(let opaque):
            (opaque.value as? NSManagedObjectID)?.temporaryKey?.permanentID.map { Constant($0) } ?? constant
        default: constant
        }
    }

    private func node(for key: ObjectKey) throws -> NSIncrementalStoreNode? {
        guard store.references.reference(for: key) != nil else { return nil }
        return try unlessMissing { try store.newValuesForObject(with: id(for: key), with: context) }
    }

    private func version(of key: ObjectKey) throws -> Int64? { try node(for: key)?.rowVersion }

    private func value(of relationship: Property, owner: ObjectKey) throws -> Any {
        guard let description = model.entities[owner.entity].description.relationshipsByName[relationship.name] else {
            preconditionFailure("An owner has the relationship that it is asked for.")
        }
        return try store.newValue(forRelationship: description, forObjectWith: id(for: owner), with: context)
    }

    private func unlessMissing<Result>(_ body: () throws -> Result) throws -> Result? {
        do {
            return try body()
        } catch let error as NSError
            where error.domain == NSCocoaErrorDomain && error.code == ErrorCode.referentialIntegrity.rawValue
        {
            return nil
        }
    }

    private func id(for key: ObjectKey) -> NSManagedObjectID {
        NSManagedObjectID(key: key, runtime: model.entities[key.entity], origin: origin)
    }

    // MARK: Reading answers

    private func row(of node: NSIncrementalStoreNode, for key: ObjectKey) throws -> Row {
        let runtime = model.entities[key.entity]
        let descriptions = runtime.description.propertiesByName
        var row = Row(key: key, version: node.rowVersion, cellCount: runtime.entity.cells.count)
        for property in runtime.entity.topLevelProperties where property.isStored && property.kind != .toMany {
            let given = descriptions[property.name].flatMap(node.value)
            if property.kind == .toOne {
                let destination = try given ?? value(of: property, owner: key)
                guard Constant(destination) != .null else { continue }
                row.setObject(try self.key(of: destination, in: property), at: property.slot)
            } else {
                for (leaf, value) in try schema.parts(of: given, for: property) where leaf.hasCell {
                    row[leaf.slot] = try schema.cell(given: value, for: leaf)
                }
            }
        }
        return row
    }

    private func keys(in results: [Any], of query: Query) throws -> [ObjectKey] {
        let keys = try results.map { result in
            guard let key = key(of: result, within: query.entity) else {
                throw store.wrongAnswer(
                    of: "execute(_:with:)", expected: "its own objects of \(query.entity.name), or their IDs")
            }
            return key
        }
        return keys.filter { query.entities.contains($0.entity) }
    }

    private func keys(inCollection value: Any, of relationship: Property) throws -> [ObjectKey] {
        if value is NSNull { return [] }
        guard let members = elements(ofCollection: value) else {
            throw store.wrongAnswer(
                of: "newValue(forRelationship:forObjectWith:with:)",
                expected: "a collection for \(schema.qualifiedName(of: relationship))")
        }
        return try members.map { try key(of: $0, in: relationship) }
    }

    private func key(of destination: Any, in relationship: Property) throws -> ObjectKey {
        let entity = schema.destination(of: relationship)
        guard let key = key(of: destination, within: entity) else {
            throw ErrorCode.storeOperation.error(
                "The store \(store.label) has to give its own IDs of \(entity.name) for "
                    + "\(schema.qualifiedName(of: relationship)).")
        }
        return key
    }

    /// Nil for anything but one of this store's objects of the entity, or its ID.
    private func key(of result: Any, within entity: Entity) -> ObjectKey? {
        guard let id = result as? NSManagedObjectID ?? (result as? NSManagedObject)?.objectID, id.origin === origin,
            entity.subtree.contains(id.key.entity)
        else { return nil }
        return id.key.untagged
    }
}

extension NSIncrementalStoreNode {
    /// A context counts on from it, so it has to stay clear of the largest integer.
    fileprivate var rowVersion: Int64 { Int64(version & (1 << 62 - 1)) }
}
