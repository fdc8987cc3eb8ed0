/// Swift source as it is written for Apple's platforms.
package struct SourceFile: Sendable {
    /// What compiler errors and test failures will point at.
    package let path: String
    package let text: String

    package init(path: String, text: String) {
        self.path = path
        self.text = text
    }
}
