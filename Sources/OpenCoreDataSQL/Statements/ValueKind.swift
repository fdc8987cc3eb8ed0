import OpenCoreDataSchema

/// The case of `Value` that an expression's results are read as, whatever form the database gives them.
package enum ValueKind: Int, Sendable {
    case integer, real, decimal, text, bytes
    /// Exactly 16 bytes.
    case uuid
    /// Bytes, or the name of the file that holds them.
    case external
    /// The bits of an `ObjectKey`.
    case object
    /// Whichever case the database holds.
    case natural

    package init(_ type: AttributeType) {
        switch type {
        case .integer16, .integer32, .integer64, .boolean: self = .integer
        case .double, .float, .date: self = .real
        case .decimal: self = .decimal
        case .string, .uri: self = .text
        case .binary, .transformable: self = .bytes
        case .uuid: self = .uuid
        case .objectID: self = .object
        case .undefined, .composite: self = .natural
        }
    }

    init(of property: Property) { self = property.isExternal ? .external : ValueKind(property.type) }

    init(of value: Value) {
        switch value {
        case .null: self = .natural
        case .integer: self = .integer
        case .real: self = .real
        case .decimal: self = .decimal
        case .text: self = .text
        case .bytes: self = .bytes
        case .external: self = .external
        case .object: self = .object
        }
    }

    /// The place in `Value`'s order, or nil when it is not known. Values of different ranks are never equal.
    var rank: Int? {
        switch self {
        case .integer, .real, .decimal: 1
        case .text: 2
        case .bytes, .uuid, .external: 3
        case .object: 4
        case .natural: nil
        }
    }
}
