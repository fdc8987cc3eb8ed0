import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A key path that the store can follow: through to-one relationships, and then into a composite.
struct StoredPath {
    /// What the keys lead to.
    enum End {
        case model(_ModelLayout)
        case identifier(_ModelLayout)
        case members(_ModelLayout)
        case value(any ValueCoder)
        /// A value of which the store knows only whether it is there.
        case opaque
    }

    private(set) var keys: [String] = []
    private(set) var end: End

    /// Nil if it reads a property that is not stored.
    init?(_ keyPath: AnyKeyPath, from start: End) {
        guard let steps = keyPath.steps else { return nil }
        end = start
        for step in steps { guard follow(step) else { return nil } }
    }

    /// The keys of the one cell that holds the value. Nil if there is no such cell.
    var cellKeys: [String]? {
        guard case .value(let coder) = end else { return nil }
        if coder.unwrapped.storedType is any PlainValue.Type { return keys }
        return coder.unwrapped is any RawValueCoder ? keys + keys.suffix(1) : nil
    }

    private mutating func follow(_ step: KeyPathStep) -> Bool {
        switch end {
        case .model(let layout):
            if layout.identifierSteps.contains(step) {
                end = .identifier(layout)
                return true
            }
            guard let field = layout.field(at: step), let next = End(field) else { return false }
            keys.append(field.name)
            end = next
        case .value(let coder):
            // An empty member shares its offset with the next one.
            let members = (coder.unwrapped as? any MemberwiseCoder)?.members
            guard let member = members?.last(where: { $0.offset == step.structOffset }) else { return false }
            keys.append(member.name)
            end = member.coder.unwrapped is any WholeValueCoder ? .opaque : .value(member.coder)
        case .identifier, .members, .opaque: return false
        }
        return true
    }
}

extension StoredPath.End {
    /// Nil for a property that is not stored.
    fileprivate init?(_ field: _Field) {
        switch field.kind {
        case .relationship(let type):
            self = type._isToMany ? .members(type._destination._modelLayout) : .model(type._destination._modelLayout)
        case .attribute(.cells(let coder)):
            let isExternal = field.settings.options.contains(.externalStorage)
            self = isExternal && coder.unwrapped.storedType == Data.self ? .opaque : .value(coder)
        case .attribute: self = .opaque
        case .memory: return nil
        }
    }
}
