import OpenCoreDataSchema

/// SwiftData stores an enum as a composite in which one element, its case, has a value. Every element is optional, and so
/// is every member of an optional struct. The rules for single attributes would therefore let a migration leave a row
/// with no case, with two, or with half a struct.
extension LayoutChange {
    /// Whether the attribute is part of an enum that the rows have already, and so must not get a default.
    func extendsEnum(_ attribute: Property, in entity: Entity) -> Bool {
        sequence(first: attribute) { $0.container.map { new.schema.properties[$0] } }
            .contains { $0.isEnum && difference.origin(of: $0, in: entity) != nil }
    }

    /// - Parameter values: The expression for each new column.
    func swiftValueChecks(under root: Entity, row: SQL, values: [String: SQL]) -> [Step] {
        func hadValue(_ property: Property) -> SQL {
            property.cells.map { "\(row).\(name: old.cell(of: $0).column) IS NOT NULL" }.joined(by: " OR ")
        }
        func getsNoValue(_ property: Property) -> SQL {
            property.cells.map { "(\(values[new.cell(of: $0).column] ?? .null)) IS NULL" }.joined(by: " AND ")
        }
        return new.schema.entities[root.subtree].flatMap { entity -> [Step] in
            guard let former = difference.origin(of: entity) else { return [] }
            var checks: [Step] = []
            func refuse(where condition: SQL, _ property: Property, _ reason: String) {
                checks.append(
                    .refuse(
                        "SELECT 1 FROM \(row) WHERE \(test(that: row, isOf: [former])) AND (\(condition)) LIMIT 1",
                        reason: "\(new.schema.qualifiedName(of: property)) \(reason)"))
            }
            for property in entity.properties {
                let origin = difference.origin(of: property, in: entity)
                if property.isRequiredMember, origin == nil,
                    let whole = property.container.flatMap({
                        difference.origin(of: new.schema.properties[$0], in: entity)
                    })
                {
                    refuse(
                        where: "(\(hadValue(whole))) AND \(getsNoValue(property))", property,
                        "is required, and stored values lack it. Make it optional.")
                }
                guard property.isEnum else { continue }
                for removed in origin?.elements ?? [] where difference.successor(of: removed, in: former) == nil {
                    refuse(
                        where: hadValue(removed), property,
                        "no longer has the case \(removed.definition.name), which stored objects have. Keep the case, "
                            + "or change those objects in a custom stage first.")
                }
                if difference.isNewlyRequired(composite: property, in: entity) {
                    refuse(
                        where: getsNoValue(property), property,
                        "is required, and stored objects have no value for it. Give it a default, or make it optional.")
                }
            }
            return checks
        }
    }
}

extension Property {
    fileprivate var isEnum: Bool { isComposite && definition.userInfo["EnumType"] != nil }

    /// Whether a struct or a case cannot be read without it.
    fileprivate var isRequiredMember: Bool { definition.userInfo["RequiredMember"] != nil }
}
