import Foundation

/// This file uses predicates without importing CoreData.
public enum Queries {
    public static let untouched = "#keyPath(Item.name) @objc @NSManaged"  // #selector(nothing)

    public static func named(_ name: String) -> NSPredicate {
        NSPredicate(format: "%K == %@", #keyPath(Item.name), name)
    }

    public static func onShelf(_ title: String) -> NSPredicate {
        NSPredicate(format: "\(#keyPath(PKItem.shelf.title)) == %@", title)
    }

    public static func withToken(_ token: UUID) -> NSPredicate { NSPredicate(format: "token == %@", token as CVarArg) }

    public static let remarkKey = #keyPath(PKItem.remark)

    public static var byName: NSSortDescriptor {
        NSSortDescriptor(
            key: #keyPath(PKItem.name), ascending: true, selector: #selector(NSString.localizedStandardCompare))
    }

    public static func ascending<Root, Value>(_ keyPath: KeyPath<Root, Value>) -> NSSortDescriptor {
        NSSortDescriptor(keyPath: keyPath, ascending: true)
    }
}
