import CoreData

@objc(Photo)
final class Photo: NSManagedObject {
    @NSManaged var identifier: String
    @NSManaged var title: String
    @NSManaged var date: Date
    @NSManaged var photographer: Photographer?

    static func newestFirst() -> NSFetchRequest<Photo> {
        let request = NSFetchRequest<Photo>(entityName: "Photo")
        request.sortDescriptors = [NSSortDescriptor(keyPath: \Photo.date, ascending: false)]
        request.fetchBatchSize = 50
        return request
    }

    override func awakeFromInsert() {
        super.awakeFromInsert()
        date = .now
    }
}
