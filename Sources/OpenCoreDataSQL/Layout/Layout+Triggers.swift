import OpenCoreDataSchema
import OpenCoreDataStorage

extension Layout {
    /// A trigger in SQLite's dialect.
    package struct Trigger: Sendable {
        package let name: String
        package let definition: SQL
    }

    /// The triggers that Apple's framework relies on to keep derived attributes right, for the forms whose triggers
    /// are known: the count of a one-to-many, and an attribute of a to-one's destination.
    package func triggers(for derivations: Derivations) -> [Trigger] {
        var names = NamePool()
        return derivations.all.flatMap { derivation in
            let maker = TriggerMaker(layout: self, attribute: derivation.attribute)
            return maker.rules(for: derivation).map { rule in
                let name = names.claim("Z_DA_\(rule.table)\(maker.mark)\(rule.suffix)")
                return Trigger(name: name, definition: maker.definition(of: rule, named: name))
            }
        }
    }

    /// Those of a file's triggers that maintain one of these derived attributes in a way that is not known.
    package func unknownTriggers(among names: [String], for derivations: Derivations) -> Set<String> {
        let marks = derivations.all.map { TriggerMaker(layout: self, attribute: $0.attribute).mark }
        return Set(names.filter { name in name.hasPrefix("Z_DA_") && marks.contains { name.contains($0) } })
            .subtracting(triggers(for: derivations).map(\.name))
    }
}

/// Writes the triggers of one derived attribute. In their names, the source is the row that holds the attribute and the
/// parameter is a row that it is derived from.
private struct TriggerMaker {
    /// On an event in a table, the holders for which `selection` is true get a new value.
    struct Rule {
        let suffix: String
        let event: SQL
        let table: String
        let selection: SQL
        let value: SQL
    }

    let layout: Layout
    let attribute: Property

    /// The part of a trigger's name that says what it maintains.
    var mark: String { "_\(holder.name)_\(attribute.name)_" }

    private var holder: Entity { layout.schema.owner(of: attribute) }

    private var table: String { layout.tableNames[holder.index] }

    private var column: SQL { SQL(name: layout.cell(of: attribute).column) }

    func rules(for derivation: Derivation) -> [Rule] {
        let chain = derivation.chain
        switch derivation.operand {
        case .aggregate(.count, _, nil) where chain.count == 1:
            guard let members = layout.membership(of: chain[0]), members.form == .inverseCell else { return [] }
            return counting(members)
        case .attribute where chain.count == 2: return copying(chain[1], through: chain[0])
        default: return []
        }
    }

    /// The function tells Apple's framework which objects a statement has changed besides its own.
    func definition(of rule: Rule, named name: String) -> SQL {
        let numbers: [SQL] = holder.subtree.map { "\(literal: layout.numbers[$0])" }
        let holders: SQL = holder.parent == nil ? rule.selection : "\(rule.selection) AND Z_ENT IN (\(numbers))"
        let function: SQL =
            rule.suffix == "SOURCE_INSERT"
            ? "NSCoreDataDATriggerInsertUpdatedAffectedObjectValue" : "NSCoreDataDATriggerUpdatedAffectedObjectValue"
        return """
            CREATE TRIGGER \(name: name) AFTER \(rule.event) ON \(name: rule.table) FOR EACH ROW BEGIN \
            UPDATE \(name: table) SET \(column) = \(rule.value) WHERE \(holders); \
            SELECT \(function)(\(Self.quoted(table)), Z_ENT, Z_PK, \(Self.quoted(attribute.name)), \(column)) \
            FROM \(name: table) WHERE \(holders); END
            """
    }

    private func counting(_ members: Layout.Membership) -> [Rule] {
        let owner = SQL(name: members.owner.column)
        func step(_ suffix: String, on event: SQL, _ row: SQL, _ change: SQL) -> Rule {
            Rule(
                suffix: "PARAMETER_" + suffix, event: event, table: members.table, selection: "Z_PK = \(row).\(owner)",
                value: "IFNULL(\(column), 0) \(change)")
        }
        func count(of key: SQL) -> SQL { "(SELECT COUNT(*) FROM \(name: members.table) m WHERE m.\(owner) = \(key))" }
        // A new row that is its own member fires the triggers of both its roles, and must not be counted twice.
        let inserted =
            members.table == table
            ? Rule(
                suffix: "PARAMETER_INSERT", event: "INSERT", table: table, selection: "Z_PK = NEW.\(owner)",
                value: count(of: "NEW.\(owner)"))
            : step("INSERT", on: "INSERT", "NEW", "+ 1")
        return [
            source("INSERT", on: "INSERT", value: count(of: "NEW.Z_PK")), inserted,
            step("DELETE", on: "DELETE", "OLD", "- 1"),
            step("UPDATE_INCREMENT", on: "UPDATE OF \(owner)", "NEW", "+ 1"),
            step("UPDATE_DECREMENT", on: "UPDATE OF \(owner)", "OLD", "- 1"),
        ]
    }

    private func copying(_ original: Property, through toOne: Property) -> [Rule] {
        let (link, copied) = (SQL(name: layout.cell(of: toOne).column), SQL(name: layout.cell(of: original).column))
        let destination = layout.tableNames[toOne.destination]
        let lookup: SQL = "(SELECT d.\(copied) FROM \(name: destination) d WHERE d.Z_PK = NEW.\(link))"
        func push(_ suffix: String, on event: SQL) -> Rule {
            Rule(
                suffix: "PARAMETER_" + suffix, event: event, table: destination, selection: "\(link) = NEW.Z_PK",
                value: "NEW.\(copied)")
        }
        return [
            source("INSERT", on: "INSERT", value: lookup), source("UPDATE", on: "UPDATE OF \(link)", value: lookup),
            push("INSERT", on: "INSERT"), push("UPDATE", on: "UPDATE OF \(copied)"),
        ]
    }

    private func source(_ suffix: String, on event: SQL, value: SQL) -> Rule {
        Rule(suffix: "SOURCE_" + suffix, event: event, table: table, selection: "Z_PK = NEW.Z_PK", value: value)
    }

    /// A trigger can take no bindings.
    private static func quoted(_ text: String) -> SQL {
        SQL(verbatim: "'" + text.unicodeScalars.map { $0 == "'" ? "''" : String($0) }.joined() + "'")
    }
}
