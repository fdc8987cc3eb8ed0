import Foundation

/// What a tree is evaluated against.
struct Scope {
    /// The object as it was given, for blocks and subclasses.
    let original: Any?
    let object: Constant
    var variables: [String: Constant]
    /// What the caller of `expressionValue(with:context:)` passed, for blocks and subclasses.
    var context: NSMutableDictionary?

    init(_ object: Any?, variables: [String: Constant]) {
        original = object
        self.object = Constant(object)
        self.variables = variables
    }
}
