/// A column as its table declares it. A table that takes the place of another repeats those that were added by hand.
package struct ColumnDeclaration {
    /// In upper case.
    package let name: String
    /// With the name, the type, the default and the constraints.
    package let text: SQL

    package init(name: String, text: SQL) { (self.name, self.text) = (name, text) }
}
