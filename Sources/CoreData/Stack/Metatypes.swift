import Foundation
import OpenCoreDataFoundation

// These let generic code and class methods call an initializer on a metatype.

extension NSPersistentStoreCoordinator: ClassCluster {}

extension NSPersistentContainer: ClassCluster {}

extension NSObjectProtocol where Self: NSPersistentStoreCoordinator {
    /// Calls the class's own initializer.
    @_disfavoredOverload
    public init(managedObjectModel model: NSManagedObjectModel) {
        self.init(type(of: self), arguments: [model]) { NSPersistentStoreCoordinator(managedObjectModel: model) }
    }
}

extension NSObjectProtocol where Self: NSPersistentContainer {
    /// Calls the class's own initializer.
    @_disfavoredOverload
    public init(name: String, managedObjectModel model: NSManagedObjectModel) {
        let isForCloudKit = type(of: self) is NSPersistentCloudKitContainer.Type
        self.init(type(of: self), arguments: [name, model]) {
            isForCloudKit
                ? NSPersistentCloudKitContainer(name: name, managedObjectModel: model)
                : NSPersistentContainer(name: name, managedObjectModel: model)
        }
    }

    /// Uses the model of this name among the program's resources.
    @_disfavoredOverload
    public init(name: String) {
        let (model, error) = type(of: self).model(named: name)
        self.init(name: name, managedObjectModel: model)
        modelError = error
    }

    /// The same as `defaultDirectoryURL()`.
    @_disfavoredOverload
    public static var defaultDirectoryURL: URL { (self as NSPersistentContainer.Type).defaultDirectoryURL() }
}
