import OpenCoreDataSchema

extension Schema {
    /// The same for every key of one object, whichever entity of its hierarchy a link claims for it.
    package func identity(of key: ObjectKey) -> ObjectKey {
        ObjectKey(entity: entities[key.entity].root, number: key.number)
    }
}
