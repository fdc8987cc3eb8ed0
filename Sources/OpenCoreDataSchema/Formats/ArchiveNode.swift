import Foundation
import OpenCoreDataFoundation

/// An object graph to be written as a keyed archive. It is a tree, whose cycles go through labels.
indirect enum ArchiveNode {
    case null
    /// A number or bytes held in the object's own fields.
    case inline(PropertyList)
    /// A string, number or data as an object of its own.
    case boxed(PropertyList)
    /// The members of a collection class.
    case list([ArchiveNode])
    /// `classes` runs from the object's class up to, but without, `NSObject`.
    case object(classes: [String], [String: ArchiveNode], label: [String]? = nil)
    /// The object with this label.
    case reference([String])

    static func string(_ string: String?) -> ArchiveNode { string.map { .boxed(.string($0)) } ?? .null }

    static func integer(_ number: some BinaryInteger) -> ArchiveNode { .inline(.integer(Int64(clamping: number))) }

    static func flag(_ flag: Bool) -> ArchiveNode { .inline(.boolean(flag)) }

    static func array(_ members: [ArchiveNode], mutable: Bool = false) -> ArchiveNode {
        .object(classes: mutable ? ["NSMutableArray", "NSArray"] : ["NSArray"], ["NS.objects": .list(members)])
    }

    static func set(_ members: [ArchiveNode]) -> ArchiveNode {
        .object(classes: ["NSSet"], ["NS.objects": .list(members)])
    }

    static func dictionary(_ entries: [(String, ArchiveNode)], mutable: Bool = false) -> ArchiveNode {
        .object(
            classes: mutable ? ["NSMutableDictionary", "NSDictionary"] : ["NSDictionary"],
            ["NS.keys": .list(entries.map { .string($0.0) }), "NS.objects": .list(entries.map(\.1))])
    }

    /// The binary archive with this node as its root. Equal graphs give equal bytes.
    func archived() -> Data {
        var table = ObjectTable()
        let root = table.add(self)
        return BinaryPropertyListWriter.write(
            .dictionary([
                "$archiver": .string("NSKeyedArchiver"), "$version": .integer(100_000),
                "$top": .dictionary(["root": root]), "$objects": .array(table.objects),
            ]))
    }
}

private struct ObjectTable {
    private(set) var objects: [PropertyList] = [.string("$null")]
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

    private mutating func uid(for label: [String]) -> Int {
        let uid = labelled[label] ?? append(.dictionary([:]))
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
