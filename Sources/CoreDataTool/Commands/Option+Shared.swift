import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation

extension Option {
    static let requiredModel = Option(
        name: "--model", placeholder: "M", help: "An .xcdatamodeld, .xcdatamodel, .momd or .mom.", isRequired: true)

    static let model = Option(
        name: "--model", placeholder: "M",
        help: "An .xcdatamodeld, .xcdatamodel, .momd or .mom. The default is the store's own model.")

    static let predicate = Option(
        name: "--where", placeholder: "PREDICATE", help: "Only objects that match, in NSPredicate's format.")

    static let requiredPredicate = Option(
        name: "--where", placeholder: "PREDICATE", help: "The objects, in NSPredicate's format. TRUEPREDICATE is all.",
        isRequired: true)

    static let decode = Option(
        name: "--decode", help: "Print archives, property lists and JSON as their contents, not as Base64.")

    static let skipUnreadable = Option(
        name: "--skip-unreadable", help: "Go on past a value that cannot be read, such as a missing external file.")

    static let keyFile = Option(
        name: "--key-file", placeholder: "FILE", help: "Holds an encrypted store's key. The default is $COREDATA_KEY.")

    static let newKeyFile = Option(
        name: "--new-key-file", placeholder: "FILE",
        help: "Holds the key to encrypt with. The default is $COREDATA_NEW_KEY.")

    static let decrypt = Option(name: "--decrypt", help: "Write the store without encryption.")
}

extension Arguments {
    func predicate(_ option: Option = .predicate) throws -> PredicateTree? {
        try value(of: option).map { try PredicateTree(parsing: $0) }
    }

    /// The items of an option such as `--columns a,b`. A comma in brackets or quotes belongs to its item.
    func list(of option: Option) throws(UsageError) -> [String] {
        var items: [String] = []
        for text in values(of: option) {
            var (depth, quote) = (0, Character?.none)
            let parts = text.split(omittingEmptySubsequences: false) { character in
                if character == quote || quote == nil && "'\"".contains(character) {
                    quote = quote == nil ? character : nil
                }
                if quote == nil { depth += "({".contains(character) ? 1 : ")}".contains(character) ? -1 : 0 }
                return character == "," && depth == 0 && quote == nil
            }
            items += parts.map { $0.trimmingCharacters(in: .whitespaces) }
        }
        guard !items.contains("") else { throw UsageError("\(option.spelling) has an empty name.") }
        return items
    }
}
