import Foundation

extension String {
    /// A string literal that is looked up in a table. Each interpolation is `%lld`, `%lf` or `%@` in its key.
    public struct LocalizationValue: ExpressibleByStringInterpolation, Equatable, Sendable {
        /// Collects the parts of an interpolated literal. The compiler calls it.
        public struct StringInterpolation: StringInterpolationProtocol, Sendable {
            fileprivate var text: LocalizationValue = ""

            /// Starts with no text.
            public init(literalCapacity: Int, interpolationCount: Int) {}

            /// Adds fixed text, whose percent signs are doubled in the key.
            public mutating func appendLiteral(_ literal: String) {
                text.key += literal.replacing("%", with: "%%")
                text.untranslated += literal
            }

            /// Adds a value's description. Unlike on Apple's platforms, numbers are not formatted for the locale.
            public mutating func appendInterpolation(_ value: some Any) {
                text.key += value is any BinaryInteger ? "%lld" : value is any BinaryFloatingPoint ? "%lf" : "%@"
                text.untranslated += "\(value)"
                text.arguments.append("\(value)")
            }
        }

        fileprivate var key: String
        /// The text when the table has no entry.
        fileprivate var untranslated: String
        private var arguments: [String] = []

        /// Takes a string that is known only at run time as the key.
        public init(_ value: String) { (key, untranslated) = (value, value) }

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
                return arguments.indices.contains(position) ? arguments[position] : String(match.0)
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
        self = translation == key ? value.untranslated : value.filling(translation)
    }
}
