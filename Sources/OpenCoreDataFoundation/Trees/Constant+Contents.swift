extension Constant {
    /// The members of an array or a set.
    package var members: [Constant]? {
        switch self {
        case .array(let members), .set(let members): members
        default: nil
        }
    }

    /// What kind of value this is, for messages that must not show the value itself.
    package var kindName: String {
        switch self {
        case .null: "nil"
        case .boolean, .integer, .double, .decimal: "a number"
        case .string: "a string"
        case .date: "a date"
        case .uuid: "a UUID"
        case .url: "a URL"
        case .data: "data"
        case .array: "an array"
        case .set: "a set"
        case .object(let opaque): "a value of type \(type(of: opaque.value))"
        }
    }

    /// Whether the constant stands for several values, even a range, whose members cannot be listed.
    var isCollection: Bool { members != nil || dictionary != nil || bounds != nil }

    var isObject: Bool {
        if case .object = self { true } else { false }
    }

    var dictionary: (any KeyedCollection)? {
        guard case .object(let opaque) = self else { return nil }
        return opaque.value as? any KeyedCollection
    }

    /// Other members in a collection of the same kind.
    func collection(of members: [Constant]) -> Constant {
        if case .set = self { .set(members) } else { .array(members) }
    }

    /// The members of a collection, which for a dictionary are its values. Nil has none.
    func members(for purpose: String) throws -> [Constant] {
        if self == .null { return [] }
        guard let members = members ?? dictionary?.pairs.map({ Constant($0.value) }) else {
            let hint = bounds == nil ? "" : " A range goes with IN, BETWEEN or CONTAINS. Elsewhere, pass Array(range)."
            throw ErrorCode.general.error("\(purpose) needs a collection, but was given \(kindName).\(hint)")
        }
        return members
    }

    /// - Throws: An error that names `purpose` when the constant is not a string.
    func string(for purpose: String) throws -> String {
        guard case .string(let string) = self else {
            throw ErrorCode.general.error("\(purpose) needs a string, but was given \(kindName).")
        }
        return string
    }
}
