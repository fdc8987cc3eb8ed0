import Foundation

/// A place in a keyed archive's object graph, which is followed on demand because it has cycles.
///
/// No class is instantiated. Depth and total work are limited, so a reader may recurse freely.
package struct ArchivedValue {
    package static let depthLimit: Int = 256
    private static let stepLimit: Int = 20_000_000

    private final class Table {
        let objects: [PropertyList]
        /// Shared objects can make a small archive stand for a huge tree.
        var stepsLeft: Int

        init(objects: [PropertyList], stepsLeft: Int) {
            self.objects = objects
            self.stepsLeft = stepsLeft
        }
    }

    /// A plain value, or an object's fields.
    package let content: PropertyList
    /// The value's position in the archive's table, which identifies it. Nil for one that lies in an object's fields.
    package let uid: Int?
    /// The key that led here, for messages.
    private let key: String
    private let table: Table
    private let depth: Int

    /// - Parameter size: The archive's size in bytes, which bounds the work that reading it may take.
    package static func root(of archive: PropertyList, size: Int) throws -> ArchivedValue {
        guard let root = try top(of: archive, steps: min(100_000 + 4 * size, stepLimit))?.child("root") else {
            throw FormatError("it is not a keyed archive")
        }
        return root
    }

    /// The object that holds the root under "root". Nil unless the list is a keyed archive.
    package static func top(of archive: PropertyList, steps: Int) -> ArchivedValue? {
        guard case .array(let objects) = archive["$objects"], let top = archive["$top"] else { return nil }
        return ArchivedValue(
            content: top, uid: nil, key: "$top", table: Table(objects: objects, stepsLeft: steps), depth: 0)
    }

    /// The object's class; empty for a plain value.
    package var className: String {
        guard case .uid(let uid) = content["$class"], table.objects.indices.contains(uid) else { return "" }
        return table.objects[uid]["$classname"]?.string ?? ""
    }

    package var keys: [String] {
        if case .dictionary(let fields) = content { fields.keys.sorted() } else { [] }
    }

    package func has(_ key: String) -> Bool { content[key] != nil }

    /// The value under a key, unless it is absent or nil.
    package func child(_ key: String) throws -> ArchivedValue? { try content[key].flatMap { try follow($0, key: key) } }

    package func require(_ key: String) throws -> ArchivedValue {
        guard let child = try child(key) else { throw FormatError("an object under \(self.key) lacks \(key)") }
        return child
    }

    package func string(_ key: String) throws -> String? { try child(key)?.string() }

    /// 0 when absent, as for a keyed unarchiver.
    package func integer(_ key: String) throws -> Int {
        guard let child = try child(key) else { return 0 }
        switch child.content {
        case .integer(let integer): return Int(clamping: integer)
        case .boolean(let flag): return flag ? 1 : 0
        default: throw child.mismatch("an integer")
        }
    }

    package func flag(_ key: String) throws -> Bool { try integer(key) != 0 }

    /// The enumeration case whose raw value is under a key.
    package func choice<Choice: RawRepresentable<UInt>>(_ key: String) throws -> Choice {
        let number = try integer(key)
        guard let choice = UInt(exactly: number).flatMap(Choice.init) else {
            throw FormatError.unsupported("the value \(number) for \(key)")
        }
        return choice
    }

    /// The members of the array or set under a key; none when it is absent.
    package func elements(_ key: String) throws -> [ArchivedValue] { try child(key)?.elements() ?? [] }

    /// The entries of the dictionary under a key; none when it is absent.
    package func entries(_ key: String) throws -> [(key: String, value: ArchivedValue)] {
        try child(key)?.entries() ?? []
    }

    package func string() throws -> String {
        guard let string = try content.string ?? child("NS.string")?.content.string else { throw mismatch("a string") }
        return string
    }

    package func elements() throws -> [ArchivedValue] {
        if case .array(let members) = content["NS.objects"] ?? content {
            return try members.compactMap { try follow($0, key: key) }
        }
        guard className.hasSuffix("OrderedSet") else { throw mismatch("a collection") }
        return try members("NS.object").compactMap(\.self)
    }

    /// The members of a plain array or of a collection, nil ones included. For the stem `NS.object`, a collection has
    /// them either in one list, `NS.objects`, or in numbered fields from `NS.object.0`.
    package func members(_ stem: String = "NS.object") throws -> [ArchivedValue?] {
        if case .array(let list) = content[stem + "s"] ?? content { return try list.map { try follow($0, key: key) } }
        var members: [ArchivedValue?] = []
        while let field = content["\(stem).\(members.count)"] { members.append(try follow(field, key: key)) }
        guard !members.isEmpty || keys == ["$class"] else { throw mismatch("a collection") }
        return members
    }

    /// In the archive's order.
    package func entries() throws -> [(key: String, value: ArchivedValue)] {
        // The second form is the entity dictionary of model caches.
        let keys = try child("NS.keys") ?? child("searchMapping")?.child("keys")
        let values = try child("NS.objects") ?? child("values")
        guard let keys = try keys?.elements(), let values = try values?.elements(), keys.count == values.count else {
            throw mismatch("a dictionary")
        }
        return try zip(keys, values).map { key, value in
            guard let name = try? key.string() else { throw FormatError.unsupported("a key that is not a string") }
            return (name, value)
        }
    }

    package func mismatch(_ expected: String) -> FormatError {
        FormatError("the value under \(key) is not \(expected)")
    }

    /// The same place, with its work counted against the limit of another reading of the same archive.
    func charged(to other: ArchivedValue) -> ArchivedValue {
        ArchivedValue(content: content, uid: uid, key: key, table: other.table, depth: depth)
    }

    /// Counts work against the archive's limit.
    package func spend(steps: Int) throws {
        table.stepsLeft -= steps
        guard table.stepsLeft >= 0, depth < Self.depthLimit else {
            throw FormatError("its objects are nested too deeply, or contain themselves")
        }
    }

    private func follow(_ reference: PropertyList, key: String) throws -> ArchivedValue? {
        try spend(steps: 1)
        guard case .uid(let uid) = reference else {
            return ArchivedValue(content: reference, uid: nil, key: key, table: table, depth: depth + 1)
        }
        guard table.objects.indices.contains(uid) else { throw FormatError("\(key) refers to no object") }
        return uid == 0
            ? nil : ArchivedValue(content: table.objects[uid], uid: uid, key: key, table: table, depth: depth + 1)
    }
}
