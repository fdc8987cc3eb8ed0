import Foundation

/// The members of a class that can be reached by name.
///
/// Unchecked because the closures are global code that captures nothing but key paths.
package struct MemberTable: @unchecked Sendable {
    package struct Accessor {
        package let get: (AnyObject) -> Any?
        package let set: ((AnyObject, Any?) -> Void)?
        /// Whether its type is a number or a Boolean that is not optional.
        package let isNumber: Bool
    }

    package typealias Method = (AnyObject, [Any?]) throws -> Any?

    /// The `@objc` properties that have code of their own, by key.
    package var accessors: [String: Accessor] = [:]
    package var methods: [String: Method] = [:]
    /// Calls the class's version of its framework superclass's designated initializer.
    var initializer: (([Any?]) throws -> AnyObject)?
    package var names: PropertyNames = PropertyNames()

    /// `#selector(handle)` cannot always be spelt out in full, so a bare name finds the one method that starts with it.
    /// A method that throws is also found without its `error:`.
    package func method(for selector: Selector) -> Method? {
        if let method = methods[selector.description] ?? methods["\(selector)error:"] { return method }
        let matches = methods.filter { name, _ in
            name.hasPrefix(selector.description + ":") || name.hasPrefix(selector.description + "With")
        }
        return matches.count == 1 ? matches.first?.value : nil
    }

    func adding(_ other: MemberTable) -> MemberTable {
        MemberTable(
            accessors: accessors.merging(other.accessors) { $1 }, methods: methods.merging(other.methods) { $1 },
            initializer: other.initializer ?? initializer, names: names.adding(other.names))
    }
}

/// Collects a class's members from generated code.
public final class _Members<Object> {
    private(set) var table: MemberTable = MemberTable()

    /// Names a key path to an `@NSManaged` property.
    public func name(_ key: String, _ keyPath: PartialKeyPath<Object>) { table.names.add(key, for: keyPath) }

    /// Lets a key read an `@objc` property, and set it if the key path is writable.
    public func property<Value>(_ key: String, _ keyPath: KeyPath<Object, Value>) {
        name(key, keyPath)
        let setter = (keyPath as? ReferenceWritableKeyPath<Object, Value>).map { keyPath in
            { (object: AnyObject, value: Any?) -> Void in
                guard let object = object as? Object else { return }
                object[keyPath: keyPath] = Bridging.require(value, for: "\(Object.self).\(key)")
            }
        }
        table.accessors[key] = MemberTable.Accessor(
            get: { ($0 as? Object).flatMap { Bridging.object(from: $0[keyPath: keyPath]) } }, set: setter,
            isNumber: Value.self is any BinaryInteger.Type || Value.self is any FloatingPoint.Type
                || Value.self == Bool.self)
    }

    /// Lets the class be made through a metatype.
    public func initializer(_ body: @escaping (_Arguments) throws -> Object) {
        table.initializer = { try body(_Arguments(values: $0, selector: "init")) as AnyObject }
    }

    /// Lets a selector call an `@objc` method.
    public func method<Result>(_ selector: String, _ body: @escaping (Object, _Arguments) throws -> Result) {
        table.methods[selector] = { object, values in
            try (object as? Object).map { try body($0, _Arguments(values: values, selector: selector)) }
        }
    }
}

/// A generic class with `@objc` members. It has no one type to register, so each of its types describes itself.
public protocol _GenericClass: AnyObject {
    static func _describeGeneric()
}

/// The arguments of a method that is called by its selector.
public struct _Arguments {
    let values: [Any?]
    let selector: String

    /// The argument at a position, bridged to the declared type. A missing one is nil.
    ///
    /// - Throws: An error if the value is not of the type, since it may come from a mapping model or a store.
    public subscript<Value>(position: Int) -> Value {
        get throws {
            let object = position < values.count ? values[position] : nil
            guard let value = Bridging.argument(from: object, as: Value.self) else {
                throw ErrorCode.general.error(
                    Bridging.mismatch(of: object, Value.self, for: "Argument \(position + 1) of \(selector)"))
            }
            return value
        }
    }
}
