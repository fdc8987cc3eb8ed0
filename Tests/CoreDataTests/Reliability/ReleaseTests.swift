import CoreData
import OpenCoreDataTestSupport
import Testing

/// Letting go of a stack is enough to free it and to close its files.
@Suite(.endsEventually) struct ReleaseTests {
    private struct Watched {
        weak var object: AnyObject?
        let name: String
    }

    @Test(arguments: JournalMode.allCases) func aReleasedStackIsFreedAndClosesItsFiles(journal: JournalMode)
        async throws
    {
        let copy = try TemporaryDirectory(copying: Format1.folder)
        let watched = try useStack(in: copy, journal: journal)
        // Queues let go of their last blocks, and a watcher of its descriptor, on threads of their own.
        func remains() throws -> [String] {
            try watched.filter { $0.object != nil }.map(\.name) + openFiles(in: copy.url)
        }
        for _ in 0..<3000 {
            if try remains().isEmpty { break }
            try await Task.sleep(for: .milliseconds(10))
        }
        #expect(try remains() == [])
        #expect(!FileManager.default.fileExists(atPath: copy.file("Store.sqlite-wal").path))
    }

    /// Leaves cycles of objects, unsaved changes, an undo stack, a child, a results controller and a pinned generation.
    private func useStack(in directory: TemporaryDirectory, journal: JournalMode) throws -> [Watched] {
        let container = NSPersistentContainer(name: "Store", managedObjectModel: try Format1.model())
        let description = NSPersistentStoreDescription(url: directory.file("Store.sqlite"))
        description.setValue(journal.rawValue as NSString, forPragmaNamed: "journal_mode")
        description.setOption(true as NSNumber, forKey: NSPersistentHistoryTrackingKey)
        description.setOption(true as NSNumber, forKey: NSPersistentStoreRemoteChangeNotificationPostOptionKey)
        container.persistentStoreDescriptions = [description]
        container.loadPersistentStores { _, error in #expect(error == nil) }
        let (context, reader) = (container.newBackgroundContext(), container.newBackgroundContext())
        let child = context.makeChild()
        var parts: [AnyObject] = [
            container, container.viewContext, container.managedObjectModel, container.persistentStoreCoordinator,
            context, reader, child,
        ]
        parts += container.persistentStoreCoordinator.persistentStores as [AnyObject]
        parts += container.managedObjectModel.entities as [AnyObject]
        try reader.performAndWait {
            reader.automaticallyMergesChangesFromParent = true
            if journal == .wal { try reader.setQueryGenerationFrom(.current) }
            let request = NSFetchRequest<NSManagedObject>(entityName: "Work")
            request.sortDescriptors = [NSSortDescriptor(key: "name", ascending: true)]
            let results = NSFetchedResultsController(
                fetchRequest: request, managedObjectContext: reader, sectionNameKeyPath: nil, cacheName: nil)
            try results.performFetch()
            parts += [results] + (results.fetchedObjects ?? []) as [AnyObject]
        }
        for level in [context, child] {
            try level.performAndWait {
                level.undoManager = UndoManager()
                let objects = try ["Sample", "Person", "Card", "Work", "Tag"].flatMap { try level.all($0) }
                for object in objects {
                    for key in object.entity.propertiesByName.keys { _ = object[key] }
                    for key in object.entity.relationshipsByName.keys { _ = object.labels(key) }
                }
                let film = level.add("Film", "Saved", ["author": try level.one("Person", "Bo")])
                try level.save()
                let tag = level.add("Tag", "Unsaved", ["works": Set([film])])
                parts += objects + [film, tag] as [AnyObject]
            }
        }
        let open = try openFiles(in: directory.url)
        #expect(open.contains { $0.hasSuffix("/Store.sqlite") } && open.contains("a watch on the folder"))
        return parts.map { Watched(object: $0, name: "\(type(of: $0))") }
    }

    private func openFiles(in folder: URL) throws -> [String] {
        let manager = FileManager.default
        let inode = try #require(try manager.attributesOfItem(atPath: folder.path)[.systemFileNumber] as? NSNumber)
        return try manager.contentsOfDirectory(atPath: "/proc/self/fd").compactMap { descriptor in
            // Other tests close descriptors meanwhile.
            guard let target = try? manager.destinationOfSymbolicLink(atPath: "/proc/self/fd/\(descriptor)") else {
                return nil
            }
            if target.hasPrefix(folder.resolvingSymlinksInPath().path) { return target }
            guard target.contains("inotify"),
                let details = try? FileHandle(forReadingAtPath: "/proc/self/fdinfo/\(descriptor)")?.read(
                    upToCount: 4096)
            else { return nil }
            let watch = " ino:\(String(inode.uint64Value, radix: 16)) "
            return String(decoding: details, as: UTF8.self).contains(watch) ? "a watch on the folder" : nil
        }
    }
}
