import Foundation
import OpenCoreDataFoundation

/// The most that a file of a model or a mapping may hold, so that no file takes memory or time without bound.
///
/// Each is far above real use: a model of a hundred entities takes a few hundred kilobytes.
enum ModelLimits {
    static let fileSize: Int = 64 << 20
    static let xmlTags: Int = 1_000_000
    static let xmlAttributesOfTag: Int = 1000
    static let xmlBytesOfTag: Int = 9 << 20
    static let nameLength: Int = 1000
    static let inheritanceDepth: Int = 100
    /// These two count the elements of composites, and an inherited property in each entity that has it.
    static let propertiesOfEntity: Int = 10_000
    static let properties: Int = 200_000

    static func require(_ count: Int, atMost limit: Int, _ things: @autoclosure () -> String) throws {
        guard count <= limit else { throw FormatError("it has more than \(limit) \(things())") }
    }

    static func checkTags(in xml: Data) throws {
        guard xml.count > xmlTags else { return }
        let opening = UInt8(ascii: "<")
        try require([UInt8](xml).count { $0 == opening }, atMost: xmlTags, "tags")
    }
}

extension ModelDefinition {
    /// Whatever works on a model takes time and memory for each entity's inherited properties and their names.
    ///
    /// - Throws: `FormatError` for a model beyond `ModelLimits`. It need not be valid otherwise.
    func checkLimits() throws {
        try ModelLimits.require(entities.count, atMost: ObjectKey.entityLimit, "entities")
        for entity in entities { try Self.check(name: entity.name) }
        let counts = try entities.map { try Self.count(of: $0.properties) }
        let positions = Dictionary(zip(entities.map(\.name), 0...)) { first, _ in first }
        let parents = entities.map { $0.parent.flatMap { positions[$0] } }
        var total = 0
        for position in entities.indices {
            var lineage: Set<Int> = []
            var next: Int? = position
            while let member = next, lineage.insert(member).inserted {
                try ModelLimits.require(lineage.count, atMost: ModelLimits.inheritanceDepth, "levels of inheritance")
                next = parents[member]
            }
            let count = lineage.reduce(0) { $0 + counts[$1] }
            try ModelLimits.require(
                count, atMost: ModelLimits.propertiesOfEntity, "properties in \(entities[position].name)")
            total += count
            try ModelLimits.require(total, atMost: ModelLimits.properties, "properties, inherited ones included")
        }
    }

    private static func count(of properties: [PropertyDefinition]) throws -> Int {
        try properties.reduce(properties.count) { sum, property in
            try check(name: property.name)
            guard case .attribute(let attribute) = property.kind else { return sum }
            return sum + (try count(of: attribute.elements))
        }
    }

    private static func check(name: String) throws {
        try ModelLimits.require(name.utf8.count, atMost: ModelLimits.nameLength, "bytes in a name")
    }
}
