/// A test of one text against a pattern.
package enum TextOperation: Int, CaseIterable, Sendable {
    case beginsWith, endsWith, contains, like, matches
}
