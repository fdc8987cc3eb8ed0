/// One version of an app's models.
public protocol VersionedSchema: SendableMetatype {
    /// The models of this version, which are usually nested in the conforming type.
    static var models: [any PersistentModel.Type] { get }
    /// A plan takes its versions in this order.
    static var versionIdentifier: Schema.Version { get }
}

/// The versions that a store may have, and how it gets from each to the next.
public protocol SchemaMigrationPlan: SendableMetatype {
    /// If there are stages, a store of any other version does not open.
    static var schemas: [any VersionedSchema.Type] { get }
    /// The step from a version at which none starts is inferred.
    static var stages: [MigrationStage] { get }
}

/// One step of a plan. All steps of a migration happen, or none.
public enum MigrationStage: Sendable {
    /// The step is inferred from the two versions.
    case lightweight(fromVersion: any VersionedSchema.Type, toVersion: any VersionedSchema.Type)
    /// The same, with code that sees the old models before it, and code that sees the new ones after it. What either
    /// leaves unsaved is saved.
    case custom(
        fromVersion: any VersionedSchema.Type, toVersion: any VersionedSchema.Type,
        willMigrate: (@Sendable (_ context: ModelContext) throws -> Void)?,
        didMigrate: (@Sendable (_ context: ModelContext) throws -> Void)?)
}
