import CoreData

@objc(Parent)
final class Parent: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var children: Set<Child>
}

@objc(Child)
final class Child: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var value: Int64
    @NSManaged var parent: Parent?
}

@objc(Shelf)
final class Shelf: NSManagedObject {
    @NSManaged var number: Int64
    @NSManaged var volumes: NSOrderedSet

    var editableVolumes: NSMutableOrderedSet { mutableOrderedSetValue(forKey: "volumes") }
}

@objc(Volume)
final class Volume: NSManagedObject {
    @NSManaged var number: Int64
    @NSManaged var shelf: Shelf?
}
