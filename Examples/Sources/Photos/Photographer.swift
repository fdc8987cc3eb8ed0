import CoreData

@objc(Photographer)
final class Photographer: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var photos: Set<Photo>
    /// Stored, so that the list of photographers loads no photos.
    @NSManaged private(set) var photoCount: Int64

    static func sortedByName() -> NSFetchRequest<Photographer> {
        let request = NSFetchRequest<Photographer>(entityName: "Photographer")
        request.sortDescriptors = [
            NSSortDescriptor(
                key: #keyPath(Photographer.name), ascending: true,
                selector: #selector(NSString.localizedStandardCompare(_:)))
        ]
        return request
    }

    /// Adding, moving and deleting a photo all change its photographer, so this one place keeps the count right.
    override func willSave() {
        super.willSave()
        // Setting it again would call this method again.
        if !isDeleted, photoCount != photos.count { photoCount = Int64(photos.count) }
    }
}
