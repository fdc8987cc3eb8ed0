import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One `--set KEY=VALUE`. Keys and values are spelt as the columns and cells of an imported table.
struct Assignment {
    let key: String
    private let value: JSON

    init(_ spelling: String) throws(UsageError) {
        let parts = spelling.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
        guard parts.count == 2, !parts[0].isEmpty else {
            throw UsageError("--set takes KEY=VALUE, not \"\(spelling)\".")
        }
        key = String(parts[0]).trimmingCharacters(in: .whitespaces)
        let text = String(parts[1])
        // Quotes mean something only around these words, so all other text is stored as it is typed.
        if let word = text.wholeMatch(of: /(["']*)(?:nil|null|NULL)(["']*)/), word.1.elementsEqual(word.2.reversed()) {
            value = word.1.isEmpty ? .null : .string(String(text.dropFirst().dropLast()))
        } else {
            value = .string(text)
        }
    }

    func path(in entity: Entity, of schema: Schema) throws -> ColumnPath {
        let known = ColumnPath.all(of: entity, in: schema)
        guard let path = ColumnPath.named(key, among: known) else {
            throw ErrorCode.general.error(ColumnPath.unknownMessage(key, in: entity, among: known))
        }
        return path
    }

    /// Makes the change to objects of an entity.
    func apply(
        to keys: [ObjectKey], of entity: Entity, parser: ValueParser, editor: inout LinkEditor, reader: any StoreReader
    )
        throws
    {
        let path = try path(in: entity, of: reader.schema)
        let property = path.property
        do {
            guard !property.isDerived else { throw BadValue("It is derived, so the store computes it.") }
            guard !property.isRelationship else {
                return try link(
                    keys, by: property, to: targets(of: path, parser: parser, reader: reader), &editor, reader)
            }
            if value == .string("NaN"), property.type.isNumeric {
                throw BadValue("NaN cannot be set. For no value, write nil.")
            }
            let isBlank = value == .string("") && property.type != .string
            var values = Row(key: ObjectKey(entity: entity.index, number: -1), cellCount: entity.cells.count)
            try parser.assign(isBlank ? .null : value, to: property, in: &values)
            for key in keys {
                try editor.edit(key) { row in for cell in property.cells { row[cell.slot] = values[cell.slot] } }
            }
        } catch let bad as BadValue {
            throw ErrorCode.validation.error("Nothing was changed. --set \(path.name): \(bad.message)")
        }
    }

    private func targets(of path: ColumnPath, parser: ValueParser, reader: any StoreReader) throws -> [ObjectKey] {
        let (schema, destination) = (reader.schema, reader.schema.destination(of: path.property))
        let references = value == .string("") || value.isNull ? [] : try value.references(for: path.property)
        let index = try path.attribute.map { try AttributeIndex(entity: destination, attributes: [$0], reader: reader) }
        let keys: [ObjectKey] = try references.map { reference in
            let named =
                if let attribute = path.attribute {
                    try index?.key(for: [parser.value(reference, for: attribute)])
                } else {
                    reference.label.flatMap(schema.key(fromIdentifier:))
                }
            guard let named, let key = try reader.rows(for: [named]).first?.key,
                destination.subtree.contains(key.entity), schema.entities[named.entity].subtree.contains(key.entity)
            else {
                throw BadValue("No \(destination.name) has the \(path.attribute?.name ?? "ID") \(reference.shown).")
            }
            return key
        }
        guard Set(keys).count == keys.count else { throw BadValue("An object is listed twice.") }
        return keys
    }

    private func link(
        _ owners: [ObjectKey], by relationship: Property, to targets: [ObjectKey], _ editor: inout LinkEditor,
        _ reader: any StoreReader
    ) throws {
        let schema = reader.schema
        if owners.count > 1, !targets.isEmpty, let inverse = schema.storedInverse(of: relationship),
            inverse.kind == .toOne
        {
            throw BadValue(
                "\(schema.identifier(of: targets[0])) can have only one \(inverse.name), and \(owners.count) objects match."
            )
        }
        if schema.storedInverse(of: relationship) == relationship, let both = targets.first(where: owners.contains),
            let left = owners.first(where: { !targets.contains($0) })
        {
            throw BadValue(
                "It is its own inverse, so \(schema.identifier(of: both)) would have to have \(schema.identifier(of: left)) too."
            )
        }
        guard relationship.kind == .toOne else {
            if schema.storedInverse(of: relationship) == nil, let member = targets.first {
                let others = try reader.keys(linking: relationship, toAnyOf: targets).filter { !owners.contains($0) }
                guard owners.count < 2, owners.isEmpty || others.isEmpty else {
                    let name =
                        others.first.map { "\(schema.identifier(of: $0)) has one of these objects" }
                        ?? "\(schema.identifier(of: member)) would have \(owners.count)"
                    throw BadValue("It has no inverse, so a member can have only one owner, and \(name).")
                }
            }
            for (owner, members) in zip(owners, try reader.memberKeys(of: relationship, owners: owners)) {
                try editor.set(relationship, of: owner, from: members, to: targets)
            }
            return
        }
        // Apple's own stores leave one side of some one-to-ones empty, so neither end need know of a link to it.
        if let inverse = schema.oneToOneInverse(of: relationship) {
            for (side, ends, kept) in [(relationship, targets, owners), (inverse, owners, targets)] {
                for key in try reader.keys(linking: side, toAnyOf: ends) where !kept.contains(key) {
                    try editor.set(side, of: key, to: nil)
                }
            }
        }
        for owner in owners { try editor.set(relationship, of: owner, to: targets.first) }
    }
}

extension StoreReader {
    /// The objects whose relationship leads to one of these.
    func keys(linking link: Property, toAnyOf targets: [ObjectKey]) throws -> [ObjectKey] {
        let step = Members.Step(owner: Path(), relationship: link, scope: 1)
        let condition: Condition =
            link.kind == .toOne
            ? Path(hops: [link]).leads(toAnyOf: targets)
            : .exists(Members(steps: [step], filter: Path(scope: 1).leads(toAnyOf: targets)))
        return try keys(matching: Query(entity: schema.owner(of: link), condition: condition))
    }
}
