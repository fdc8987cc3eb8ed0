import CoreData

/// The policies that the corpus's mapping models name, written from what their two models need.
enum CorpusPolicies {
    static let register: Void = {
        _ObjectiveC.register(MakerPolicy.self, name: "V2to3MakerPolicy")
        _ObjectiveC.register(EarlierMakerPolicy.self, name: "V2to3MakerPolicyPolicy")
        _ObjectiveC.register(CountryPolicy.self, name: "Country5ToCountry6Policy")
        _ObjectiveC.register(BookPolicy.self, name: "MHWBookToBookPolicy")
        _ObjectiveC.register(ColorPolicy.self, name: "Post2ToPost3MigrationPolicy")
    }()
}

/// Adds to each object once the mapping has linked it.
private class CompletingPolicy: NSEntityMigrationPolicy {
    private var shared: [Constant: NSManagedObject] = [:]

    func complete(_ object: NSManagedObject, from source: NSManagedObject, manager: NSMigrationManager) throws {}

    override func createRelationships(
        forDestination object: NSManagedObject, in mapping: NSEntityMapping, manager: NSMigrationManager
    ) throws {
        try super.createRelationships(forDestination: object, in: mapping, manager: manager)
        for source in manager.sourceInstances(forEntityMappingName: mapping.name, destinationInstances: [object]) {
            try complete(object, from: source, manager: manager)
        }
    }

    /// The one object with this value, which the policy of another entity may have made.
    func unique(_ entity: String, _ key: String, _ value: Any?, manager: NSMigrationManager) throws -> NSManagedObject?
    {
        guard let value else { return nil }
        let context = manager.destinationContext
        let object =
            try shared[Constant(value)] ?? context.all(entity, where: "%K == %@", key, value, by: key).first
            ?? NSEntityDescription.insertNewObject(forEntityName: entity, into: context)
        (object[key], shared[Constant(value)]) = (value, object)
        return object
    }
}

private class MakerPolicy: CompletingPolicy {
    override func complete(_ car: NSManagedObject, from source: NSManagedObject, manager: NSMigrationManager) throws {
        car["createdBy"] = try unique("Maker", "name", source["maker"], manager: manager)
    }
}

private final class EarlierMakerPolicy: MakerPolicy {}

private final class CountryPolicy: CompletingPolicy {
    override func complete(_ country: NSManagedObject, from source: NSManagedObject, manager: NSMigrationManager) throws
    {
        country["continent"] = try unique("Continent", "numericISO3166Code", source["isoContinent"], manager: manager)
    }
}

/// Two mappings name it. The first makes authors, and the second a file for each user, whom an earlier pass has made.
private final class BookPolicy: CompletingPolicy {
    override func complete(_ book: NSManagedObject, from source: NSManagedObject, manager: NSMigrationManager) throws {
        guard source.entity.attributesByName["authorName"] == nil else {
            let author = try unique("Author", "name", source["authorName"], manager: manager)
            return book.mutableSetValue(forKey: "authors").addObjects(from: [author].compactMap(\.self))
        }
        for case let user as NSManagedObject in source["users"] as? NSSet ?? NSSet() {
            let file = NSEntityDescription.insertNewObject(forEntityName: "File", into: manager.destinationContext)
            (file["book"], file["fileURL"]) = (book, source["fileURL"])
            file["user"] = try unique("User", "userId", user["userId"], manager: manager)
        }
    }
}

private final class ColorPolicy: CompletingPolicy {
    override func complete(_ post: NSManagedObject, from source: NSManagedObject, manager: NSMigrationManager) {
        let color = NSEntityDescription.insertNewObject(forEntityName: "Color", into: manager.destinationContext)
        (color["hex"], color["colorID"], color["post"]) = (source["hexColor"], source["postID"], post)
    }
}
