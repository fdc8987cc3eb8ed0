import AppStack
import CoreData
import CoreDataTerminal

final class PhotographersViewController: SearchViewController<Photographer> {
    private let library: PhotoLibrary
    private var showsOnlyRecent: Bool = false
    private var isImporting: Bool = false

    init(library: PhotoLibrary) {
        self.library = library
        super.init(
            title: "Photographers", request: Photographer.sortedByName(), context: library.managedObjectContext,
            searchKey: #keyPath(Photographer.name))
        tableView.placeholder = "No photographers"
    }

    override var scope: NSPredicate {
        guard showsOnlyRecent else { return super.scope }
        return NSPredicate(format: "ANY photos.date > %@", Date.now - 24 * 60 * 60 as NSDate)
    }

    override var questionBeforeLeaving: String? { isImporting ? "An import is running. Quit without waiting?" : nil }

    override func cell(for photographer: Photographer) -> TableViewCell {
        let count = photographer.photoCount
        return TableViewCell(
            text: photographer.name, detail: count == 1 ? "1 photo" : "\(count) photos", accessory: .disclosureIndicator
        )
    }

    override var keyCommands: [KeyCommand] {
        let recent = KeyCommand("r", showsOnlyRecent ? "All" : "Last 24 hours") {
            self.showsOnlyRecent.toggle()
            try self.refetch()
        }
        let add = KeyCommand("i", "Import") { self.prompt("JSON file, or Enter for a sample", completion: self.import) }
        let open = rows.selectedObject.map { photographer in
            KeyCommand(.enter, "Photos") {
                let photos = PhotosViewController(photographer: photographer, context: self.context)
                self.navigationController?.pushViewController(photos)
            }
        }
        return [isImporting ? nil : add, open, recent].compactMap { $0 } + super.keyCommands
    }

    private func `import`(_ path: String) throws {
        let sample = Bundle.module.url(forResource: "Sample", withExtension: "json")
        guard let url = path.isEmpty ? sample : URL(fileURLWithPath: NSString(string: path).expandingTildeInPath) else {
            throw AppError("The sample is missing from the app's resources.")
        }
        (isImporting, status) = (true, "Reading…")
        Task {
            defer { (isImporting, status) = (false, "") }
            do {
                let count = try await PhotoImporter(into: context).run(url) { status = "Importing: \($0) of \($1)" }
                await save(thenSay: "Imported \(count) from \(url.lastPathComponent).")
            } catch {
                show(message: "Nothing was imported. \(error.localizedDescription)")
            }
        }
    }

    /// After a failure the document keeps the changes, and tries again by itself.
    private func save(thenSay message: String) async {
        status = "Saving…"
        do {
            try await library.saveNow()
            show(message: message)
        } catch {
            show(message: "Not saved yet. \(error.localizedDescription)")
        }
    }
}
