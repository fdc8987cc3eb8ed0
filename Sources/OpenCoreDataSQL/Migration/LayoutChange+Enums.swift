import OpenCoreDataSchema

/// SwiftData stores an enum as a composite in which one element, its case, has a value. Every element is optional, so the
/// rules for single attributes would let a migration leave a row with no case, or with two.
extension LayoutChange {
    /// Whether the attribute is part of an enum that the rows have already, and so must not get a default.
    func extendsEnum(_ attribute: Property, in entity: Entity) -> Bool {
        sequence(first: attribute) { $0.container.map { new.schema.properties[$0] } }
            .contains { $0.isEnum && difference.origin(of: $0, in: entity) != nil }
    }

    /// - Parameter values: The expression for each new column.
    func enumChecks(under root: Entity, row: SQL, values: [String: SQL]) -> [Step] {
        new.schema.entities[root.subtree].flatMap { entity -> [Step] in
            guard let former = difference.origin(of: entity) else { return [] }
            func refusal(where condition: SQL, _ reason: String) -> Step {
                .refuse(
                    "SELECT 1 FROM \(row) WHERE \(test(that: row, isOf: [former])) AND (\(condition)) LIMIT 1",
                    reason: reason)
            }
            return entity.properties.filter(\.isEnum).flatMap { property -> [Step] in
                let name = new.schema.qualifiedName(of: property)
                let cases = difference.origin(of: property, in: entity)?.elements ?? []
                var checks = cases.filter { difference.successor(of: $0, in: former) == nil }.map { removed in
                    let tests: [SQL] = removed.cells.map { "\(row).\(name: old.cell(of: $0).column) IS NOT NULL" }
                    return refusal(
                        where: tests.joined(by: " OR "),
                        "\(name) no longer has the case \(removed.definition.name), which stored objects have. Keep the "
                            + "case, or change those objects in a custom stage first.")
                }
                guard difference.isNewlyRequired(composite: property, in: entity) else { return checks }
                let tests: [SQL] = property.cells.map { "(\(values[new.cell(of: $0).column] ?? .null)) IS NULL" }
                checks.append(
                    refusal(
                        where: tests.joined(by: " AND "),
                        "\(name) is required, and stored objects have no value for it. Give it a default, or make it optional."
                    ))
                return checks
            }
        }
    }
}

extension Property {
    fileprivate var isEnum: Bool { isComposite && definition.userInfo["EnumType"] != nil }
}
