import Foundation

// On the protocol, so that classes remain free to declare these methods themselves.
extension NSObjectProtocol {
    /// The value of an `@objc` property of adapted source, or of a stored property.
    @_disfavoredOverload
    public func value(forKey key: String) -> Any? {
        // The keys of defaults often have dots, which make no path.
        guard let defaults = self as? UserDefaults else { return value(forKeyPath: key) }
        return defaults.object(forKey: key)
    }

    /// The value at a dotted path of such properties. Traps if a key is unknown.
    @_disfavoredOverload
    public func value(forKeyPath keyPath: String) -> Any? {
        Bridging.object(from: trappingErrors { try KeyPathReader.value(forKeyPath: keyPath, of: self) })
    }

    /// Sets an `@objc` property of adapted source.
    @_disfavoredOverload
    public func setValue(_ value: Any?, forKey key: String) {
        if let coding = self as? any KeyValueCoding { return coding.setValue(value, forKey: key) }
        if let dictionary = self as? NSMutableDictionary { return dictionary[key] = value }
        if let defaults = self as? UserDefaults { return defaults.set(value, forKey: key) }
        // `Self` would be the class that the caller declared, which may be a superclass.
        let type = type(of: self)
        guard let set = _ObjectiveC.members(of: type).accessors[key]?.set else {
            fatalError(
                "\(type) has no property \"\(key)\" that can be set by name. Mark it @objc in adapted source.")
        }
        set(self, value)
    }
}
