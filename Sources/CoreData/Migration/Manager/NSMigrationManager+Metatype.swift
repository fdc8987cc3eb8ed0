import Foundation
import OpenCoreDataFoundation

// This lets generic code and class methods call the initializer on a metatype.

extension NSMigrationManager: ClassCluster {}

extension NSObjectProtocol where Self: NSMigrationManager {
    /// Calls the class's own initializer.
    @_disfavoredOverload
    public init(sourceModel: NSManagedObjectModel, destinationModel: NSManagedObjectModel) {
        self.init(type(of: self), arguments: [sourceModel, destinationModel]) {
            NSMigrationManager(sourceModel: sourceModel, destinationModel: destinationModel)
        }
    }
}
