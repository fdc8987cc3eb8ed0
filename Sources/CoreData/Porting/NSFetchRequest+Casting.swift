extension NSFetchRequest {
    /// A request under this result type, sharing its settings; any other value as it is.
    ///
    /// Objective-C forgets a request's result type, so casts between them always succeed. Swift's generics do not.
    public static func _viewing(_ value: Any?) -> Any? {
        guard !(value is NSFetchRequest), let settings = (value as? NSPersistentStoreRequest)?.fetchSettings else {
            return value
        }
        return NSFetchRequest(sharing: settings)
    }
}
