import OpenCoreDataSchema

/// SQL text with a `?` for each binding. Interpolation takes no plain string, so a value cannot slip into the text.
package struct SQL: Equatable, Sendable {
    package enum Binding: Equatable, Sendable {
        case value(Value)
        /// A whole set as one parameter, for `SQLDialect.isAmong(_:)`.
        case set([Value])
    }

    package private(set) var text: String
    package private(set) var bindings: [Binding] = []

    /// Keywords and punctuation; never a name from a model or a value.
    package init(verbatim text: String) { self.text = text }

    package init(_ binding: Binding) {
        text = "?"
        bindings = [binding]
    }

    /// A quoted identifier. In an expression it must follow a table's name, because SQLite reads an unknown
    /// unqualified one as a string.
    package init(name: String) {
        let quote = UInt8(ascii: "\"")
        guard name.utf8.contains(quote) else {
            text = "\"\(name)\""
            return
        }
        // By bytes, since a quote with a combining mark is another character, and still ends the name.
        let doubled: [UInt8] = name.utf8.flatMap { $0 == quote ? [quote, quote] : [$0] }
        text = "\"\(String(decoding: doubled, as: UTF8.self))\""
    }

    /// The value, if this is nothing but its parameter.
    package var constant: Value? {
        guard text == "?", case .value(let value)? = bindings.first else { return nil }
        return value
    }

    func withFirstBinding(_ value: Value) -> SQL {
        var sql = self
        sql.bindings[0] = .value(value)
        return sql
    }

    package static func += (left: inout SQL, right: SQL) {
        left.text += right.text
        if !right.bindings.isEmpty { left.bindings += right.bindings }
    }
}

extension SQL: ExpressibleByStringInterpolation {
    package struct StringInterpolation: StringInterpolationProtocol {
        fileprivate var sql: SQL = SQL(verbatim: "")

        /// Growing a string step by step takes much of the time of a small fetch. A short one needs no memory of its own.
        package init(literalCapacity: Int, interpolationCount: Int) {
            if literalCapacity > 4 { sql.text.reserveCapacity(literalCapacity + 48 * interpolationCount) }
        }

        package mutating func appendLiteral(_ literal: String) { sql.text += literal }

        package mutating func appendInterpolation(_ part: SQL) { sql += part }

        package mutating func appendInterpolation(_ parts: [SQL]) { sql += parts.joined(by: ", ") }

        package mutating func appendInterpolation(name: String) { sql += SQL(name: name) }

        package mutating func appendInterpolation(bind value: Value) { sql += SQL(.value(value)) }

        /// For numbers that belong to the statement's shape, such as those of entities.
        package mutating func appendInterpolation(literal number: some BinaryInteger) { sql.text += String(number) }
    }

    package init(stringLiteral text: String) { self.init(verbatim: text) }

    package init(stringInterpolation: StringInterpolation) { self = stringInterpolation.sql }
}

extension [SQL] {
    package func joined(by separator: SQL) -> SQL {
        if count == 1 { return self[0] }
        var result: SQL = ""
        for (index, part) in enumerated() {
            if index > 0 { result += separator }
            result += part
        }
        return result
    }
}
