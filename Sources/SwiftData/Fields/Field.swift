import CoreData

/// One stored property of a model's class, as `@Model` describes it.
///
/// Unchecked because nothing changes once its class's layout has numbered it.
public final class _Field: @unchecked Sendable {
    enum Kind {
        case attribute(AttributeStorage)
        case relationship(any _RelationshipValue.Type)
        /// `@Transient` or `.ephemeral`.
        case memory(isObserved: Bool)
    }

    let name: String
    @usableFromInline let key: _ManagedKey
    /// Kept here because each use of a static variable is a call into the run time.
    @usableFromInline let tracking: Tracking = .shared
    let keyPath: AnyKeyPath
    let kind: Kind
    let settings: _FieldSettings
    let initial: (() -> Any)?
    /// Whether it has one cell, which gives back exactly the value that it was given.
    let isPlain: Bool
    /// The position in `_ModelLayout.fields`, which is the same in every subclass.
    @exclusivity(unchecked) var index: Int = 0

    private init<Value>(
        _ name: String, _ keyPath: AnyKeyPath, _ kind: Kind, _ settings: _FieldSettings, _ initial: (() -> Value)?
    ) {
        (self.name, key, self.keyPath, self.kind, self.settings) = (name, _ManagedKey(name), keyPath, kind, settings)
        let type = unwrapped(Value.self)
        isPlain =
            if case .attribute(.cells) = kind {
                type is any PlainValue.Type && type != Decimal.self && type != URL.self && type != Data.self
            } else {
                false
            }
        self.initial = initial.map { make in { make() } }
    }

    /// A relationship.
    public static func storable<Model, Value: _RelationshipValue>(
        _ name: String, _ keyPath: KeyPath<Model, Value>, settings: _FieldSettings = .relationship(),
        initial: (() -> Value)? = nil
    ) -> _Field {
        _Field(name, keyPath, .relationship(Value.self), settings, initial)
    }

    /// An attribute.
    @_disfavoredOverload
    public static func storable<Model, Value: Codable>(
        _ name: String, _ keyPath: KeyPath<Model, Value>, settings: _FieldSettings = .attribute(),
        initial: (() -> Value)? = nil
    ) -> _Field {
        anyValue(name, keyPath, settings: settings, initial: initial)
    }

    /// Gives the compiler's error for any other type.
    @available(
        *, unavailable,
        message: """
            A model cannot store this type. Make it Codable or a @Model, give it @Attribute(.transformable(by:)), \
            or mark the property @Transient.
            """
    )
    public static func storable<Model, Value>(
        _ name: String, _ keyPath: KeyPath<Model, Value>, settings: _FieldSettings = .attribute(),
        initial: (() -> Value)? = nil
    ) -> _Field {
        fatalError("An unavailable function was called.")
    }

    /// An attribute whose options may spare its type from being `Codable`.
    public static func anyValue<Model, Value>(
        _ name: String, _ keyPath: KeyPath<Model, Value>, settings: _FieldSettings, initial: (() -> Value)? = nil
    ) -> _Field {
        let kind: Kind =
            settings.options.contains(.ephemeral)
            ? .memory(isObserved: true) : .attribute(AttributeStorage(Value.self, settings))
        return _Field(name, keyPath, kind, settings, initial)
    }

    /// A `@Transient` property.
    public static func transient<Model, Value>(
        _ name: String, _ keyPath: KeyPath<Model, Value>, initial: @escaping () -> Value
    ) -> _Field {
        _Field(name, keyPath, .memory(isObserved: false), .attribute(), initial)
    }

    var valueType: Any.Type { type(of: keyPath).valueType }

    var isOptional: Bool { valueType is any OptionalValue.Type }

    var storage: AttributeStorage? { if case .attribute(let storage) = kind { storage } else { nil } }

    var relationship: (any _RelationshipValue.Type)? { if case .relationship(let type) = kind { type } else { nil } }

    /// The layout of the class that declares it.
    var owner: _ModelLayout { (cast(type(of: keyPath).rootType) as any PersistentModel.Type)._modelLayout }

    var qualifiedName: String { "\(owner.name).\(name)" }
}

/// The arguments of `@Attribute` or `@Relationship`.
public struct _FieldSettings {
    var options: [Schema.Attribute.Option]
    var originalName: String?
    var hashModifier: String?
    var deleteRule: Schema.Relationship.DeleteRule = .nullify
    var minimumCount: Int?
    var maximumCount: Int?
    var inverse: AnyKeyPath?

    /// Takes the arguments of `@Attribute`.
    public static func attribute(
        _ options: Schema.Attribute.Option..., originalName: String? = nil, hashModifier: String? = nil
    ) -> _FieldSettings {
        _FieldSettings(options: options, originalName: originalName, hashModifier: hashModifier)
    }

    /// Takes the arguments of `@Relationship`.
    public static func relationship(
        _ options: Schema.Relationship.Option..., deleteRule: Schema.Relationship.DeleteRule = .nullify,
        minimumModelCount: Int? = 0, maximumModelCount: Int? = 0, originalName: String? = nil,
        inverse: AnyKeyPath? = nil, hashModifier: String? = nil
    ) -> _FieldSettings {
        _FieldSettings(
            options: options.contains(.unique) ? [.unique] : [], originalName: originalName, hashModifier: hashModifier,
            deleteRule: deleteRule, minimumCount: minimumModelCount, maximumCount: maximumModelCount, inverse: inverse)
    }
}
