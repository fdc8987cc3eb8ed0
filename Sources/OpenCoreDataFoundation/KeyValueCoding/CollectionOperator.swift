/// A key that starts with `@` and works on a collection as a whole.
enum CollectionOperator: String, CaseIterable {
    case count = "@count"
    case sum = "@sum"
    case average = "@avg"
    case minimum = "@min"
    case maximum = "@max"
    case unionOfObjects = "@unionOfObjects"
    case distinctUnionOfObjects = "@distinctUnionOfObjects"
    case unionOfArrays = "@unionOfArrays"
    case distinctUnionOfArrays = "@distinctUnionOfArrays"
    case unionOfSets = "@unionOfSets"
    case distinctUnionOfSets = "@distinctUnionOfSets"
    case firstObject = "@firstObject"
    case lastObject = "@lastObject"
    case allKeys = "@allKeys"
    case allValues = "@allValues"

    init(key: String) throws {
        guard let known = Self(rawValue: key) else {
            let suggestion = Suggestion.sentence(for: key, among: Self.allCases.map(\.rawValue))
            throw ErrorCode.general.error("\"\(key)\" is not a collection operator.\(suggestion)")
        }
        self = known
    }

    /// Whether the keys after the operator are read from each member first, as in `@sum.price`.
    var takesKeyPath: Bool { ![.count, .firstObject, .lastObject, .allKeys, .allValues].contains(self) }

    func apply(to collection: Constant) throws -> Constant {
        let members = try collection.members(for: rawValue)
        func union(of values: [Constant], isDistinct: Bool) -> Constant {
            let values = values.filter { $0 != .null }
            return isDistinct ? collection.collection(of: values.distinct) : .array(values)
        }
        switch self {
        case .count: return .integer(Int64(members.count))
        case .sum: return try Aggregate.sum.apply(to: members)
        case .average: return try Aggregate.average.apply(to: members)
        case .minimum: return try Aggregate.minimum.apply(to: members)
        case .maximum: return try Aggregate.maximum.apply(to: members)
        case .unionOfObjects, .distinctUnionOfObjects: return union(of: members, isDistinct: self != .unionOfObjects)
        case .unionOfArrays, .distinctUnionOfArrays, .unionOfSets, .distinctUnionOfSets:
            let values = try members.flatMap { try $0.members(for: rawValue) }
            return union(of: values, isDistinct: self == .distinctUnionOfArrays || self == .distinctUnionOfSets)
        case .firstObject: return members.first ?? .null
        case .lastObject: return members.last ?? .null
        case .allValues: return .array(members)
        case .allKeys:
            guard let dictionary = collection.dictionary else {
                throw ErrorCode.general.error("@allKeys needs a dictionary, but was given \(collection.kindName).")
            }
            return .array(dictionary.pairs.map { Constant($0.key) })
        }
    }
}
