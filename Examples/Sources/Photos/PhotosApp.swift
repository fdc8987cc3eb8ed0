import AppStack
import CoreData
import CoreDataTerminal

@main @MainActor
enum PhotosApp {
    static func main() async {
        Usage("Photos", summary: "Imports photographers and their photos from JSON, and searches them.").parse()
        let url = NSPersistentContainer.defaultDirectoryURL().appendingPathComponent("Library.photos")
        let library = PhotoLibrary(fileURL: url)
        do {
            try await library.openOrCreate()
        } catch {
            Application.shared.fail(with: AppError(cannotOpen: url, because: error))
        }
        Application.shared.willTerminate = library.saveAndClose
        await Application.shared.run(PhotographersViewController(library: library))
    }
}
