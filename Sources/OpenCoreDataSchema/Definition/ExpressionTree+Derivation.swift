import OpenCoreDataFoundation

extension ExpressionTree {
    /// A derivation as compiled models hold it, where `items.@count` is `count:(items)`.
    package var compiledDerivation: ExpressionTree {
        guard case .keyPath(let base, let keys) = self, keys.count > 1, let last = keys.last, last.hasPrefix("@")
        else { return self }
        return .function("\(last.dropFirst()):", [.keyPath(base, keys.dropLast())])
    }

    /// The text that is a derived attribute's version hash. The forms that a derivation can take are spelled here,
    /// so that no change to how predicates print can lock users out of their stores.
    var derivationText: String {
        switch compiledDerivation {
        case .keyPath(.evaluatedObject, let keys): keys.joined(separator: ".")
        case .function(let name, let arguments) where arguments.count <= 1:
            "\(name)(\(arguments.first?.derivationText ?? ""))"
        case let other: other.format
        }
    }
}
