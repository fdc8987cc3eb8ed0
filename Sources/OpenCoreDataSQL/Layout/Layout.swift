import OpenCoreDataSchema

/// Where a schema's objects live: Apple's tables, columns and entity numbers.
///
/// A class, since every query passes it on several times. Unchecked because it is changed only while it is being made.
package final class Layout: @unchecked Sendable {
    package struct Column: Sendable {
        package let name: String
        package let type: AttributeType
    }

    package struct Table: Sendable {
        package let name: String
        package let columns: [Column]
        /// The columns of the primary key, from the first: one in an entity's table, two in a join table.
        package let keyCount: Int
    }

    package struct Index: Equatable, Sendable {
        package struct Term: Equatable, Sendable {
            package let column: String
            /// Nil in an index that the model does not declare with a direction.
            var isAscending: Bool?
        }

        package let name: String
        package let table: String
        package let terms: [Term]
        package let isUnique: Bool
    }

    /// The columns of a stored attribute or to-one, or those that name the owner of a to-many.
    package struct Cell: Sendable {
        package var column: String
        /// Holds the concrete entity of the object that `column` names.
        package var entityColumn: String?
        /// Holds the row's place among the members of that object.
        package var orderColumn: String?

        package init(column: String, entityColumn: String? = nil, orderColumn: String? = nil) {
            (self.column, self.entityColumn, self.orderColumn) = (column, entityColumn, orderColumn)
        }
    }

    /// A stored to-many, as a table with a row for each owner and member.
    package struct Membership: Sendable {
        package enum Form: Sendable {
            /// The members' rows hold the owner in the cell of the inverse to-one.
            case inverseCell
            /// The members' rows hold the owner in a column that no property reads.
            case ownColumn
            case joinTable
            /// A join table in which a row links both ways.
            case symmetric
        }

        package var form: Form
        package var table: String
        package var owner: Cell
        package var member: String

        package init(form: Form, table: String, owner: Cell, member: String) {
            (self.form, self.table, self.owner, self.member) = (form, table, owner, member)
        }

        var isJoinTable: Bool { form == .joinTable || form == .symmetric }
    }

    package let schema: Schema
    /// The `Z_ENT` of each entity, or 0 for one that the store lacks.
    package let numbers: [Int64]
    /// The table of each entity.
    package let tableNames: [String]
    package internal(set) var tables: [Table] = []
    package internal(set) var indexes: [Index] = []
    let order: AttributeOrder
    /// By `Property.id`.
    var cells: [Cell?]
    var memberships: [Membership?]
    /// The properties that some index starts with.
    var indexed: Set<Property> = []
    /// For each entity, the `Z_ENT`s of its descendants that only a later version of the model has.
    var laterNumbers: [Int: [Int64]] = [:]

    init(empty schema: Schema, numbers: [Int64], order: AttributeOrder) {
        self.order = order
        self.schema = schema
        self.numbers = numbers
        tableNames = schema.entities.map { "Z" + schema.root(of: $0).name.uppercased() }
        cells = Array(repeating: nil, count: schema.properties.count)
        memberships = Array(repeating: nil, count: schema.properties.count)
    }

    /// The layout of a schema that was inferred from a store's tables. It serves for reading only.
    ///
    /// - Parameters:
    ///   - numbers: By the entity's name.
    ///   - cells: By `Entity.property`, as are the memberships.
    package convenience init(
        _ schema: Schema, numbers: [String: Int64], cells: [String: Cell], memberships: [String: Membership]
    ) {
        self.init(empty: schema, numbers: schema.entities.map { numbers[$0.name] ?? 0 }, order: AttributeOrder())
        let names = schema.properties.map(schema.qualifiedName)
        self.cells = names.map { cells[$0] }
        self.memberships = names.map { memberships[$0] }
    }

    package func cell(of property: Property) -> Cell {
        guard let cell = cells[property.id] else {
            preconditionFailure("\(schema.qualifiedName(of: property)) is not a stored attribute or to-one.")
        }
        return cell
    }

    /// Nil for anything but a to-many that this store holds.
    package func membership(of relationship: Property) -> Membership? { memberships[relationship.id] }

    /// The `Z_ENT`s of the rows that are read as exactly this entity.
    func allNumbers(of entity: Int) -> [Int64] {
        numbers[entity] == 0 ? [] : [numbers[entity]] + laterNumbers[entity, default: []]
    }

    package func table(of entity: Int) -> SQL { SQL(name: tableNames[entity]) }
}

extension SQL {
    /// The columns that every entity's table starts with.
    static let primaryKey: SQL = SQL(name: "Z_PK")
    static let entityNumber: SQL = SQL(name: "Z_ENT")
    static let version: SQL = SQL(name: "Z_OPT")
}
