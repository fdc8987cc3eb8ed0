import Foundation

/// Flattens `ArchiveNode`s into a keyed archive.
///
/// It owns the archive's table of objects, which refer to each other by their positions, called UIDs. UID 0 is nil. Each
/// label, class and string has one entry.
struct ArchiveWriter {
    private var objects: [PropertyList] = [.string("$null")]
    private var labelled: [[String]: Int] = [:]
    private var classes: [[String]: Int] = [:]
    /// By their bytes, since strings that Swift finds equal can differ in a version hash.
    private var strings: [Data: Int] = [:]

    /// Returns what stands for the node in its parent's fields.
    mutating func add(_ node: ArchiveNode) -> PropertyList {
        switch node {
        case .null: return .uid(0)
        case .inline(let value): return value
        case .list(let members): return .array(members.map { add($0) })
        case .reference(let label): return .uid(uid(for: label))
        case .boxed(.string("$null")):
            // Unarchivers take this plain string for nil.
            return add(.object(classes: ["NSMutableString", "NSString"], ["NS.string": .inline(.string("$null"))]))
        case .boxed(.string(let string)):
            let key = Data(string.utf8)
            let uid = strings[key] ?? append(.string(string))
            strings[key] = uid
            return .uid(uid)
        case .boxed(let value): return .uid(append(value))
        case .object(let names, let fields, let label):
            let uid = label.map { self.uid(for: $0) } ?? append(.dictionary([:]))
            var entries: [String: PropertyList] = [:]
            for (key, field) in fields.sorted(by: { $0.key < $1.key }) { entries[key] = add(field) }
            entries["$class"] = .uid(self.uid(forClasses: names))
            objects[uid] = .dictionary(entries)
            return .uid(uid)
        }
    }

    /// The binary archive, whose root is what `add(_:)` has returned.
    func data(root: PropertyList) -> Data {
        BinaryPropertyListWriter.write(
            .dictionary([
                "$archiver": .string("NSKeyedArchiver"), "$version": .integer(100_000),
                "$top": .dictionary(["root": root]), "$objects": .array(objects),
            ]))
    }

    /// The entry holds nil until the object with this label is added.
    private mutating func uid(for label: [String]) -> Int {
        let uid = labelled[label] ?? append(.string("$null"))
        labelled[label] = uid
        return uid
    }

    private mutating func uid(forClasses names: [String]) -> Int {
        if let uid = classes[names] { return uid }
        let lineage = (names + ["NSObject"]).map(PropertyList.string)
        classes[names] = objects.count
        return append(.dictionary(["$classname": lineage[0], "$classes": .array(lineage)]))
    }

    private mutating func append(_ object: PropertyList) -> Int {
        objects.append(object)
        return objects.count - 1
    }
}
