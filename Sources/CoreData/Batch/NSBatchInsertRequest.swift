import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Inserts many objects straight into a store, in one transaction, without a context tracking or validating them.
///
/// Give the values as dictionaries, or from a handler. A handler is called until it returns true, and that last call
/// inserts nothing. Attributes that are left out get their default values, and relationships cannot be set. Contexts
/// are not told of the new objects until you merge their IDs:
///
/// ```swift
/// let insert = NSBatchInsertRequest(entityName: "Book", objects: [["title": "Emma"], ["title": "Ulysses"]])
/// insert.resultType = .objectIDs
/// let ids = (try context.execute(insert) as? NSBatchInsertResult)?.result as? [NSManagedObjectID] ?? []
/// NSManagedObjectContext.mergeChanges(fromRemoteContextSave: [NSInsertedObjectsKey: ids], into: [context])
/// ```
///
/// Execute the request on the context's queue. Handlers run there too, before the transaction starts. The context's
/// merge policy decides whether a duplicate of a unique value fails the batch, updates the stored row, or is skipped.
///
/// When `execute(_:)` throws, nothing has been inserted. The usual codes are:
///
/// - `NSCoreDataError`: an entity or key is unknown, a key is a relationship, or a value has the wrong type.
/// - `NSManagedObjectConstraintMergeError`: the batch would break a uniqueness constraint.
/// - `NSFileWriteNoPermissionError`: the store is read-only.
open class NSBatchInsertRequest: NSPersistentStoreRequest {
    /// The entity of the new objects.
    open private(set) var entityName: String = ""
    /// Nil for a request that was made with a name.
    open private(set) var entity: NSEntityDescription?
    /// The values of each new object, by attribute name.
    open var objectsToInsert: [[String: Any]]?
    /// Fills an empty dictionary with the values of the next object, or returns true.
    open var dictionaryHandler: ((NSMutableDictionary) -> Bool)?
    /// Sets the attributes of the next object, which is in no context, or returns true.
    open var managedObjectHandler: ((NSManagedObject) -> Bool)?
    /// The status only, by default.
    open var resultType: NSBatchInsertRequestResultType = .statusOnly

    /// A request with no entity, which throws when it is executed. Deprecated on Apple's platforms.
    public override convenience init() { self.init(entityName: "", objects: []) }

    /// Inserts one object for each dictionary. An unknown entity or key makes `execute(_:)` throw.
    public init(entityName: String, objects dictionaries: [[String: Any]]) {
        self.entityName = entityName
        objectsToInsert = dictionaries
    }

    /// Inserts one object for each dictionary, of the entity that has this one's name in the context's model.
    public init(entity: NSEntityDescription, objects dictionaries: [[String: Any]]) {
        self.entity = entity
        entityName = entity.name ?? ""
        objectsToInsert = dictionaries
    }

    /// Inserts one object for each dictionary that the handler fills, until it returns true.
    public convenience init(entityName: String, dictionaryHandler handler: @escaping (NSMutableDictionary) -> Bool) {
        self.init(entityName: entityName, objects: [])
        (objectsToInsert, dictionaryHandler) = (nil, handler)
    }

    /// Inserts each object whose attributes the handler sets, until it returns true.
    public convenience init(entityName: String, managedObjectHandler handler: @escaping (NSManagedObject) -> Bool) {
        self.init(entityName: entityName, objects: [])
        (objectsToInsert, managedObjectHandler) = (nil, handler)
    }

    /// As `init(entityName:dictionaryHandler:)`, with this entity's name.
    public convenience init(
        entity: NSEntityDescription, dictionaryHandler handler: @escaping (NSMutableDictionary) -> Bool
    ) {
        self.init(entityName: entity.name ?? "", dictionaryHandler: handler)
        self.entity = entity
    }

    /// As `init(entityName:managedObjectHandler:)`, with this entity's name.
    public convenience init(
        entity: NSEntityDescription, managedObjectHandler handler: @escaping (NSManagedObject) -> Bool
    ) {
        self.init(entityName: entity.name ?? "", managedObjectHandler: handler)
        self.entity = entity
    }

    /// Always `.batchInsertRequestType`.
    open override var requestType: NSPersistentStoreRequestType { .batchInsertRequestType }

    /// A request with the same settings, which can be changed without affecting this one.
    open override func copy(with zone: NSZone? = nil) -> Any {
        let copy = NSBatchInsertRequest(entityName: entityName, objects: [])
        (copy.entity, copy.objectsToInsert, copy.resultType) = (entity, objectsToInsert, resultType)
        (copy.dictionaryHandler, copy.managedObjectHandler) = (dictionaryHandler, managedObjectHandler)
        return affectingSameStores(copy)
    }
}

extension NSBatchInsertRequest: ExecutableRequest {
    /// The handlers run before the transaction starts, so they may use the store.
    func run(in context: NSManagedObjectContext) throws -> NSPersistentStoreResult {
        let model = try context.graph.usableRuntime()
        let entity = try model.schema.requireEntity(named: entityName)
        // A handler may consume its input, so it is not called for a store that will refuse the rows.
        let store = try context.graph.requiredStores().destination(for: entity, among: affectedStores)
        let maker = try RecordMaker(model.entities[entity.index])
        var records = try (objectsToInsert ?? []).map { try maker.record(from: $0) }
        while let handler = dictionaryHandler, let record = try maker.nextRecord(filledBy: handler) {
            records.append(record)
        }
        while let handler = managedObjectHandler, let record = try maker.record(setBy: handler) {
            records.append(record)
        }
        let insertion = BatchInsertion(entity: entity, records: records, onClash: .init(context.mergePolicy))
        return NSBatchInsertResult(
            try BatchOperation(graph: context.graph).write(.insert(insertion), to: [store]), as: resultType, in: context
        )
    }
}

extension BatchInsertion.ClashRule {
    /// A batch has no objects to make conflicts of, so only the policy's type counts.
    fileprivate init(_ mergePolicy: Any) {
        self =
            switch (mergePolicy as? NSMergePolicy)?.mergeType {
            case .mergeByPropertyObjectTrumpMergePolicyType, .overwriteMergePolicyType: .update
            case .mergeByPropertyStoreTrumpMergePolicyType, .rollbackMergePolicyType: .skip
            case .errorMergePolicyType, nil: .fail
            }
    }
}
