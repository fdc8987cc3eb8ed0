import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A class's `@objc func validateName(_:) throws`, which may refuse a property's value or replace it.
///
/// Unchecked because the method is global code that captures nothing.
struct KeyValidator: @unchecked Sendable {
    let property: Property
    private let method: MemberTable.Method

    static func all(of type: NSManagedObject.Type, for entity: Entity) -> [KeyValidator] {
        let methods = _ObjectiveC.members(of: type).methods
        guard !methods.isEmpty else { return [] }
        return entity.topLevelProperties.compactMap { property in
            methods["validate\(property.capitalizedName):error:"].map { KeyValidator(property: property, method: $0) }
        }
    }

    func validate(_ value: UnsafeMutablePointer<AnyObject?>, of object: NSManagedObject) throws {
        _ = try method(object, [value])
    }

    /// Checks the object's own value, and sets it if the method gave another.
    func validate(_ object: NSManagedObject) throws {
        let given = object.value(of: property).map { $0 as AnyObject }
        var value = given
        try validate(&value, of: object)
        guard value !== given, Constant(value) != Constant(given) else { return }
        object.setValue(value, of: property, isTracked: true)
    }
}

extension Property {
    /// The name as it stands inside a selector.
    var capitalizedName: String { name.prefix(1).uppercased() + name.dropFirst() }
}
