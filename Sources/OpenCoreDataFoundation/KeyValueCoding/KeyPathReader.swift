import Foundation

/// Follows key paths through objects, dictionaries, collections and the stored properties of plain Swift values.
package enum KeyPathReader {
    /// What an object's own key-value coding returns is passed on as it is. Other results are `publicValue`s.
    ///
    /// - Throws: An error when a key is unknown or a collection operator does not suit its values.
    package static func value(forKeyPath keyPath: String, of object: Any?) throws -> Any? {
        var keys = keys(of: keyPath)[...]
        var current = object
        while let key = keys.first, let coding = current as? any KeyValueCoding {
            current = try value(forKey: key, of: coding)
            keys.removeFirst()
        }
        if keys.isEmpty { return current }
        let rest = Constant(current)
        return rest == .null ? nil : try read(keys, from: rest).publicValue
    }

    static func keys(of keyPath: String) -> [String] {
        keyPath.utf8.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false)
            .map { String(decoding: $0, as: UTF8.self) }
    }

    /// A key read from a set gives one value per member, equal ones and nil too, so that results agree with a fetch's.
    ///
    /// - Parameter orderedAsSets: Whether an ordered set of objects is read as a set. Otherwise it is an array, and
    ///   cannot be told from an attribute's value.
    static func read(_ keys: ArraySlice<String>, from start: Constant, orderedAsSets: Bool = false) throws -> Constant {
        try ExpressionTree.checkLength(ofKeyPath: keys)
        var (current, rest) = (start, keys)
        while let key = rest.popFirst() {
            guard key.utf8.first == UInt8(ascii: "@") else {
                current = try read(key, from: current, orderedAsSets: orderedAsSets)
                continue
            }
            let collectionOperator = try CollectionOperator(key: key)
            if collectionOperator.takesKeyPath, !rest.isEmpty {
                let values = try current.members(for: key).map { try read(rest, from: $0) }
                return try collectionOperator.apply(to: current.collection(of: values))
            }
            current = try collectionOperator.apply(to: current)
        }
        return current
    }

    static func read(_ key: String, from value: Constant, orderedAsSets: Bool = false) throws -> Constant {
        switch (value, key) {
        case (.null, _), (_, "self"): return value
        case (.array(let members), _), (.set(let members), _):
            return value.collection(of: try members.map { try read(key, from: $0, orderedAsSets: orderedAsSets) })
        case (.object(let opaque), _):
            let property = try self.value(forKey: key, ofObject: opaque.value)
            let constant = Constant(property)
            guard orderedAsSets, case .array(let members) = constant, property is NSOrderedSet,
                members.allSatisfy(\.isObject)
            else { return constant }
            return .set(members)
        case (.string(let string), "length"): return .integer(ScalarFunction.length(of: string))
        case (.string(let string), "lowercaseString"): return .string(string.lowercased())
        case (.string(let string), "uppercaseString"): return .string(string.uppercased())
        case (.data(let data), "length"): return .integer(Int64(data.count))
        case (.date(let date), "timeIntervalSince1970"): return .double(date.timeIntervalSince1970)
        case (.date(let date), "timeIntervalSinceReferenceDate"): return .double(date.timeIntervalSinceReferenceDate)
        case (.uuid(let uuid), "UUIDString"): return .string(uuid.uuidString)
        case (.url(let url), "absoluteString"): return .string(url.absoluteString)
        default:
            if let converted = value.converted(by: key) { return converted }
            throw ErrorCode.general.error("The key \"\(key)\" cannot be read from \(value.kindName).")
        }
    }

    private static func value(forKey key: String, of object: any KeyValueCoding) throws -> Any? {
        if key == "self" { return object }
        try object.checkKey(key)
        return object.value(forKey: key)
    }

    private static func value(forKey key: String, ofObject object: Any) throws -> Any? {
        if let coding = object as? any KeyValueCoding { return try value(forKey: key, of: coding) }
        if let dictionary = object as? any KeyedCollection { return dictionary.member(forKey: key) }
        if let defaults = object as? UserDefaults { return defaults.object(forKey: key) }
        if let type = type(of: object) as? AnyClass, let accessor = _ObjectiveC.members(of: type).accessors[key] {
            return accessor.get(object as AnyObject)
        }
        var labels: [String] = []
        for mirror in sequence(first: Mirror(reflecting: object), next: \.superclassMirror) {
            for case (let label?, let value) in mirror.children {
                if label == key { return value }
                labels.append(label)
            }
        }
        throw ErrorCode.general.error(
            "\(type(of: object)) has no stored property \"\(key)\".\(Suggestion.sentence(for: key, among: labels))")
    }
}
