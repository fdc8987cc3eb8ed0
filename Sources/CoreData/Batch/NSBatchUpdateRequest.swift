import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Sets attributes of saved objects in the store, in one transaction and without loading or validating them.
///
///     let request = NSBatchUpdateRequest(entityName: "Book")
///     request.propertiesToUpdate = ["isRead": true, "loans": NSExpression(format: "loans + 1")]
///     try context.execute(request)
///
/// Contexts go on showing the old values until the update is merged into them.
open class NSBatchUpdateRequest: NSPersistentStoreRequest {
    /// The new values, by attribute name or description: constants, `NSNull` or `NSExpression`s.
    /// An element of a composite attribute is named by its key path.
    open var propertiesToUpdate: [AnyHashable: Any]?
    /// The status only, by default.
    open var resultType: NSBatchUpdateRequestResultType = .statusOnlyResultType
    private var settings: FetchSettings = FetchSettings()

    /// Updates objects of the entity of this name. An unknown name makes `execute(_:)` throw.
    public init(entityName: String) { settings.entityName = entityName }

    /// Updates objects of this entity: all of them, unless a predicate is set.
    public init(entity: NSEntityDescription) { settings.entity = entity }

    /// The name of the entity whose objects are updated.
    open var entityName: String { settings.entityName ?? "" }

    /// A request that was made with a name has it once it has been executed; reading it earlier stops the program.
    open var entity: NSEntityDescription {
        guard let entity = settings.entity else {
            fatalError("The batch update of \(entityName) has no entity until it is executed. Use entityName.")
        }
        return entity
    }

    /// Which objects to update. Nil matches all.
    open var predicate: NSPredicate? {
        get { settings.predicate }
        set { settings.predicate = newValue }
    }

    /// Whether objects of sub-entities match. True by default.
    open var includesSubentities: Bool {
        get { settings.includesSubentities }
        set { settings.includesSubentities = newValue }
    }

    /// Always `.batchUpdateRequestType`.
    open override var requestType: NSPersistentStoreRequestType { .batchUpdateRequestType }

    /// A request with the same settings, which can be changed without affecting this one.
    open override func copy(with zone: NSZone? = nil) -> Any {
        let copy = NSBatchUpdateRequest(entityName: entityName)
        (copy.settings, copy.propertiesToUpdate, copy.resultType) = (settings.copy(), propertiesToUpdate, resultType)
        return affectingSameStores(copy)
    }
}

extension NSBatchUpdateRequest: ExecutableRequest {
    func run(in context: NSManagedObjectContext) throws -> NSPersistentStoreResult {
        let fetch = try BatchOperation(graph: context.graph).selection(settings, among: affectedStores)
        settings.entity = context.graph.requiredRuntime.entities[fetch.entity.index].description
        var update = BatchUpdate(query: fetch.query)
        update.needsKeys = resultType == .updatedObjectIDsResultType
        for (name, value) in try valuesByName().sorted(by: { $0.key < $1.key }) {
            let attribute = try fetch.binder.schema.writableAttribute(named: name, of: fetch.entity)
            try add(value, for: attribute, to: &update, binder: fetch.binder)
        }
        let written = update.constants.map(\.attribute) + update.expressions.map(\.attribute)
        guard Set(written).count == written.count else { throw fetch.binder.schema.overlap(in: fetch.entity) }
        return NSBatchUpdateResult(
            try BatchOperation(graph: context.graph).write(.update(update)), as: resultType, in: context)
    }

    private func valuesByName() throws -> [String: Any] {
        guard let propertiesToUpdate, !propertiesToUpdate.isEmpty else {
            throw ErrorCode.general.error("The batch update of \(entityName) has no propertiesToUpdate.")
        }
        var values: [String: Any] = [:]
        for (key, value) in propertiesToUpdate {
            guard let name = NSPropertyDescription.name(of: key.base), values.updateValue(value, forKey: name) == nil
            else {
                throw ErrorCode.general.error(
                    "Each key of propertiesToUpdate must name or describe a different attribute of \(entityName).")
            }
        }
        return values
    }

    private func add(_ value: Any, for attribute: Property, to update: inout BatchUpdate, binder: QueryBinder) throws {
        let schema = binder.schema
        func set(to value: Any?) throws {
            for (leaf, value) in try schema.parts(of: value, for: attribute) where leaf.hasCell {
                update.constants.append((leaf, try schema.cell(given: value, for: leaf)))
            }
        }
        switch (value as? NSExpression)?.tree {
        case nil:
            try set(to: value)
        case .constant(let constant):
            try set(to: constant.publicValue)
        case .keyPath(let base, let keys) where attribute.isComposite:
            for element in attribute.elements where element.isStored {
                let source = NSExpression.make(.keyPath(base, keys + [element.definition.name]))
                try add(source, for: element, to: &update, binder: binder)
            }
        case let tree?:
            do {
                try update.set(attribute, to: binder.column(tree), in: schema)
            } catch let need as NeedsObjects {
                throw ErrorCode.general.error(
                    "A batch update of \(schema.qualifiedName(of: attribute)) cannot read \(need.reason).")
            }
        }
    }
}
