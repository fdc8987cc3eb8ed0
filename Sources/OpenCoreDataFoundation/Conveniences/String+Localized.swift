import Foundation

extension String {
    /// A string literal that is looked up in a table. Each interpolation is `%lld`, `%lf` or `%@` in its key.
    public struct LocalizationValue: ExpressibleByStringInterpolation, Hashable, Codable, Sendable {
        /// Collects the parts of an interpolated literal. The compiler calls it.
        public struct StringInterpolation: StringInterpolationProtocol, Sendable {
            fileprivate var text: LocalizationValue = ""

            /// Starts with no text.
            public init(literalCapacity: Int, interpolationCount: Int) {}

            /// Adds fixed text, whose percent signs are doubled in the key.
            public mutating func appendLiteral(_ literal: String) {
                text.key += literal.replacing("%", with: "%%")
            }

            /// Adds a value's description. Unlike on Apple's platforms, numbers are not formatted for the locale.
            public mutating func appendInterpolation(_ value: some Any) {
                let argument = Argument(value)
                text.key += argument.specifier
                text.arguments.append(argument)
            }
        }

        // SwiftData stores these two, so their names and the JSON of the arguments are Apple's.
        fileprivate var key: String
        private var arguments: [Argument] = []

        /// Takes a string that is known only at run time as the key.
        public init(_ value: String) { key = value }

        /// Takes a literal without interpolations as the key.
        public init(stringLiteral value: String) { self.init(value) }

        /// Takes the key and the arguments of an interpolated literal.
        public init(stringInterpolation: StringInterpolation) { self = stringInterpolation.text }

        /// Puts the arguments into a translation, which may number them to change their order.
        fileprivate func filling(_ translation: String) -> String {
            guard !arguments.isEmpty else { return translation }
            var next = 0
            return translation.replacing(/%%|%(?:([0-9]+)\$)?(?:@|l{0,2}[dfiu])/) { match in
                guard match.0 != "%%" else { return "%" }
                defer { next += 1 }
                let position = match.1.flatMap { Int($0) }.map { $0 - 1 } ?? next
                return (arguments.indices.contains(position) ? arguments[position].text : nil) ?? String(match.0)
            }
        }
    }

    /// The translation in the bundle's `.strings` table, or else the text itself. String catalogs are not read.
    public init(
        localized keyAndValue: LocalizationValue, table: String? = nil, bundle: Bundle? = nil,
        comment: StaticString? = nil
    ) {
        self.init(key: keyAndValue.key, value: keyAndValue, table: table, bundle: bundle)
    }

    /// The translation of the key in the bundle's `.strings` table, or else the default value.
    public init(
        localized key: StaticString, defaultValue: LocalizationValue, table: String? = nil, bundle: Bundle? = nil,
        comment: StaticString? = nil
    ) {
        self.init(key: key.description, value: defaultValue, table: table, bundle: bundle)
    }

    private init(key: String, value: LocalizationValue, table: String?, bundle: Bundle?) {
        let translation = (bundle ?? .main).localizedString(forKey: key, value: nil, table: table)
        self = value.filling(translation == key ? value.key : translation)
    }
}

private enum Argument: Hashable, Codable {
    enum Placeholder: Codable {
        case int, uint, float, double, object
    }

    case string(String)
    case int64(Int64)
    case uint64(UInt64)
    case float(Float)
    case double(Double)
    case placeholder(Placeholder)

    init(_ value: some Any) {
        self =
            switch value {
            case let whole as any BinaryInteger:
                Int64(exactly: whole).map(Self.int64) ?? .uint64(UInt64(clamping: whole))
            case let number as Float: .float(number)
            case let number as any BinaryFloatingPoint: .double(Double(number))
            default: .string("\(value)")
            }
    }

    var specifier: String {
        switch self {
        case .int64, .uint64: "%lld"
        case .float, .double: "%lf"
        case .string, .placeholder: "%@"
        }
    }

    var text: String? {
        switch self {
        case .string(let text): text
        case .int64(let number): number.description
        case .uint64(let number): number.description
        case .float(let number): number.description
        case .double(let number): number.description
        case .placeholder: nil
        }
    }
}
