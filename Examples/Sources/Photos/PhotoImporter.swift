import CoreData

/// Imports a file in a background child of the document's context.
struct PhotoImporter {
    private static let batchSize: Int = 500

    private let context: NSManagedObjectContext = NSManagedObjectContext(.privateQueue)

    init(into parent: NSManagedObjectContext) { context.parent = parent }

    /// Adds the photos that are new and updates the others. It saves once, at the end, so a failure changes nothing.
    ///
    /// - Returns: The number of photos in the file.
    func run(_ url: URL, progress: @MainActor (_ done: Int, _ total: Int) -> Void) async throws -> Int {
        let records = try await context.perform { try PhotoRecord.read(from: url) }
        for start in stride(from: 0, to: records.count, by: Self.batchSize) {
            await progress(start, records.count)
            try await context.perform { try merge(records[start...].prefix(Self.batchSize)) }
        }
        await progress(records.count, records.count)
        try await context.perform { try context.save() }
        return records.count
    }

    private func merge(_ records: ArraySlice<PhotoRecord>) throws {
        let photos = try findOrCreate(Photo.newestFirst(), by: #keyPath(Photo.identifier), records.map(\.id))
        let photographers = try findOrCreate(
            Photographer.sortedByName(), by: #keyPath(Photographer.name), records.map(\.photographer))
        for (record, (photo, photographer)) in zip(records, zip(photos, photographers)) {
            photo.title = record.title
            photo.date = record.date ?? photo.date
            photo.photographer = photographer
        }
    }

    /// An object for each value, with one fetch for all of them.
    private func findOrCreate<Object: NSManagedObject>(
        _ request: NSFetchRequest<Object>, by key: String, _ values: [String]
    ) throws -> [Object] {
        request.predicate = NSPredicate(format: "%K IN %@", key, values)
        var known = Dictionary(try context.fetch(request).map { ($0.value(forKey: key) as? String, $0) }) { $1 }
        return values.map { value in
            if let object = known[value] { return object }
            let object = Object(context: context)
            object.setValue(value, forKey: key)
            known[value] = object
            return object
        }
    }
}
