import CoreData

public final class Jar: PKItem {
    @NSManaged public var volume: Double
    @NSManaged public override var isOpen: Bool

    public override func summary(prefix: String) -> String { super.summary(prefix: prefix) + " in a jar" }
}

public class Tag: NSManagedObject {
    public convenience init(context: NSManagedObjectContext) {
        let entity = NSEntityDescription.entity(forEntityName: "Tag", in: context) ?? Self.entity()
        self.init(entity: entity, insertInto: context)
        word = "new"
    }
}

/// It has a designated initializer of its own, and is never fetched.
final class Draft: PKItem {
    let owner: String

    init(owner: String) {
        self.owner = owner
        super.init(entity: PKItem.entity(), insertInto: nil)
    }
}
