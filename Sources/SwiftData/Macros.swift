/// Makes a class a `PersistentModel`, whose stored properties a model context saves and Observation can track.
///
/// A property whose type is a model, or an array of models, is a relationship. Numbers, strings, dates and other
/// `Codable` values are attributes. Adjust them with `@Attribute` and `@Relationship`, and leave a property out of the
/// store with `@Transient`. A subclass of a model needs `@Model` too.
///
/// ```swift
/// @Model final class Series {
///     @Attribute(.unique) var name: String
///     @Relationship(deleteRule: .cascade) var volumes: [Book] = []
///     @Transient var isSelected: Bool = false
///
///     init(name: String) { self.name = name }
/// }
/// ```
///
/// A new instance is in no context until you insert it, or link it to a model that is in one. From then on, use it only
/// on the thread or actor that uses its context. Models are not `Sendable`, so pass a `persistentModelID` instead.
///
/// It is a compile-time error to apply the macro to anything but a class, to a generic class, or to a class with no
/// initializer in its body. So is a property of a type that cannot be stored.
@attached(
    member, conformances: Observable, PersistentModel,
    names: named(_$layout), named(_$backingData), named(_modelLayout), named(_modelStorage), named(_takeParts),
    named(init))
@attached(memberAttribute)
@attached(extension, conformances: Observable, PersistentModel)
public macro Model() = #externalMacro(module: "OpenCoreDataMacros", type: "ModelMacro")

/// Says how a property is stored.
///
/// - Parameters:
///   - options: Whether it is unique, kept in a file, transformed and so on.
///   - originalName: Its name in the last version, so that a migration keeps its values.
///   - hashModifier: Any text. A change of it makes a new version of the model.
@attached(peer)
public macro Attribute(
    _ options: Schema.Attribute.Option..., originalName: String? = nil, hashModifier: String? = nil
) = #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

/// Says how a property that leads to other models behaves. Name the `inverse` on one of the two sides only.
@attached(peer)
public macro Relationship(
    _ options: Schema.Relationship.Option..., deleteRule: Schema.Relationship.DeleteRule = .nullify,
    minimumModelCount: Int? = 0, maximumModelCount: Int? = 0, originalName: String? = nil, inverse: AnyKeyPath? = nil,
    hashModifier: String? = nil
) = #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

/// Keeps a property out of the store. It needs an initial value, and is not observed.
@attached(peer)
public macro Transient() = #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

/// Indexes each list of properties. It belongs in the body of the model's class.
@freestanding(declaration)
public macro Index<T: PersistentModel>(_ indices: [PartialKeyPath<T>]...) =
    #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

/// Indexes each list of properties, with the kind of index named.
@freestanding(declaration)
public macro Index<T: PersistentModel>(_ indices: Schema.Index<T>.Types<T>...) =
    #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

/// Makes the values of each list of properties unique. Saving a duplicate updates the model that has them.
@freestanding(declaration)
public macro Unique<T: PersistentModel>(_ constraints: [PartialKeyPath<T>]...) =
    #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

/// Gives an actor a `modelContext` of its own, and `init(modelContainer:)`.
@attached(member, names: named(modelExecutor), named(modelContainer), named(init))
@attached(extension, conformances: ModelActor)
public macro ModelActor() = #externalMacro(module: "OpenCoreDataMacros", type: "ModelActorMacro")

/// For `@Model`'s own use, like every underscored name.
@attached(accessor, names: named(init), named(get), named(set), named(_modify))
@attached(peer, names: prefixed(_), prefixed(_field_))
public macro _Persisted() = #externalMacro(module: "OpenCoreDataMacros", type: "PersistedMacro")

/// For `@Model`'s own use.
@attached(body)
public macro _Joining() = #externalMacro(module: "OpenCoreDataMacros", type: "JoiningMacro")
