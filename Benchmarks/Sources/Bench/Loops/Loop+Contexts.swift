import CoreData

extension Loop {
    /// Loops that edit, fetch and merge.
    static var contexts: [Loop] {
        [addAndCount, insertedObjects, findAndEdit, countThroughToOne, sectionObjects, evaluateIn, mergeIntoChildren]
    }

    /// The usual way to number new members.
    private static var addAndCount: Loop {
        Loop(name: "add-and-count") { steps, context, stopwatch in
            let parent = Parent(context: context)
            return stopwatch.time {
                (1...steps).allSatisfy { step in
                    Child(context: context).parent = parent
                    return (parent.value(forKey: "children") as? NSSet)?.count == step && parent.children.count == step
                }
            }
        }
    }

    private static var insertedObjects: Loop {
        Loop(name: "inserted-objects") { steps, context, stopwatch in
            stopwatch.time {
                (0..<steps).allSatisfy { step in
                    let volume = context.volume(step)
                    return context.insertedObjects.contains(volume)
                }
            }
        }
    }

    /// Each fetch goes through a to-one, and must consider the edits before it.
    private static var findAndEdit: Loop {
        Loop(name: "find-and-edit", steps: 2000) { steps, context, stopwatch in
            for number in 0..<steps {
                let shelf = Shelf(context: context)
                (shelf.number, context.volume(0).shelf) = (Int64(number), shelf)
            }
            try context.save()
            context.reset()
            return try stopwatch.time {
                try (0..<steps).allSatisfy { number in
                    let found = try context.fetch(volumes(NSPredicate(format: "shelf.number == %d", number)))
                    found.first?.number = 1
                    return found.count == 1
                }
            }
        }
    }

    /// The loop is the store's, over rows that share one relationship.
    private static var countThroughToOne: Loop {
        Loop(name: "count-through-to-one") { steps, context, stopwatch in
            _ = try context.savedShelf(volumes: steps)
            let request = volumes(NSPredicate(format: "shelf.volumes.@count > 1"))
            return try stopwatch.time { try context.count(for: request) } == steps
        }
    }

    /// What a table's data source calls for each row.
    private static var sectionObjects: Loop {
        Loop(name: "section-objects") { steps, context, stopwatch in
            _ = try context.savedShelf(volumes: steps)
            let request = volumes(nil)
            request.sortDescriptors = [NSSortDescriptor(key: "number", ascending: true)]
            let results = NSFetchedResultsController(
                fetchRequest: request, managedObjectContext: context, sectionNameKeyPath: nil, cacheName: nil)
            try results.performFetch()
            return stopwatch.time {
                (0..<steps).allSatisfy { (results.sections?[0].objects?[$0] as? Volume)?.number == Int64($0) }
            }
        }
    }

    /// The list is as long as the loop.
    private static var evaluateIn: Loop {
        Loop(name: "evaluate-in") { steps, context, stopwatch in
            let (all, predicate) = (
                (0..<steps).map(context.volume), NSPredicate(format: "number IN %@", Array(0..<steps))
            )
            return stopwatch.time { all.allSatisfy(predicate.evaluate(with:)) }
        }
    }

    /// A step is a child, into which each save of the parent is merged.
    private static var mergeIntoChildren: Loop {
        Loop(name: "merge-into-children", steps: 1000) { steps, context, stopwatch in
            let (parent, shelf) = (NSManagedObjectContext(.privateQueue), try context.savedShelf(volumes: 0).objectID)
            parent.persistentStoreCoordinator = context.persistentStoreCoordinator
            let children = (0..<steps).map { _ in
                let child = NSManagedObjectContext(.privateQueue)
                (child.parent, child.automaticallyMergesChangesFromParent, child.retainsRegisteredObjects) = (
                    parent, true, true
                )
                return child
            }
            func number(in context: NSManagedObjectContext) -> Int64? {
                context.performAndWait { (context.object(with: shelf) as? Shelf)?.number }
            }
            return try stopwatch.time {
                try (1...5).allSatisfy { (round: Int64) in
                    try parent.performAndWait {
                        (parent.object(with: shelf) as? Shelf)?.number = round
                        try parent.save()
                    }
                    return children.allSatisfy { number(in: $0) == round }
                }
            }
        }
    }

    private static func volumes(_ predicate: NSPredicate?) -> NSFetchRequest<Volume> {
        let request = NSFetchRequest<Volume>(entityName: "Volume")
        request.predicate = predicate
        return request
    }
}
