/// The formats that compare a key path with their last argument, such as `code == %d` and `%K IN %@`.
///
/// Apps make these predicates in long loops, where parsing would take a sixth of each look-up.
enum KnownFormats {
    private struct Key: Hashable {
        let format: String
        /// The argument of a leading `%K`.
        let keyPath: String?
    }

    private static let capacity: Int = 256
    /// Each has nil on its right side, so that no argument is kept alive.
    private static let comparisons: Lock<[Key: Comparison]> = Lock([:])

    static func predicate(_ format: String, _ arguments: [Any?]) throws -> PredicateTree {
        func parse() throws -> (tree: PredicateTree, endsWithArgument: Bool) {
            var parser = try Parser(format, arguments: arguments)
            let tree = try parser.predicate()
            try parser.expect(.end, "AND, OR or the end")
            return (tree, parser.endsWithArgument)
        }
        let keyPath = arguments.count == 2 && format.hasPrefix("%K") ? arguments[0] as? String : nil
        guard arguments.count == (keyPath == nil ? 1 : 2) else { return try parse().tree }
        let key = Key(format: format, keyPath: keyPath)
        if var known = comparisons.withLock({ $0[key] }) {
            known.right = ExpressionTree(value: Constant(arguments[arguments.count - 1]))
            return .comparison(known)
        }
        let (tree, endsWithArgument) = try parse()
        guard endsWithArgument, case .comparison(var comparison) = tree,
            case .keyPath(.evaluatedObject, _) = comparison.left
        else { return tree }
        comparison.right = .constant(.null)
        comparisons.withLock {
            if $0.count == capacity { $0.removeAll() }
            $0[key] = comparison
        }
        return tree
    }
}
