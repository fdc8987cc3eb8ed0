import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One property of one object, for the length of an access.
public struct _ManagedCell {
    let object: NSManagedObject
    let property: Property
    private let isPrimitive: Bool

    public init(_ object: NSManagedObject, _ key: _ManagedKey) {
        guard let (property, isPrimitive) = object.runtime.keys[key] else {
            fatalError(
                "\(type(of: object)).\(key.name) is @NSManaged, but is not in the model. "
                    + object.runtime.entity.unknownKeyMessage(key.name))
        }
        self.object = object
        self.property = property
        self.isPrimitive = isPrimitive
        object.fireFault()
        object.willRead(property)
    }

    public func setNil() { object.setValue(nil, of: property, isTracked: !isPrimitive) }

    /// What the row holds, if the property has a cell of one of these types. Otherwise the slow way must be taken.
    func kind(if fits: (AttributeType) -> Bool) -> Row.Kind? {
        property.hasCell && fits(property.type) && !property.isExternal ? object.row.kind(at: property.slot) : nil
    }

    func change(_ write: (inout Row, _ slot: Int) -> Void) {
        if !isPrimitive { object.prepareChange(of: property) }
        object.prepareCellChange()
        write(&object.row, property.slot)
        guard !isPrimitive else { return object.noteUntrackedChange() }
        object.noteChange()
        object.didFinishChange()
    }

    /// The value as key-value coding has it, converted to the declared type.
    func bridgedValue<Value>() -> Value {
        var stored = object.value(of: property)
        if property.kind == .toMany, !(stored is Value) { stored = otherCollection(as: Value.self) }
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
            "\(type(of: object)).\(property.name) is declared as \(declared), but \(schema.qualifiedName(of: property)) "
            + "in the model is \(schema.kindName(of: property))"
        guard let value else { fatalError("\(problem), and has no value. Declare it as an optional, or set it first.") }
        fatalError("\(problem), and holds a value of type \(type(of: value)).")
    }

    /// A to-many under another declaration than its own `NSSet` or `NSOrderedSet`.
    private func otherCollection<Value>(as type: Value.Type) -> Any {
        if type == NSMutableSet.self || type == NSMutableSet?.self {
            return object.mutableSetValue(forKey: property.name)
        }
        if type == NSMutableOrderedSet.self || type == NSMutableOrderedSet?.self {
            return object.mutableOrderedSetValue(forKey: property.name)
        }
        let members = object.destinations(of: property)
        return members is Value ? members : NSSet(array: members)
    }
}
