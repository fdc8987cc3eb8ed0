import OpenCoreDataSchema
import OpenCoreDataStorage

/// What `SwiftData` needs of the managed object behind a model.
extension NSManagedObject {
    /// Whether its context has let go of it: it was deleted and saved, or its insertion was rolled back.
    package final var isGone: Bool { state.isGone }

    package final var isStored: Bool { state.isStored }

    package final var entityIndex: Int { key.entity }

    package final var address: ObjectAddress { ObjectAddress(key, runtime: runtime, origin: origin) }

    package final func startTracking() { state.startTracking() }

    /// Gives an object that is in no context yet the temporary number that was handed out for it.
    package final func assumeTemporaryNumber(_ number: Int64) {
        assume(ObjectKey(entity: key.entity, number: number), origin: nil)
    }

    /// Sets the cells of an object that is in no context yet. A value whose slot is negative is left out.
    package final func setFirstValues(_ values: [Value], at slots: [Int]) {
        row.set(values, at: slots)
    }

    /// Starts an access, which fills a fault.
    package final func property(for key: _ManagedKey) -> Property { property(of: cell(for: key)) }

    package final func storedValue(of cell: Property) -> Value { row[cell.slot] }

    /// Stops the context's saves until the attribute is replaced, since the app has been given another value for it.
    package final func noteUnreadable(_ cell: Property, because error: any Error) {
        graph?.readFailures.add(error, object: self, attribute: cell, cell: row[cell.slot])
    }
}

/// An object's ID as a plain value, which needs no coordinator.
package struct ObjectAddress: Hashable, Sendable {
    /// The store's identifier. Nil until the object is saved.
    package let store: String?
    package let entityName: String
    /// The primary key, or a negative number that is unique in the process.
    package let number: Int64

    package init(store: String?, entityName: String, number: Int64) {
        (self.store, self.entityName, self.number) = (store, entityName, number)
    }

    /// A temporary address that no object has had.
    package init(newFor entityName: String) {
        self.init(store: nil, entityName: entityName, number: ObjectKey.temporary(entity: 0).number)
    }

    package init(_ id: NSManagedObjectID) { self.init(id.key, runtime: id.runtime, origin: id.origin) }

    fileprivate init(_ key: ObjectKey, runtime: EntityRuntime, origin: StoreOrigin?) {
        self.init(
            store: key.isTemporary ? nil : origin?.identifier, entityName: runtime.entity.name,
            number: key.isTemporary ? key.number : key.untagged.number)
    }
}
