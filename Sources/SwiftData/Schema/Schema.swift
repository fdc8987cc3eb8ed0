/// The models that a container stores, with those that their relationships lead to and their superclasses.
public final class Schema: Hashable, Sendable {
    /// A label for one version of a schema. A store is matched by its models' shape, and not by this.
    public struct Version: Hashable, Comparable, Codable, CustomStringConvertible, Sendable {
        /// The first number.
        public let major: Int
        /// The second number.
        public let minor: Int
        /// The third number.
        public let patch: Int

        /// Makes a version such as 1.0.0.
        public init(_ major: Int, _ minor: Int, _ patch: Int) {
            (self.major, self.minor, self.patch) = (major, minor, patch)
        }

        /// The three numbers, with dots between.
        public var description: String { "\(major).\(minor).\(patch)" }

        /// Compares number by number.
        public static func < (lhs: Version, rhs: Version) -> Bool {
            (lhs.major, lhs.minor, lhs.patch) < (rhs.major, rhs.minor, rhs.patch)
        }
    }

    /// The kinds of index that `#Index` takes.
    public enum Index<T: PersistentModel> {
        /// A list of properties, with the kind of its index. Both are built as ordinary indexes.
        public enum Types<P: PersistentModel> {
            case binary([PartialKeyPath<P>])
            case rtree([PartialKeyPath<P>])
        }
    }

    /// 1.0.0 unless another was given.
    public let version: Version
    /// By name.
    let layouts: [_ModelLayout]

    /// A schema of these models. A container reports what is wrong with it.
    public init(_ types: [any PersistentModel.Type], version: Version = Version(1, 0, 0)) {
        var (found, waiting): ([_ModelLayout], [_ModelLayout]) = ([], types.map { $0._modelLayout })
        while let layout = waiting.popLast() {
            guard !found.contains(where: { $0 === layout }) else { continue }
            found.append(layout)
            waiting += layout.lineage.dropFirst() + layout.ownFields.compactMap(\.destination)
        }
        (layouts, self.version) = (found.sorted { $0.name < $1.name }, version)
    }

    /// A schema of these models.
    public convenience init(_ types: any PersistentModel.Type..., version: Version = Version(1, 0, 0)) {
        self.init(types, version: version)
    }

    /// The schema of one version of an app's models.
    public convenience init(versionedSchema: any VersionedSchema.Type) {
        self.init(versionedSchema.models, version: versionedSchema.versionIdentifier)
    }

    /// One for each model, by name.
    public var entities: [Entity] { layouts.map { Entity($0, in: self) } }

    /// `entities` by name.
    public var entitiesByName: [String: Entity] { Dictionary(entities.map { ($0.name, $0) }) { $1 } }

    /// Nil if the model is not in this schema.
    public func entity<T: PersistentModel>(for type: T.Type) -> Entity? {
        entities.first { $0.layout === type._modelLayout }
    }

    /// The name of the class, without enclosing types.
    public static func entityName<T: PersistentModel>(for type: T.Type) -> String { type._modelLayout.name }

    /// Whether both have the same classes and the same version.
    public static func == (lhs: Schema, rhs: Schema) -> Bool {
        lhs.version == rhs.version && lhs.layouts.elementsEqual(rhs.layouts, by: ===)
    }

    /// Agrees with `==`.
    public func hash(into hasher: inout Hasher) { hasher.combine(layouts.map(\.name)) }
}
