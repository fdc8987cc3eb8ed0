import CoreData

@objc(ToDo)
final class ToDo: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var createdAt: Date
    @NSManaged var isDone: Bool

    static func sortedByCreation() -> NSFetchRequest<ToDo> {
        let request = NSFetchRequest<ToDo>(entityName: "ToDo")
        request.sortDescriptors = [NSSortDescriptor(keyPath: \ToDo.createdAt, ascending: true)]
        return request
    }

    override func awakeFromInsert() {
        super.awakeFromInsert()
        createdAt = .now
    }
}
