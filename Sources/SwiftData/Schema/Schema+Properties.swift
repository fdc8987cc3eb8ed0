import OpenCoreDataFoundation

/// An attribute or a relationship of an entity.
public protocol SchemaProperty: Hashable {
    var _field: _Field { get }
}

extension SchemaProperty {
    /// The name of the Swift property.
    public var name: String { _field.name }
    /// The name that it had in the last version, or else its own.
    public var originalName: String { _field.settings.originalName ?? name }
    /// The text that was given to make a new version.
    public var hashModifier: String? { _field.settings.hashModifier }
    /// The declared type.
    public var valueType: any Any.Type { _field.valueType }
    /// Whether it holds a value.
    public var isAttribute: Bool { !isRelationship }
    /// Whether it leads to other models.
    public var isRelationship: Bool { _field.relationship != nil }
    /// Whether its type is optional.
    public var isOptional: Bool { _field.isOptional }
    /// Whether it is `.ephemeral`.
    public var isTransient: Bool { _field.settings.options.contains(.ephemeral) }
    /// Whether it is `.unique`.
    public var isUnique: Bool { _field.settings.options.contains(.unique) }

    /// Whether both are one property of one class.
    public static func == (lhs: Self, rhs: Self) -> Bool { lhs._field === rhs._field }

    /// Agrees with `==`.
    public func hash(into hasher: inout Hasher) { hasher.combine(name) }
}

extension PersistentModel {
    /// One entry for each property that is not `@Transient`.
    public static var schemaMetadata: [Schema.PropertyMetadata] {
        _modelLayout.properties.map {
            Schema.PropertyMetadata(
                name: $0.name, keypath: $0._field.keyPath, defaultValue: ($0 as? Schema.Attribute)?.defaultValue,
                metadata: $0)
        }
    }
}

extension _ModelLayout {
    var properties: [any SchemaProperty] {
        fields.compactMap { field -> (any SchemaProperty)? in
            switch field.kind {
            case .attribute, .memory(isObserved: true): Schema.Attribute(field: field)
            case .relationship: Schema.Relationship(field: field)
            case .memory: nil
            }
        }
    }
}

extension Schema {
    /// What `@Model` has recorded of one property. Libraries read it through `Mirror`, so the members have Apple's names.
    public struct PropertyMetadata {
        let name: String
        let keypath: AnyKeyPath
        let defaultValue: Any?
        let metadata: (any SchemaProperty)?
    }

    /// A property that holds a value.
    public struct Attribute: SchemaProperty {
        /// An option of `@Attribute`.
        public struct Option: Hashable, Sendable {
            private let name: String
            /// The names under which a transformer may be registered.
            private var transformerNames: [String] = []

            /// Saving a model with another's value updates that other one.
            public static let unique: Option = Option(name: "unique")
            /// Large data is kept in a file beside the store.
            public static let externalStorage: Option = Option(name: "externalStorage")
            /// The value is observed, but not saved.
            public static let ephemeral: Option = Option(name: "ephemeral")
            /// The history keeps the value of a deleted model.
            public static let preserveValueOnDeletion: Option = Option(name: "preserveValueOnDeletion")
            /// Is recorded in the model, for Apple's platforms.
            public static let allowsCloudEncryption: Option = Option(name: "allowsCloudEncryption")
            /// Is recorded in the model, for Apple's platforms.
            public static let spotlight: Option = Option(name: "spotlight")

            /// The value is stored through the transformer that is registered under this name.
            public static func transformable(by transformerName: String) -> Option {
                Option(name: "transformable", transformerNames: [transformerName])
            }

            /// The value is stored through the transformer that is registered under this class's name.
            public static func transformable(by transformerType: ValueTransformer.Type) -> Option {
                Option(
                    name: "transformable",
                    transformerNames: ["\(transformerType)", _NSStringFromClass(transformerType)])
            }

            /// Asked when a container is made, since apps register their transformers just before that.
            var transformerName: (() -> String)? {
                transformerNames.first.map { plain in
                    { transformerNames.first { ValueTransformer(forName: NSValueTransformerName($0)) != nil } ?? plain }
                }
            }
        }

        /// For the protocol's own use.
        public let _field: _Field

        init(field: _Field) { _field = field }

        /// As given to `@Attribute`.
        public var options: [Option] { _field.settings.options }
        /// The initial value, computed now.
        public var defaultValue: Any? { _field.initial.flatMap { flattened($0()) } }
        /// Whether it is stored through a value transformer.
        public var isTransformable: Bool { options.contains { $0.transformerName != nil } }
    }

    /// A property that leads to other models.
    public struct Relationship: SchemaProperty {
        /// What deleting a model does to those that the relationship leads to.
        public enum DeleteRule: String, Codable, Sendable {
            case noAction, nullify, cascade, deny
        }

        /// An option of `@Relationship`.
        public enum Option: Sendable {
            /// Saving a model that leads to another's destination updates that other one.
            case unique
        }

        /// For the protocol's own use.
        public let _field: _Field

        init(field: _Field) { _field = field }

        /// The name of the entity that it leads to.
        public var destination: String { _field.destination?.name ?? "" }
        /// As given to `@Relationship`.
        public var deleteRule: DeleteRule { _field.settings.deleteRule }
        /// The name of the other side, whether that was declared or inferred.
        public var inverseName: String? { _field.owner.inverse(of: _field)?.name }
        /// Whether it leads to one model at most.
        public var isToOneRelationship: Bool { !_field.isToMany }
        /// As given to `@Relationship`.
        public var minimumModelCount: Int? { _field.settings.minimumCount }
        /// As given to `@Relationship`.
        public var maximumModelCount: Int? { _field.settings.maximumCount }
    }
}
