import CoreData.NSManagedObject
import Foundation

extension PKItem {
    @nonobjc public class func fetchRequest() -> NSFetchRequest<PKItem> {
        NSFetchRequest<PKItem>(entityName: "Item")
    }

    @NSManaged public var name: String
    @NSManaged public internal(set) var added: Date!
    @objc(note) @NSManaged public var remark: String?
    @NSManaged
    public var count: Int16
    @NSManaged public dynamic var state: Freshness  // A comment after it.
    @NSManaged public var isOpen: Bool
    @NSManaged public var shelf: Shelf?
    @NSManaged public var tags: Set<Tag>
}

// MARK: Generated accessors for tags
extension PKItem {
    @objc(addTagsObject:)
    @NSManaged public func addToTags(_ value: Tag)

    @objc(removeTags:)
    @NSManaged public func removeFromTags(_ values: NSSet)

    @NSManaged public func addTags(_: Set<Tag>)
    @NSManaged public func removeTagsObject(_ tag: Tag)
}
