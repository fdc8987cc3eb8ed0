extension String? {
    /// Nil in place of a value that only spells out the default.
    func unless(_ implied: String?) -> String? { self == implied ? nil : self }
}
