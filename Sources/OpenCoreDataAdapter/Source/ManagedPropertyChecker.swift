import OpenCoreDataFoundation
import OpenCoreDataSchema
import SwiftSyntax

/// Compares `@NSManaged` properties with the target's models.
///
/// It warns and does not fail, because Xcode builds such code too: it goes wrong only when the property is used.
struct ManagedPropertyChecker {
    private static let integers: Set<String> = [
        "Int", "Int8", "Int16", "Int32", "Int64", "UInt", "UInt8", "UInt16", "UInt32", "UInt64", "Bool", "NSNumber",
    ]
    private static let fractions: Set<String> = ["Double", "Float", "CGFloat", "TimeInterval", "NSNumber"]
    private static let collections: Set<String> = [
        "Set", "NSSet", "NSMutableSet", "NSOrderedSet", "NSMutableOrderedSet",
    ]
    private static let attributeTypes: [AttributeType: Set<String>] = [
        .integer16: integers, .integer32: integers, .integer64: integers, .boolean: integers,
        .double: fractions, .float: fractions, .decimal: ["Decimal", "NSDecimalNumber", "NSNumber"],
        .string: ["String", "NSString"], .date: ["Date", "NSDate", "TimeInterval", "Double"],
        .binary: ["Data", "NSData"], .uuid: ["UUID", "NSUUID"], .uri: ["URL", "NSURL"],
        .composite: ["Dictionary", "NSDictionary"],
    ]
    /// Any other name could be an alias, an enum or a class that fits.
    private static let knownTypes: Set<String> = attributeTypes.values.reduce(collections.union(["Array"])) {
        $0.union($1)
    }

    let index: TargetIndex
    let models: [Schema]

    func check() {
        for member in index.members where member.isManaged {
            guard let type = member.type else { continue }
            let entities = entities(of: member.scope.typeName)
            guard let first = entities.first else { continue }
            let key = member.key
            let stem = key.hasPrefix("primitive") ? String(key.dropFirst("primitive".count)) : key
            let found = entities.compactMap { schema, entity in
                [key, stem.lowercasingFirst, stem].lazy.compactMap(entity.property(named:)).first.map { (schema, $0) }
            }
            let subject = "\(member.scope.typeName).\(member.name)"
            if found.isEmpty {
                member.document.report(
                    .warning, at: member.identifier,
                    "\(subject) is @NSManaged, but is not in the model. \(first.entity.unknownKeyMessage(key))")
            } else if !found.contains(where: { fits(type.unwrapped, $1, in: $0) }), let (schema, property) = found.first
            {
                member.document.report(
                    .warning, at: type,
                    "\(subject) is declared as \(type.oneLine), but \(schema.qualifiedName(of: property)) in the model is "
                        + "\(schema.kindName(of: property)).")
            }
        }
    }

    /// The entities of a class, then their descendants, whose properties a shared class may declare too.
    private func entities(of className: String) -> [(schema: Schema, entity: Entity)] {
        let simple = className.split(separator: ".").last.map(String.init)
        let names = [simple] + index.declarations(ofClass: className).compactMap(\.syntax.attributes.objectiveCName)
        return models.flatMap { schema in
            schema.entities.filter { entity in
                entity.definition.className?.split(separator: ".").last.map { names.contains(String($0)) } ?? false
            }.flatMap { schema.entities[$0.subtree].map { (schema, $0) } }
        }
    }

    private func fits(_ type: TypeSyntax, _ property: Property, in schema: Schema) -> Bool {
        guard let name = type.baseName else { return true }
        let isKnown = Self.knownTypes.contains(name) && !index.typeNames.contains(name)
        let declared = entities(of: name)
        switch property.kind {
        case .attribute:
            return Self.attributeTypes[property.type].map { isKnown ? $0.contains(name) : declared.isEmpty } ?? true
        case .fetched: return !isKnown || name == "Array"
        case .toMany:
            guard isKnown else { return declared.isEmpty }
            return Self.collections.contains(name) && (property.isOrdered || !name.contains("Ordered"))
        case .toOne:
            let root = schema.destination(of: property).root
            return !isKnown
                && (declared.isEmpty || declared.contains { $0.schema !== schema || $0.entity.root == root })
        }
    }
}
