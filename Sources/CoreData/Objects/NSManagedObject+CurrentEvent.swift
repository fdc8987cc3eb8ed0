import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension NSManagedObject {
    /// The stored properties that the current event has changed, with the values that they had before it.
    final var valuesBeforeCurrentEvent: [String: Any] {
        var former: [Property: Any?] = [:]
        switch graph?.events.baseline(of: self) {
        case .unchanged, nil:
            return [:]
        case .saved:
            for property in changedProperties {
                former[property] = .some(state.isStored ? committedValue(of: property) : initialValue(of: property))
            }
        case .recorded(let record):
            for (attribute, value) in record.attributes { former[attribute] = .some(publicValue(value, of: attribute)) }
            for (relationship, destination) in record.toOnes { former[relationship] = .some(destination) }
            for members in record.toManys { former[members.relationship] = formerMembers(members) }
        }
        let changed = former.filter { $0.isStored && !isCurrent($1, of: $0) }.keys.map(runtime.schema.topLevel)
        let values = Set(changed).map { property in
            (property.name, property.assemble { former[$0] ?? value(of: $0) } ?? NSNull())
        }
        return Dictionary(uniqueKeysWithValues: values)
    }

    private func isCurrent(_ former: Any?, of property: Property) -> Bool {
        // The order of a set's members means nothing, but would count in a `Constant`.
        if property.kind == .toMany { return former as? NSObject == value(of: property) as? NSObject }
        return Constant(former) == Constant(value(of: property))
    }

    private func initialValue(of property: Property) -> Any? {
        property.kind == .toMany
            ? MemberCollections.copy(of: [], isOrdered: property.isOrdered)
            : runtime.schema.defaultValue(of: property).publicValue
    }

    private func publicValue(_ value: FormerState.AttributeValue, of attribute: Property) -> Any? {
        switch value {
        case .cell(let cell): decode(cell, of: attribute) ?? nil
        case .file(_, let data): decode(.bytes(data), of: attribute) ?? nil
        case .object(let object): object
        }
    }

    private func formerMembers(_ record: FormerState.Members) -> NSObject {
        let current = loadedToMany(for: record.relationship).members ?? MemberList()
        guard !record.relationship.isOrdered else { return NSOrderedSet(array: record.order.formerOrder(of: current)) }
        return NSSet(array: current.elements.filter { !record.gained.contains($0) } + record.lost.elements)
    }
}
