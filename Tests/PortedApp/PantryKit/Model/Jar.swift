import CoreData

public final class Jar: PKItem {
    @NSManaged public var volume: Double
    @NSManaged public override var isOpen: Bool

    public override func summary(prefix: String) -> String { super.summary(prefix: prefix) + " in a jar" }
}

public class Tag: NSManagedObject {}
