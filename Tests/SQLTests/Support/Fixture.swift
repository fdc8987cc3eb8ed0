import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Synchronization
import Testing

@testable import OpenCoreDataSQLite

/// A store in a folder of its own, with short ways to fill and question it. Properties are named `Entity.property`.
final class Fixture: Sendable {
    private final class Log: Sendable {
        let statements: Mutex<[String]> = Mutex([])
    }

    let directory: TemporaryDirectory
    let url: URL
    let schema: Schema
    let store: any Store
    private let log: Log = Log()
    private let lastTemporary: Atomic<Int64> = Atomic(0)

    init(_ schema: Schema? = nil, pragmas: [String: String] = ["synchronous": "off"], at location: URL? = nil) throws {
        directory = try TemporaryDirectory()
        url = location ?? directory.file("Library.sqlite")
        self.schema = try schema ?? .library()
        var options = SQLiteOptions()
        options.pragmas = pragmas
        options.trace = { [log] text in log.statements.withLock { $0.append(text) } }
        store = try SQLiteFile.open(url, schema: self.schema, options: options)
    }

    func property(_ name: String) throws -> Property {
        let parts = name.components(separatedBy: ".")
        return try #require(schema.requireEntity(named: parts[0]).property(named: parts[1]))
    }

    func attribute(_ name: String, scope: Int = 0, via hops: String...) throws -> Operand {
        .attribute(Path(scope: scope, hops: try hops.map(property)), try property(name))
    }

    func members(_ name: String, where filter: Condition? = nil) throws -> Members {
        Members(steps: [.init(owner: Path(), relationship: try property(name), scope: 1)], filter: filter)
    }

    func query(_ entity: String, _ condition: Condition? = nil, by orderings: Ordering...) throws -> Query {
        var query = Query(entity: try schema.requireEntity(named: entity), condition: condition)
        query.orderings = orderings
        return query
    }

    /// The primary keys of the matches.
    func find(_ entity: String, _ condition: Condition? = nil) throws -> [Int64] {
        try store.keys(matching: query(entity, condition)).map(\.number)
    }

    func project(_ entity: String, _ columns: Operand..., groups: [Operand]? = nil) throws -> [[Value]] {
        var projection = Projection(columns: columns)
        projection.groups = groups
        return try store.values(matching: query(entity), projection: projection)
    }

    func newRow(_ name: String, _ values: [String: Value] = [:]) throws -> Row {
        let entity = try schema.requireEntity(named: name)
        let key = ObjectKey(entity: entity.index, number: lastTemporary.subtract(1, ordering: .relaxed).newValue)
        return try changing(Row(key: key, cellCount: entity.cells.count), values).row
    }

    func changing(_ row: Row, _ values: [String: Value]) throws -> ChangeSet.Update {
        var update = ChangeSet.Update(row: row, slots: [])
        for (name, value) in values {
            let slot = try #require(schema.entities[row.key.entity].property(named: name)).slot
            update.row[slot] = value
            update.slots.append(slot)
        }
        update.slots.sort()
        return update
    }

    func row(_ key: ObjectKey) throws -> Row { try #require(store.rows(for: [key]).first) }

    func value(_ name: String, of key: ObjectKey) throws -> Value { try row(key)[property(name).slot] }

    func link(
        _ name: String, _ owner: ObjectKey, add: [ObjectKey] = [], remove: [ObjectKey] = [], order: [ObjectKey]? = nil
    ) throws -> ChangeSet.Link {
        ChangeSet.Link(relationship: try property(name), owner: owner, added: add, removed: remove, order: order)
    }

    func members(_ name: String, of owner: ObjectKey) throws -> [ObjectKey] {
        try store.members(of: property(name), owners: [owner]).joined().map(\.key)
    }

    /// Returns the permanent keys of the inserts.
    @discardableResult func save(
        inserts: [Row] = [], updates: [ChangeSet.Update] = [], deleting: [Row] = [], links: [ChangeSet.Link] = []
    ) throws -> [ObjectKey] {
        var changes = ChangeSet()
        (changes.inserts, changes.updates, changes.links) = (inserts, updates, links)
        changes.deletions = deleting.map { .init(key: $0.key, version: $0.version) }
        let assignment = try store.save(changes)
        return inserts.map { assignment[$0.key] }
    }

    @discardableResult func insert(_ entity: String, _ objects: [[String: Value]]) throws -> [ObjectKey] {
        try save(inserts: objects.map { try newRow(entity, $0) })
    }

    @discardableResult func insert(_ entity: String, _ key: String, _ values: [Value]) throws -> [ObjectKey] {
        try insert(entity, values.map { [key: $0] })
    }

    func insert(_ entity: String, count: Int) throws -> [ObjectKey] {
        try insert(entity, Array(repeating: [:], count: count))
    }

    func update(_ key: ObjectKey, _ values: [String: Value]) throws { try save(updates: [changing(row(key), values)]) }

    @discardableResult func raw(_ sql: String) throws -> [Int64] { try runSQL(sql, at: url) }

    func statements(during body: () throws -> Void) rethrows -> [String] {
        log.statements.withLock { $0 = [] }
        try body()
        return log.statements.withLock { $0 }
    }

    /// SQLite's plan for the one statement that `body` runs.
    func plan(of body: () throws -> Void) throws -> String {
        let text = try #require(statements(during: body).last)
        let connection = try SQLiteConnection(url, access: .readOnly, options: SQLiteOptions())
        return try connection.values(SQL(verbatim: "EXPLAIN QUERY PLAN " + text), as: [.text, .text, .text, .text])
            .map { "\($0[3])" }.joined(separator: "\n")
    }
}

/// Runs a statement behind the store's back.
@discardableResult func runSQL(_ sql: String, at url: URL) throws -> [Int64] {
    try SQLiteConnection(url, access: .create, options: SQLiteOptions()).integers(SQL(verbatim: sql))
}

func open(
    _ url: URL, _ schema: Schema? = nil, _ configure: (inout SQLiteOptions) -> Void = { _ in }
) throws -> any Store {
    var options = SQLiteOptions()
    configure(&options)
    return try SQLiteFile.open(url, schema: schema ?? .library(), options: options)
}

func failure<Result>(
    sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Result
) throws -> NSError {
    try #require(throws: NSError.self, sourceLocation: sourceLocation) { _ = try body() }
}

func equals(_ operand: Operand, _ value: Value) -> Condition { .compare(operand, .equal, constant(value), []) }

func constant(_ value: Value) -> Operand {
    switch value {
    case .integer: .constant(value, .integer64)
    case .real: .constant(value, .double)
    case .decimal: .constant(value, .decimal)
    case .text: .constant(value, .string)
    case .object: .constant(value, .objectID)
    case .bytes, .external: .constant(value, .binary)
    case .null: .constant(value, .undefined)
    }
}

func decimal(_ text: String) throws -> Value { .decimal(try #require(Decimal(string: text))) }

extension Store {
    func count(_ entity: String) throws -> Int {
        try count(matching: Query(entity: schema.requireEntity(named: entity)))
    }
}

extension TemporaryDirectory {
    /// Each file's bytes by name, without the log's index, which readers write to.
    func contents() throws -> [String: Data] {
        let names = try FileManager.default.contentsOfDirectory(atPath: url.path).filter { !$0.hasSuffix("-shm") }
        return Dictionary(
            uniqueKeysWithValues: names.map { ($0, FileManager.default.contents(atPath: file($0).path) ?? Data()) })
    }
}
