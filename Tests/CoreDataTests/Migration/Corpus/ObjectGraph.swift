import CoreData
import Testing

/// The objects of a store as plain values, on which a test works out what a migration should give.
struct ObjectGraph {
    struct Key: Hashable, Comparable, CustomStringConvertible {
        let entity: String
        let number: Int

        var description: String { "\(entity)/\(number)" }

        static func < (left: Key, right: Key) -> Bool { (left.number, left.entity) < (right.number, right.entity) }
    }

    /// A property that is nil or empty has no entry.
    struct Node {
        var values: [String: Constant] = [:]
        var links: [String: [Key]] = [:]
    }

    let model: NSManagedObjectModel
    var nodes: [Key: Node] = [:]

    /// A version with plain objects, whose transformables are the stored bytes. The apps' classes are not here.
    static func model(at url: URL) throws -> NSManagedObjectModel {
        ValueTransformer.setValueTransformer(ValueTransformer(), forName: NSValueTransformerName("StoredBytes"))
        let model = try NSManagedObjectModel(validatingContentsOf: url)
        for entity in model.entities {
            entity.managedObjectClassName = nil
            for attribute in entity.attributesByName.values where attribute.type == .transformable {
                (attribute.valueTransformerName, attribute.attributeValueClassName) = ("StoredBytes", nil)
            }
        }
        return model
    }

    /// The oldest first.
    func keys(_ entities: String...) -> [Key] { nodes.keys.filter { entities.contains($0.entity) }.sorted() }

    subscript(key: Key, attribute: String) -> Constant? {
        get { nodes[key]?.values[attribute] }
        set { nodes[key]?.values[attribute] = newValue }
    }

    func members(_ relationship: String, of key: Key) -> [Key] { nodes[key]?.links[relationship] ?? [] }

    mutating func insert(_ entity: String, _ values: [String: Constant?]) -> Key {
        let key = Key(entity: entity, number: nodes.count + 1)
        nodes[key] = Node(values: values.compactMapValues(\.self))
        return key
    }

    /// Adds a link and its inverse.
    mutating func link(_ key: Key, _ relationship: String, _ member: Key) {
        nodes[key]?.links[relationship, default: []].append(member)
        if let inverse = model.entitiesByName[key.entity]?.relationshipsByName[relationship]?.inverseRelationship {
            nodes[member]?.links[inverse.name, default: []].append(key)
        }
    }
}

extension ObjectGraph {
    init(storeAt url: URL, model: NSManagedObjectModel) throws {
        self.model = model
        let peer = try Peer(url, model: model, [NSReadOnlyPersistentStoreOption: true])
        defer { try? peer.close() }
        try peer.context.performAndWait {
            for entity in model.entities { try read(entity, in: peer.context) }
            try CorpusStore.checkDerivedValues(in: peer.context)
        }
    }

    private mutating func read(_ entity: NSEntityDescription, in context: NSManagedObjectContext) throws {
        let (attributes, relationships) = (entity.storedAttributes, entity.storedRelationships)
        let request = NSFetchRequest<NSManagedObject>()
        (request.entity, request.includesSubentities) = (entity, false)
        request.relationshipKeyPathsForPrefetching = relationships.filter(\.isToMany).map(\.name)
        for object in try context.fetch(request) {
            var node = Node()
            for attribute in attributes { node.values[attribute.name] = Constant(stored: object[attribute.name]) }
            for relationship in relationships {
                let members = try object.objectIDs(forRelationshipNamed: relationship.name).map(Key.init)
                if !members.isEmpty { node.links[relationship.name] = members }
            }
            nodes[try Key(object.objectID)] = node
        }
    }

    /// Compares objects, values, links and order. Unless the objects keep their keys, each is known by what it holds
    /// and by what its neighbours hold, up to three links away.
    func expect(equals expected: ObjectGraph, byKey: Bool, _ comment: Comment) {
        #expect(nodes.count == expected.nodes.count, comment)
        var names: [Node.Summary: Int] = [:]
        var labels = [self, expected].map { graph in
            Dictionary(uniqueKeysWithValues: graph.nodes.keys.map { ($0, byKey ? $0.hashValue : 0) })
        }
        for _ in 0..<(byKey ? 1 : 4) {
            let summaries = zip([self, expected], labels).map { $0.summaries(labels: $1) }
            var surplus: [Int: Int] = [:]
            labels = zip(summaries, [1, -1]).map { summaries, sign in
                summaries.mapValues { summary in
                    let label = names[summary] ?? names.count
                    (names[summary], surplus[label]) = (label, surplus[label, default: 0] + sign)
                    return label
                }
            }
            let odd = zip([self, expected], labels).map { graph, labels in
                labels.filter { surplus[$1] != 0 }.keys.min().map { "\($0) \(graph.nodes[$0] ?? Node())" }
            }
            guard odd == [nil, nil] else {
                Issue.record("\(comment): found \(odd[0] ?? "nothing"), expected \(odd[1] ?? "nothing")")
                return
            }
        }
    }

    private func summaries(labels: [Key: Int]) -> [Key: Node.Summary] {
        let ordered = model.entitiesByName.mapValues { Set($0.storedRelationships.filter(\.isOrdered).map(\.name)) }
        var summaries: [Key: Node.Summary] = [:]
        for (key, node) in nodes {
            var summary = Node.Summary(entity: key.entity, label: labels[key], values: node.values)
            for (name, members) in node.links {
                let members = members.map { labels[$0] ?? -1 }
                summary.links[name] = ordered[key.entity]?.contains(name) == true ? members : members.sorted()
            }
            summaries[key] = summary
        }
        return summaries
    }
}

extension ObjectGraph.Node {
    fileprivate struct Summary: Hashable {
        let entity: String
        let label: Int?
        let values: [String: Constant]
        var links: [String: [Int]] = [:]
    }
}

extension ObjectGraph.Key {
    fileprivate init(_ id: NSManagedObjectID) throws {
        let digits = id.uriRepresentation().absoluteString.utf8.reversed().prefix { $0 != UInt8(ascii: "p") }
        entity = id.entity.name ?? ""
        number = try #require(Int(String(decoding: digits.reversed(), as: UTF8.self)))
    }
}

extension Constant {
    /// A number has one form, whatever the type of its attribute.
    init?(stored value: Any?) {
        switch Constant(value) {
        case .null: return nil
        case .boolean(let flag): self = .integer(flag ? 1 : 0)
        case .double(let number): self = Int64(exactly: number).map(Constant.integer) ?? .double(number)
        case .decimal(let number): self = Int64("\(number)").map(Constant.integer) ?? .decimal(number)
        case let other: self = other
        }
    }
}

extension NSEntityDescription {
    /// Without the derived ones.
    var storedAttributes: [NSAttributeDescription] {
        attributesByName.values.filter { !$0.isTransient && !($0 is NSDerivedAttributeDescription) }
    }

    var storedRelationships: [NSRelationshipDescription] { relationshipsByName.values.filter { !$0.isTransient } }
}
