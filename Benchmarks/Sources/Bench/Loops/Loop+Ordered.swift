import CoreData

extension Loop {
    /// Loops over an ordered to-many relationship.
    static var ordered: [Loop] {
        [
            insertFirst, removeLast, indexOf, deleteMembers, appendAndSave,
            undoEdits("ordered-undo", in: .sqlite), undoEdits("ordered-undo-memory", in: .inMemory),
        ]
    }

    private static var insertFirst: Loop {
        Loop(name: "ordered-insert-first") { steps, context, stopwatch in
            let shelf = try context.savedShelf(volumes: 0)
            try stopwatch.time {
                for step in 0..<steps { shelf.editableVolumes.insert(context.volume(step), at: 0) }
                try context.save()
            }
            return (shelf.volumes.firstObject as? Volume)?.number == Int64(steps - 1)
        }
    }

    private static var removeLast: Loop {
        Loop(name: "ordered-remove-last") { steps, context, stopwatch in
            let shelf = try context.savedShelf(volumes: steps)
            try stopwatch.time {
                for index in (0..<steps).reversed() { shelf.editableVolumes.removeObject(at: index) }
                try context.save()
            }
            return shelf.volumes.count == 0
        }
    }

    private static var indexOf: Loop {
        Loop(name: "ordered-index-of") { steps, context, stopwatch in
            let shelf = try context.savedShelf(volumes: steps)
            let volumes = try context.fetch(NSFetchRequest<Volume>(entityName: "Volume"))
            return stopwatch.time { volumes.allSatisfy { shelf.volumes.index(of: $0) == Int($0.number) } }
        }
    }

    /// The app holds the mutable proxy, which must follow each deletion.
    private static var deleteMembers: Loop {
        Loop(name: "ordered-delete") { steps, context, stopwatch in
            let proxy = try context.savedShelf(volumes: steps).editableVolumes
            try stopwatch.time {
                for case let volume as Volume in proxy.array.reversed() { context.delete(volume) }
                try context.save()
            }
            return proxy.count == 0
        }
    }

    private static var appendAndSave: Loop {
        Loop(name: "ordered-append-save", steps: 1000) { steps, context, stopwatch in
            let shelf = try context.savedShelf(volumes: 0)
            try stopwatch.time {
                for step in 0..<steps {
                    context.volume(step).shelf = shelf
                    try context.save()
                }
            }
            return shelf.volumes.count == steps
        }
    }

    /// Each edit is an undo step of its own.
    private static func undoEdits(_ name: String, in storeType: NSPersistentStore.StoreType) -> Loop {
        Loop(name: name, steps: 2000, storeType: storeType) { steps, context, stopwatch in
            let (shelf, undoManager) = (try context.savedShelf(volumes: steps), UndoManager())
            undoManager.groupsByEvent = false
            context.undoManager = undoManager
            stopwatch.time {
                for step in 0..<steps {
                    undoManager.beginUndoGrouping()
                    shelf.editableVolumes.insert(context.volume(-1), at: step)
                    context.processPendingChanges()
                    undoManager.endUndoGrouping()
                }
                for _ in 0..<steps { context.undo() }
            }
            return shelf.volumes.array.map { ($0 as? Volume)?.number } == Array(0..<Int64(steps))
        }
    }
}

extension NSManagedObjectContext {
    func volume(_ number: Int) -> Volume {
        let volume = Volume(context: self)
        volume.number = Int64(number)
        return volume
    }

    /// Its volumes are numbered from zero, in order.
    func savedShelf(volumes count: Int) throws -> Shelf {
        let shelf = Shelf(context: self)
        for number in 0..<count { volume(number).shelf = shelf }
        try save()
        return shelf
    }
}
