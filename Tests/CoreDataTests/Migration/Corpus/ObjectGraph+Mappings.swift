import CoreData

extension ObjectGraph {
    /// Adds what the corpus's mapping to a version does beyond carrying over names, as its expressions and policy say.
    mutating func applyMapping(to version: String, from old: ObjectGraph) {
        switch version {
        case "SampleModel3":
            let cars = old.keys("Car", "SportCar", "LuxuryCar")
            share("maker", of: cars, in: old, as: "Maker", "name", through: "createdBy")
            for car in cars {
                for owner in old.members("owner", of: car) { link(car, "previousOwners", owner) }
            }
        case "Moody 3":
            for mood in old.keys("Mood") {
                let continents = old.members("country", of: mood).flatMap { old.members("continent", of: $0) }
                for continent in continents { link(mood, "continent", continent) }
            }
        case "Moody 5":
            for country in old.keys("Country") {
                self[country, "isoContinent"] = old.members("continent", of: country).first
                    .flatMap { old[$0, "numericISO3166Code"] }
            }
        case "Moody 6":
            share(
                "isoContinent", of: old.keys("Country"), in: old, as: "Continent", "numericISO3166Code",
                through: "continent")
        case "Model2":
            share("authorName", of: old.keys("Book"), in: old, as: "Author", "name", through: "authors")
        case "Model3":
            for user in old.keys("User") {
                for book in old.members("books", of: user) {
                    let file = insert("File", ["fileURL": old[book, "fileURL"]])
                    link(file, "user", user)
                    link(file, "book", book)
                }
            }
        case "CoreDataMigration_Example 2":
            for post in old.keys("Post") { self[post, "hexColor"] = old[post, "color"] }
        case "CoreDataMigration_Example 3":
            for post in old.keys("Post") {
                link(post, "color", insert("Color", ["hex": old[post, "hexColor"], "colorID": old[post, "postID"]]))
            }
        default: break
        }
    }

    /// With the text of each archived string in the place of its bytes.
    var withStringsUnarchived: ObjectGraph {
        var graph = self
        for (key, node) in nodes {
            for case (let name, .data(let bytes)) in node.values {
                guard let text = try? NSKeyedUnarchiver.unarchivedObject(ofClass: NSString.self, from: bytes) else {
                    continue
                }
                graph[key, name] = .string(text as String)
            }
        }
        return graph
    }

    /// Turns each distinct value of an attribute into an object, to which those that had the value lead.
    private mutating func share(
        _ attribute: String, of keys: [Key], in old: ObjectGraph, as entity: String, _ name: String,
        through relationship: String
    ) {
        for case (let value?, let holders) in Dictionary(grouping: keys, by: { old[$0, attribute] }) {
            let shared = insert(entity, [name: value])
            for holder in holders { link(holder, relationship, shared) }
        }
    }
}
