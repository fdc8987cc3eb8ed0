extension Schema {
    /// What a schema knows of one model.
    public struct Entity: Hashable, Sendable {
        let layout: _ModelLayout
        private let schema: Schema

        init(_ layout: _ModelLayout, in schema: Schema) { (self.layout, self.schema) = (layout, schema) }

        /// The name of the class, without enclosing types.
        public var name: String { layout.name }

        /// That of the superclass, if that is a model.
        public var superentity: Entity? { layout.parent.map { Entity($0, in: schema) } }

        /// The name of `superentity`.
        public var superentityName: String? { layout.parent?.name }

        /// Those of the direct subclasses.
        public var subentities: Set<Entity> { Set(schema.entities.filter { $0.layout.parent === layout }) }

        /// The attributes and relationships, with the inherited ones first.
        public var properties: [any SchemaProperty] { layout.properties }

        /// The properties that are not `.ephemeral`.
        public var storedProperties: [any SchemaProperty] { properties.filter { !$0.isTransient } }

        /// `storedProperties` by name.
        public var storedPropertiesByName: [String: any SchemaProperty] {
            Dictionary(storedProperties.map { ($0.name, $0) }) { $1 }
        }

        /// The properties that hold values.
        public var attributes: Set<Attribute> { Set(properties.compactMap { $0 as? Attribute }) }

        /// `attributes` by name.
        public var attributesByName: [String: Attribute] { Dictionary(attributes.map { ($0.name, $0) }) { $1 } }

        /// The properties that lead to other models.
        public var relationships: Set<Relationship> { Set(properties.compactMap { $0 as? Relationship }) }

        /// `relationships` by name.
        public var relationshipsByName: [String: Relationship] {
            Dictionary(relationships.map { ($0.name, $0) }) { $1 }
        }

        /// The lists of properties whose values are unique together.
        public var uniquenessConstraints: [[String]] { (try? layout.uniquenessConstraints()) ?? [] }

        /// For each index, its kind and then its properties.
        public var indices: [[String]] {
            layout.indexes.map { [$0.isRTree ? "rtree" : "binary"] + ((try? layout.keys(of: $0.keyPaths)) ?? []) }
        }

        /// Whether both are of one class.
        public static func == (lhs: Entity, rhs: Entity) -> Bool { lhs.layout === rhs.layout }

        /// Agrees with `==`.
        public func hash(into hasher: inout Hasher) { hasher.combine(name) }
    }
}
