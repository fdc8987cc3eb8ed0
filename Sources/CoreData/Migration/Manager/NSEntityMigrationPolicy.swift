import Foundation

/// The name of `$manager` in a mapping's expressions: the `NSMigrationManager`.
public let NSMigrationManagerKey: String = "manager"
/// The name of `$source`: the object that is being migrated.
public let NSMigrationSourceObjectKey: String = "source"
/// The name of `$destination`: the object that is being filled.
public let NSMigrationDestinationObjectKey: String = "destination"
/// The name of `$entityMapping`: the `NSEntityMapping` that is running.
public let NSMigrationEntityMappingKey: String = "entityMapping"
/// The name of `$propertyMapping`: the `NSPropertyMapping` that has the expression.
public let NSMigrationPropertyMappingKey: String = "propertyMapping"
/// The name of `$entityPolicy`: the entity mapping's policy.
public let NSMigrationEntityPolicyKey: String = "entityPolicy"

/// Does the work of one entity mapping. Name a subclass in the mapping to change any step.
///
/// The methods are listed in the order in which they are called. An error from any of them ends the migration, and
/// is what `migrateStore` throws.
open class NSEntityMigrationPolicy: NSObject {
    public override init() {}

    /// Lets the initializer be called on a metatype, which would otherwise force subclasses to mark it `required`.
    public required convenience init(_policy: Void) { self.init() }

    /// Called before the mapping's source objects are fetched.
    open func begin(_ mapping: NSEntityMapping, with manager: NSMigrationManager) throws {}

    /// Makes an object of the destination entity, fills it by the attribute mappings, and associates it with the source.
    ///
    /// An override that does not call `super` has to associate the objects that it makes.
    open func createDestinationInstances(
        forSource sInstance: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try manager.job(for: mapping).createInstance(from: sInstance)
    }

    /// Called after the mapping's last source object. Later mappings have made no objects yet.
    open func endInstanceCreation(forMapping mapping: NSEntityMapping, manager: NSMigrationManager) throws {}

    /// Links an associated object by the relationship mappings. The objects of all mappings exist by now.
    open func createRelationships(
        forDestination dInstance: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try manager.job(for: mapping).createRelationships(of: dInstance)
    }

    /// Called after the mapping's last object is linked. Later mappings have made no links yet.
    open func endRelationshipCreation(forMapping mapping: NSEntityMapping, manager: NSMigrationManager) throws {}

    /// Called once all objects are linked, before the model's own validation.
    open func performCustomValidation(forMapping mapping: NSEntityMapping, manager: NSMigrationManager) throws {}

    /// The last call for the mapping. Changes made here are still saved and validated.
    open func end(_ mapping: NSEntityMapping, manager: NSMigrationManager) throws {}
}
