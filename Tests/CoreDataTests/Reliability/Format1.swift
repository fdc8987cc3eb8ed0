import CoreData
import OpenCoreDataTestSupport
import Testing

/// What `Tests/Stores/Format1` holds, and how it was written. Neither the files nor these values ever change.
enum Format1 {
    struct Object {
        let entity: String
        let name: String
        /// An attribute that is left out is nil.
        var values: [String: Any] = [:]
        /// By name: in order, or else sorted. A relationship that is left out is empty.
        var links: [String: [String]] = [:]
    }

    static let folder: URL = Repository.file("Tests/Stores/Format1")

    /// Author and context, and then each change.
    static let history: [[String]] = [
        ["maker setup"] + (objects.map(\.entity) + ["Person"]).map { "insert \($0)" }.sorted(),
        ["editor setup", "delete Person name=Gone", "update Book size"],
    ]

    static var objects: [Object] {
        [
            Object(entity: "Sample", name: "nil"), Object(entity: "Sample", name: "high", values: high),
            Object(entity: "Sample", name: "low", values: low),
            Object(
                entity: "Person", name: "Ann", values: ["loud": "ANN", "workCount": 3],
                links: [
                    "card": ["Gold"], "works": ["Tide", "Atlas", "Reel"], "friends": ["Bo", "Cy"], "queue": ["Reel"],
                    "favourite": ["Tide"], "interests": ["Arts", "Sea"],
                ]),
            Object(
                entity: "Person", name: "Bo", values: ["loud": "BO", "workCount": 0],
                links: ["friends": ["Ann"], "queue": ["Reel", "Tide", "Atlas"], "favourite": ["Reel"]]),
            Object(entity: "Person", name: "Cy", values: ["loud": "CY", "workCount": 0], links: ["friends": ["Ann"]]),
            Object(entity: "Card", name: "Gold", links: ["holder": ["Ann"]]),
            Object(
                entity: "Book", name: "Atlas", values: ["size": 320],
                links: ["author": ["Ann"], "readers": ["Bo"], "tags": ["Arts", "Sea"]]),
            Object(
                entity: "Novel", name: "Tide", values: ["size": 212, "genre": "saga"],
                links: ["author": ["Ann"], "readers": ["Bo"], "tags": ["Sea"]]),
            Object(
                entity: "Film", name: "Reel", values: ["size": 1.5],
                links: ["author": ["Ann"], "readers": ["Ann", "Bo"]]),
            Object(entity: "Tag", name: "Arts", links: ["works": ["Atlas"], "children": ["Sea"]]),
            Object(entity: "Tag", name: "Sea", links: ["works": ["Atlas", "Tide"], "parent": ["Arts"]]),
        ]
    }

    private static var high: [String: Any] {
        let uuid = UUID(uuid: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 255))
        let (date, url) = (Date(timeIntervalSinceReferenceDate: 800_000_000.123456), URL(fileURLWithPath: "/a b/é"))
        let archived: [Any] = [
            "é", true, Int64.min, UInt64.max, 0.25, Decimal(-1234) / 100, date, uuid, url, Data([0, 1]), NSNull(),
            Set(["only"]), ["key": [1, 2]],
        ]
        return [
            "text": "Café\0 e\u{301} 枕 📚", "small": Int16.max, "medium": Int32.max, "large": Int64.max,
            "single": Float(0.1), "double": Double.greatestFiniteMagnitude, "decimal": Decimal(123_456_789) / 1000,
            "flag": true, "date": date, "uuid": uuid, "uri": url, "bytes": Data([2, 0, 255]),
            "scan": Data(repeating: 7, count: 128 << 10) + [8], "archive": archived,
            "place": ["town": "Ely", "point": ["x": 1.5]] as [String: Any],
        ]
    }

    private static var low: [String: Any] {
        [
            "text": "", "small": Int16.min, "medium": Int32.min, "large": Int64.min, "single": Float(-2),
            "double": -Double.infinity, "decimal": Decimal(Int64.min), "flag": false, "date": Date.distantPast,
            "bytes": Data(), "scan": Data([2, 1]), "archive": "$null", "place": ["town": "Wick"],
        ]
    }

    static func model() throws -> NSManagedObjectModel {
        try NSManagedObjectModel(validatingContentsOf: folder.appendingPathComponent("Model.xcdatamodel"))
    }

    static func write(to url: URL) throws {
        let peer = try Peer(url, model: model())
        let context = peer.context
        try context.performAndWait {
            context.name = "setup"
            context.transactionAuthor = "maker"
            peer.store.metadata["mine"] =
                ["count": 3, "on": true, "list": ["a"], "day": Date.distantPast] as [String: Any]
            var made: [String: NSManagedObject] = [:]
            for object in objects {
                let stored = object.values.filter { !["loud", "workCount"].contains($0.key) }
                made[object.name] = context.add(object.entity, object.name, stored)
            }
            for object in objects {
                let owner = try #require(made[object.name])
                for (key, names) in object.links {
                    let members = names.compactMap { made[$0] }
                    let relationship = try #require(owner.entity.relationshipsByName[key])
                    owner[key] =
                        relationship.isOrdered
                        ? NSOrderedSet(array: members) : relationship.isToMany ? NSSet(array: members) : members.first
                }
            }
            let gone = context.add("Person", "Gone")
            made["Atlas"]?["size"] = 1
            try context.save()
            context.transactionAuthor = "editor"
            made["Atlas"]?["size"] = 320
            context.delete(gone)
            try context.save()
        }
        try peer.close()
    }
}
