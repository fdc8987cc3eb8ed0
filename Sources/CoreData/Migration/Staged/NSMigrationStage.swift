import Foundation

/// A part of a staged migration. Use one of its two subclasses.
open class NSMigrationStage: NSObject {
    /// Describes the stage for the app's own logs.
    open var label: String! {
        get { ownLabel }
        set { ownLabel = newValue ?? "" }
    }

    private var ownLabel: String = ""
}

/// Versions that a store passes through with no code of the app's.
open class NSLightweightMigrationStage: NSMigrationStage {
    /// Oldest first. The versions are looked for in the coordinator's model file and in the program's resources.
    public let versionChecksums: [String]

    public init(_ checksums: [String]) { versionChecksums = checksums }
}

/// One step between two versions, with code that prepares the objects for it or completes them after it.
///
/// A handler works through the manager's `container`, and must save before it returns. If it throws, the whole
/// migration is taken back.
open class NSCustomMigrationStage: NSMigrationStage {
    public let currentModel: NSManagedObjectModelReference
    public let nextModel: NSManagedObjectModelReference

    /// Runs on the store at `currentModel`.
    public var willMigrateHandler:
        ((_ migrationManager: NSStagedMigrationManager, _ migrationStage: NSCustomMigrationStage) throws -> Void)?
    /// Runs on the store at `nextModel`.
    public var didMigrateHandler:
        ((_ migrationManager: NSStagedMigrationManager, _ migrationStage: NSCustomMigrationStage) throws -> Void)?

    public init(migratingFrom currentModel: NSManagedObjectModelReference, to nextModel: NSManagedObjectModelReference)
    {
        self.currentModel = currentModel
        self.nextModel = nextModel
    }
}
