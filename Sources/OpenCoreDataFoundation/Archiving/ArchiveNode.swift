import Foundation

/// An object graph to be written as a keyed archive. It is a tree, whose cycles go through labels.
package indirect enum ArchiveNode {
    case null
    /// A number or bytes held in the object's own fields, or what `ArchiveWriter.add(_:)` has returned.
    case inline(PropertyList)
    /// A string, number or data as an object of its own.
    case boxed(PropertyList)
    /// The members of a collection class.
    case list([ArchiveNode])
    /// `classes` runs from the object's class up to, but without, `NSObject`.
    case object(classes: [String], [String: ArchiveNode], label: [String]? = nil)
    /// The object with this label, or nil if the archive has none.
    case reference([String])

    package static func string(_ string: String?) -> ArchiveNode { string.map { .boxed(.string($0)) } ?? .null }

    package static func integer(_ number: some BinaryInteger) -> ArchiveNode {
        .inline(.integer(Int64(clamping: number)))
    }

    package static func flag(_ flag: Bool) -> ArchiveNode { .inline(.boolean(flag)) }

    package static func array(_ members: [ArchiveNode], mutable: Bool = false) -> ArchiveNode {
        .object(classes: mutable ? ["NSMutableArray", "NSArray"] : ["NSArray"], ["NS.objects": .list(members)])
    }

    package static func set(_ members: [ArchiveNode], mutable: Bool = false) -> ArchiveNode {
        .object(classes: mutable ? ["NSMutableSet", "NSSet"] : ["NSSet"], ["NS.objects": .list(members)])
    }

    static func orderedSet(_ members: [ArchiveNode], mutable: Bool) -> ArchiveNode {
        .object(
            classes: mutable ? ["NSMutableOrderedSet", "NSOrderedSet"] : ["NSOrderedSet"],
            Dictionary(uniqueKeysWithValues: members.enumerated().map { ("NS.object.\($0)", $1) }))
    }

    package static func dictionary(_ entries: [(String, ArchiveNode)], mutable: Bool = false) -> ArchiveNode {
        .dictionary(keys: entries.map { .string($0.0) }, values: entries.map(\.1), mutable: mutable)
    }

    static func dictionary(keys: [ArchiveNode], values: [ArchiveNode], mutable: Bool) -> ArchiveNode {
        .object(
            classes: mutable ? ["NSMutableDictionary", "NSDictionary"] : ["NSDictionary"],
            ["NS.keys": .list(keys), "NS.objects": .list(values)])
    }

    /// The binary archive with this node as its root. Equal graphs give equal bytes.
    package func archived() -> Data {
        var writer = ArchiveWriter()
        let root = writer.add(self)
        return writer.data(root: root)
    }
}
