import Foundation

extension String {
    /// A string literal that is looked up in a table. Each interpolation is `%lld`, `%lf` or `%@` in its key.
    public struct LocalizationValue: ExpressibleByStringInterpolation, StringInterpolationProtocol, Equatable, Sendable
    {
        fileprivate var key: String = ""
        /// The text when the table has no entry.
        fileprivate var untranslated: String = ""
        fileprivate var arguments: [String] = []

        public init(_ value: String) { (key, untranslated) = (value, value) }

        public init(stringLiteral value: String) { self.init(value) }

        public init(stringInterpolation: Self) { self = stringInterpolation }

        public init(literalCapacity: Int, interpolationCount: Int) {}

        public mutating func appendLiteral(_ literal: String) {
            key += literal.replacing("%", with: "%%")
            untranslated += literal
        }

        public mutating func appendInterpolation(_ value: some Any) {
            key += value is any BinaryInteger ? "%lld" : value is any BinaryFloatingPoint ? "%lf" : "%@"
            untranslated += "\(value)"
            arguments.append("\(value)")
        }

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
