import CoreData

/// What the stores in `Tests/Stores/Trips` hold, and how they were written. Neither the files nor these values ever change.
///
/// The model has all that format 2 keeps in another way than format 1: elements whose names clash with each other, with
/// attributes and with a to-one, a history of inherited properties, and a decimal.
enum Trips {
    /// Format 1 kept 15 digits of it in SQLite.
    static let price: String = "1234.567890123456789012345"

    /// Without the price.
    static let objects: [String] = [
        "Alps: agent.guide=true agent.name=Ann guide=Gus route.from.town=Ely route.to.town=Bern zone=south",
        "Fjords: agent.name=Bo cabin=12 captain=Hal guide=Gus route.from.town=Hull route.to.town=Oslo town=Bergen zone=north",
        "Gus: trips=Fjords,Alps", "Hal:",
    ]

    /// The changes after the first save.
    static let history: [String] = [
        "update Cruise zone", "update Cruise cabin captain", "update Cruise route", "update Trip agent zone",
        "delete Trip agent=[\"name\": \"Cy\"]",
    ]

    static func write(in context: NSManagedObjectContext) throws {
        func add(_ entity: String, _ values: [String: Any]) -> NSManagedObject {
            let object = NSEntityDescription.insertNewObject(forEntityName: entity, into: context)
            object.setValuesForKeys(values)
            return object
        }
        func route(_ from: String, _ to: String) -> [String: Any] { ["from": ["town": from], "to": ["town": to]] }
        let alps = add(
            "Trip", ["name": "Alps", "agent": ["name": "Al", "guide": true], "route": route("Ely", "Bern")])
        alps.setValue(NSDecimalNumber(string: price), forKey: "price")
        let fjords = add(
            "Cruise", ["name": "Fjords", "agent": ["name": "Bo"], "route": route("Hull", "Kiel"), "town": "Bergen"])
        let gone = add("Trip", ["name": "Gone", "agent": ["name": "Cy"]])
        let hal = add("Guide", ["name": "Hal"])
        _ = add("Guide", ["name": "Gus", "trips": NSOrderedSet(array: [fjords, alps])])
        try context.save()
        let edits: [(NSManagedObject, [String: Any])] = [
            (fjords, ["zone": "north"]), (fjords, ["cabin": 12, "captain": hal]), (fjords, ["route.to.town": "Oslo"]),
            (alps, ["agent.name": "Ann", "zone": "south"]),
        ]
        for (object, values) in edits {
            for (keyPath, value) in values { object.setValue(value, forKeyPath: keyPath) }
            try context.save()
        }
        context.delete(gone)
        try context.save()
    }
}
