/// The keys of one type's properties, for naming the key paths that pass through them.
package struct PropertyNames: Sendable {
    private var properties: [KeyPathStep: (key: String, type: Any.Type)] = [:]

    package init() {}

    /// - Parameter keyPath: It leads to the property in one step.
    package mutating func add(_ key: String, for keyPath: AnyKeyPath) {
        guard let step = keyPath.steps?.first else { return }
        properties[step] = (key, unwrapped(type(of: keyPath).valueType))
    }

    func adding(_ other: PropertyNames) -> PropertyNames {
        var names = self
        names.properties.merge(other.properties) { $1 }
        return names
    }

    /// The keys along a key path, or nil if one of its properties has none.
    ///
    /// - Parameter names: Gives the names of a type that the path passes through.
    package static func keys(of keyPath: AnyKeyPath, names: (Any.Type) -> PropertyNames?) -> [String]? {
        guard let steps = keyPath.steps else { return nil }
        var (owner, keys): (Any.Type, [String]) = (unwrapped(type(of: keyPath).rootType), [])
        for step in steps {
            guard let property = names(owner)?.properties[step] else { return nil }
            keys.append(property.key)
            owner = property.type
        }
        return keys
    }
}

/// The type inside any number of optionals.
package func unwrapped(_ type: Any.Type) -> Any.Type {
    (type as? any Unwrappable.Type).map { unwrapped($0.wrappedType) } ?? type
}

private protocol Unwrappable {
    static var wrappedType: Any.Type { get }
}

extension Optional: Unwrappable {
    fileprivate static var wrappedType: Any.Type { Wrapped.self }
}
