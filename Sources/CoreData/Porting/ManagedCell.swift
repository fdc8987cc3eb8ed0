import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// One property of one object, for an access that takes the long way, through key-value coding.
struct ManagedCell {
    let object: NSManagedObject
    let property: Property
    private let isPrimitive: Bool

    init(_ object: NSManagedObject, _ key: _ManagedKey) { self.init(object, object.cell(for: key)) }

    @inline(never)
    init(_ object: NSManagedObject, _ cell: NSManagedObject.Cell) {
        (self.object, property, isPrimitive) = (object, object.property(of: cell), cell.isPrimitive)
    }

    func setNil() { object.setValue(nil, of: property, isTracked: !isPrimitive) }

    /// The value as key-value coding has it, converted to the declared type.
    func bridgedValue<Value>() -> Value {
        let stored = property.kind == .toMany ? collection(as: Value.self) : object.value(of: property)
        return Bridging.value(from: stored, as: Value.self) ?? refuse(Value.self, holding: stored)
    }

    func setBridged(_ value: Any?) {
        let isBoxed = property.type == .transformable || property.type == .undefined
        let bridged =
            property.isRelationship || (isBoxed && !(value is any RawRepresentable))
            ? value : Bridging.object(from: value)
        object.setValue(bridged, of: property, isTracked: !isPrimitive)
    }

    func refuse<Result>(_ declared: Any.Type, holding value: Any?) -> Result {
        let schema = object.runtime.schema
        let problem =
            "\(type(of: object)).\(property.name) is declared as \(declared), "
            + "but \(schema.qualifiedName(of: property)) in the model is \(schema.kindName(of: property))"
        guard let value else { fatalError("\(problem), and has no value. Declare it as an optional, or set it first.") }
        fatalError("\(problem), and holds a value of type \(type(of: value)).")
    }

    func refuseNumber(for declared: Any.Type) -> Never {
        fatalError(
            "\(type(of: object)).\(property.name) is declared as \(declared), which cannot hold the number in "
                + "\(object.runtime.schema.qualifiedName(of: property)). Declare a wider type, or use value(forKey:).")
    }

    /// A to-many in the form that its declaration asks for.
    private func collection<Value>(as type: Value.Type) -> Any? {
        if type == NSMutableSet.self || type == NSMutableSet?.self {
            return object.mutableSetValue(forKey: property.name)
        }
        if type == NSMutableOrderedSet.self || type == NSMutableOrderedSet?.self {
            return object.mutableOrderedSetValue(forKey: property.name)
        }
        if case let own = object.value(of: property), own is Value { return own }
        let members = object.destinations(of: property)
        return members is Value ? members : NSSet(array: members)
    }
}
