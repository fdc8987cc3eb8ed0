extension ScalarFunction {
    /// Applies the function for `evaluate(with:)`. Nil when an argument is nil or the result is undefined.
    ///
    /// - Throws: An error for an argument of the wrong type, or when integer arithmetic overflows.
    func apply(to arguments: [Constant]) throws -> Constant {
        guard let first = arguments.first, let last = arguments.last, !first.isNull, !last.isNull else { return .null }
        // An object may have a length of its own.
        if self == .length { return try KeyPathReader.read("length", from: first) }
        if takesText { return .string(transform(try first.string(for: rawValue))) }
        let result = try calculate(Number(first, for: rawValue), Number(last, for: rawValue))
        return switch (self, first, last) {
        case (_, .date, .date): result.constant
        case (.add, .date, _), (.add, _, .date), (.subtract, .date, _): result.date
        default: result.constant
        }
    }
}

extension Aggregate {
    /// Reduces values for `evaluate(with:)` and the collection operators. The average or median of dates is a date.
    ///
    /// - Throws: An error for values of the wrong type, or when a sum of integers overflows.
    func apply(to members: [Constant]) throws -> Constant {
        var accumulator = Accumulator<Constant>(self)
        let needsNumbers = ![.count, .minimum, .maximum].contains(self)
        for member in members where !member.isNull {
            try accumulator.add(member)
            if needsNumbers { _ = try Number(member, for: rawValue) }
        }
        let result = try accumulator.result()
        guard self == .average || self == .median, case .date? = members.first(where: { !$0.isNull }) else {
            return result
        }
        return result.number.date
    }
}

extension Constant: Aggregable {
    package init(number: Number) { self = number.constant }

    package var isNull: Bool { self == .null }
    package var number: Number { Number(self) ?? .undefined }

    package func precedes(_ other: Constant) throws -> Bool { try compare(other) == .orderedAscending }

    /// A single value counts as a collection of one, as it does for each row of a grouped fetch.
    func valuesToReduce(for purpose: String) throws -> [Constant] {
        isNull || isCollection ? try members(for: purpose) : [self]
    }
}
