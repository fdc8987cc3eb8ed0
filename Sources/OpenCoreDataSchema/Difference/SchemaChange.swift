/// One way in which two versions of a model differ.
package struct SchemaChange: Hashable, Sendable, CustomStringConvertible {
    /// What the change means for a lightweight migration.
    package enum Effect: Sendable {
        case keeps
        /// Stored values or objects are dropped.
        case drops
        /// A store migrates only if its data allow it.
        case depends
        /// No mapping can be inferred.
        case prevents
    }

    /// `Entity` or `Entity.property`.
    package let subject: String
    /// What follows the subject in a sentence.
    package let summary: String
    package let effect: Effect

    init(_ subject: String, _ summary: String, _ effect: Effect = .keeps) {
        self.subject = subject
        self.summary = summary
        self.effect = effect
    }

    package var description: String { "\(subject) \(summary)." }
}
