import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The part of a property's state that does not fit in a row.
enum Attachment {
    /// Keeps alive the object whose key is in a to-one's cell.
    case destination(NSManagedObject)
    case toMany(ToMany)
    case box(ValueBox)
    /// Marks a composite that was set to an empty dictionary, which has the same cells as nil. It reads as empty until
    /// the save, so that `place = [:]` can be followed by `place?["town"] = "Ely"`.
    case emptyComposite
}

/// Releases a dying object's attachments in a loop, since a long chain of linked objects would overflow the stack.
final class ReleaseLoop {
    private static let loop: ThreadLocal<ReleaseLoop> = ThreadLocal { ReleaseLoop() }

    private var waiting: [[Attachment?]] = []
    private var isRunning: Bool = false

    static func release(_ attachments: inout [Attachment?]) {
        let loop = loop.current
        loop.waiting.append(exchange(&attachments, with: []))
        guard !exchange(&loop.isRunning, with: true) else { return }
        while let next = loop.waiting.popLast() { _ = consume next }
        loop.isRunning = false
    }
}

/// A value held as an object: a transient's, a fetched property's, or a stored one in its decoded form.
final class ValueBox {
    var value: Any?
    /// Set from the first unsaved change on. For a transient it holds the value to roll back to.
    private(set) var committed: Any??

    /// For a fetched property, its description's `userInfo` at the time of the fetch.
    let basis: [String: Constant]?

    init(_ value: Any?, basis: [String: Constant]? = nil) {
        self.value = value
        self.basis = basis
    }

    var isChanged: Bool { committed != nil }

    func beginChange() {
        if committed == nil { committed = .some(value) }
    }

    func commit() { committed = nil }

    func rollBack() {
        if let old = committed.take() { value = old }
    }
}

extension NSManagedObject {
    final subscript(attachment property: Property) -> Attachment? {
        get { attachments.isEmpty ? nil : attachments[property.index] }
        set {
            if attachments.isEmpty {
                guard newValue != nil else { return }
                attachments = Array(repeating: nil, count: runtime.entity.properties.count)
            }
            attachments[property.index] = newValue
        }
    }

    /// The box of a transient attribute or to-one, which starts with the default value.
    final func box(for property: Property) -> ValueBox {
        if case .box(let box)? = self[attachment: property] { return box }
        let box = ValueBox(runtime.schema.defaultValue(of: property).publicValue)
        self[attachment: property] = .box(box)
        return box
    }

    final func toMany(for relationship: Property) -> ToMany {
        if case .toMany(let toMany)? = self[attachment: relationship] { return toMany }
        let toMany = ToMany(isOrdered: relationship.isOrdered)
        if !relationship.isStored || !state.isStored { toMany.load([]) }
        self[attachment: relationship] = .toMany(toMany)
        return toMany
    }
}

extension Property {
    /// Whether the value exists in memory only. A fetched property is not stored either, but can be fetched again.
    var isTransient: Bool { !isStored && kind != .fetched }
}
