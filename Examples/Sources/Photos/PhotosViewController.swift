import CoreData
import CoreDataTerminal

final class PhotosViewController: SearchViewController<Photo> {
    private let photographer: Photographer

    init(photographer: Photographer, context: NSManagedObjectContext) {
        self.photographer = photographer
        super.init(
            title: photographer.name, request: Photo.newestFirst(), context: context, searchKey: #keyPath(Photo.title))
        tableView.placeholder = "No photos"
    }

    override var scope: NSPredicate { NSPredicate(format: "photographer == %@", photographer) }

    override func cell(for photo: Photo) -> TableViewCell {
        TableViewCell(text: photo.title, detail: photo.date.formatted(date: .abbreviated, time: .omitted))
    }
}
