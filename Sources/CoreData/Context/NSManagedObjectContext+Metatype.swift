import Foundation
import OpenCoreDataFoundation

extension NSManagedObjectContext: ClassCluster {}

extension NSObjectProtocol where Self: NSManagedObjectContext {
    /// Lets generic code call the initializer on a metatype, as Objective-C's classes allow. Marking it `required` would
    /// break subclasses instead.
    @_disfavoredOverload
    public init(concurrencyType: NSManagedObjectContextConcurrencyType) {
        guard let context = NSManagedObjectContext(concurrencyType: concurrencyType) as? Self else {
            fatalError(
                "\(Self.self) cannot be made through a metatype. Name the class, or give it a required initializer.")
        }
        self.init(becoming: context)
    }
}
