import OpenCoreDataSchema

extension Schema {
    /// A key that identifies the object. A link may name an object by any entity of its hierarchy, and all those keys
    /// give the same result.
    package func identity(of key: ObjectKey) -> ObjectKey {
        ObjectKey(entity: entities[key.entity].root, number: key.number)
    }
}
