import Foundation

/// Finds the archives on which Linux's unarchiver would trap, recurse without end or silently drop members.
struct ArchiveStructure {
    /// An object is at the top level when only collections lie between it and the root.
    typealias ClassCheck = (_ name: String, _ isTopLevel: Bool) throws -> Void

    private struct Reference: Hashable {
        let index: Int
        let isTopLevel: Bool
    }

    /// Decoding recurses, and this many levels fit the stack of a secondary thread.
    private static let maximumDepth: Int = 100

    private let objects: [Any]
    private let checkClass: ClassCheck
    /// How many levels lie at and below each object that has been checked.
    private var heights: [Reference: Int] = [:]

    static func check(_ data: Data, checkingClass checkClass: @escaping ClassCheck) throws {
        guard let archive = try? PropertyListSerialization.propertyList(from: data, format: nil) as? [String: Any],
            let objects = archive["$objects"] as? [Any],
            let root = (archive["$top"] as? [String: Any])?[NSKeyedArchiveRootObjectKey].flatMap(index)
        else { throw unreadable("it is damaged or in another format") }
        var structure = ArchiveStructure(objects: objects, checkClass: checkClass)
        _ = try structure.height(of: Reference(index: root, isTopLevel: true), depth: 0)
    }

    static func unreadable(_ reason: String) -> NSError {
        ErrorCode.fileReadCorrupt.error("The keyed archive of a transformable value cannot be read: \(reason).")
    }

    /// Foundation does not expose the class of references, only their one stored property.
    private static func index(_ reference: Any) -> Int? {
        guard case .object = Constant(reference), !(reference is any KeyedCollection) else { return nil }
        return Mirror(reflecting: reference).children.lazy.compactMap { $0.value as? UInt32 }.first.map(Int.init)
    }

    private func object(at index: Int) throws -> Any {
        guard objects.indices.contains(index) else { throw Self.unreadable("it refers to an object that it lacks") }
        return objects[index]
    }

    private mutating func height(of reference: Reference, depth: Int) throws -> Int {
        guard depth + heights[reference, default: 1] <= Self.maximumDepth else {
            throw Self.unreadable("its objects form a cycle or nest more than \(Self.maximumDepth) deep")
        }
        if let known = heights[reference] { return known }
        var height = 1
        for child in try children(of: reference) {
            height = max(height, try 1 + self.height(of: child, depth: depth + 1))
        }
        heights[reference] = height
        return height
    }

    private func children(of reference: Reference) throws -> [Reference] {
        let object = try object(at: reference.index)
        if reference.index != 0, Constant(object) == .string("$null") {
            throw Self.unreadable("it holds the string that keyed archives reserve for nil")
        }
        guard object is any KeyedCollection, let fields = object as? [String: Any] else { return [] }
        guard let classIndex = fields["$class"].flatMap(Self.index),
            let className = try (self.object(at: classIndex) as? [String: Any])?["$classname"] as? String
        else { throw Self.unreadable("an object in it has no class") }
        try checkClass(className, reference.isTopLevel)
        if let keys = fields["NS.keys"] as? [Any], keys.count != (fields["NS.objects"] as? [Any])?.count {
            throw Self.unreadable("a dictionary in it has unequal numbers of keys and values")
        }
        return try fields.filter { $0.key != "$class" }.flatMap { key, value in
            let values = value as? [Any] ?? [value]
            let indices = values.compactMap(Self.index)
            let holdsMembers = key.hasPrefix("NS.object") || key.hasPrefix("NS.key")
            if holdsMembers, indices.count != values.count || indices.contains(0) {
                throw Self.unreadable("a collection in it lacks a member")
            }
            return indices.map { Reference(index: $0, isTopLevel: reference.isTopLevel && holdsMembers) }
        }
    }
}
