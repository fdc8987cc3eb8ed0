/// The type of a relationship: a model, an array of models, or an optional of either.
public protocol _RelationshipValue: SendableMetatype {
    static var _destination: any PersistentModel.Type { get }
    static var _isToMany: Bool { get }

    /// Nil if the type needs a model and there is none. The argument is nil for a relationship that was never set.
    static func _make(_ models: [any PersistentModel]?) -> Self?
    var _models: [any PersistentModel]? { get }
}

extension PersistentModel {
    /// The class itself.
    public static var _destination: any PersistentModel.Type { self }
    /// False.
    public static var _isToMany: Bool { false }
    /// The first model.
    public static func _make(_ models: [any PersistentModel]?) -> Self? { models?.first as? Self }
    /// The model alone.
    public var _models: [any PersistentModel]? { [self] }
}

extension Array: _RelationshipValue where Element: PersistentModel {
    /// The class of the elements.
    public static var _destination: any PersistentModel.Type { Element.self }
    /// True.
    public static var _isToMany: Bool { true }
    /// The models, which must be of that class.
    public static func _make(_ models: [any PersistentModel]?) -> [Element]? {
        models?.map { unsafeDowncast($0, to: Element.self) } ?? []
    }
    /// The elements.
    public var _models: [any PersistentModel]? { map { $0 } }
}

extension Optional: _RelationshipValue where Wrapped: _RelationshipValue {
    /// That of the wrapped type.
    public static var _destination: any PersistentModel.Type { Wrapped._destination }
    /// That of the wrapped type.
    public static var _isToMany: Bool { Wrapped._isToMany }
    /// Never fails.
    public static func _make(_ models: [any PersistentModel]?) -> Wrapped?? { .some(models.flatMap(Wrapped._make)) }
    /// Those of the wrapped value.
    public var _models: [any PersistentModel]? { self?._models }
}
