import OpenCoreDataFoundation

// Until the predicate parser exists, a model that holds a predicate or an expression is refused.

extension PredicateTree {
    init(parsing text: String, arguments: [Constant]) throws {
        throw ErrorCode.featureUnsupported.error("Predicates cannot be parsed yet.")
    }
}

extension ExpressionTree {
    init(parsing text: String, arguments: [Constant]) throws {
        throw ErrorCode.featureUnsupported.error("Expressions cannot be parsed yet.")
    }

    var format: String { String(describing: self) }
}
