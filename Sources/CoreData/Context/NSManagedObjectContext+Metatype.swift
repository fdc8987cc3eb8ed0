import Foundation
import OpenCoreDataFoundation

// This lets generic code and class methods call the initializer on a metatype.

extension NSManagedObjectContext: ClassCluster {}

extension NSObjectProtocol where Self: NSManagedObjectContext {
    /// Calls the class's own initializer.
    @_disfavoredOverload
    public init(concurrencyType: NSManagedObjectContextConcurrencyType) {
        self.init(type(of: self), arguments: [concurrencyType]) {
            NSManagedObjectContext(concurrencyType: concurrencyType)
        }
    }
}
