import Foundation
import OpenCoreDataFoundation

/// The spellings that all elements of a model file share.
extension XMLTree {
    /// The element in a message, such as `the attribute "title"`.
    var subject: String { self["name"].map { "the \(tag) \"\($0)\"" } ?? "<\(tag)>" }

    var renamingIdentifier: String? { (self["elementID"] ?? self["renamingIdentifier"]).unless(self["name"]) }

    var userInfo: [String: Constant] {
        let entries = all("userInfo", "entry").compactMap { entry in
            entry.attributes["key"].map { ($0, Constant.string(entry["value"] ?? "")) }
        }
        return Dictionary(entries) { _, last in last }
    }

    func flag(_ name: String, absent: Bool = false) -> Bool { self[name].map { $0 == "YES" } ?? absent }

    func require(_ name: String) throws -> String {
        guard let value = self[name] else { throw lacks(name) }
        return value
    }

    /// 0 when absent.
    func integer(_ name: String) throws -> Int {
        guard let number = Int(self[name]?.trimmingCharacters(in: .whitespaces) ?? "0") else {
            throw failure("the \(name) of \(subject) is not a whole number")
        }
        return number
    }

    func choice<Choice>(_ name: String, among choices: [(String, Choice)]) throws -> Choice? {
        guard let text = self[name] else { return nil }
        if let choice = choices.first(where: { $0.0 == text }) { return choice.1 }
        let known = choices.isEmpty ? "" : " (it can be \(choices.map(\.0).sorted().joined(separator: ", ")))"
        throw failure("\(subject) has the unknown \(name) \"\(text)\"\(known)")
    }

    func predicate(_ name: String) throws -> PredicateTree? {
        try parse(name) { try PredicateTree(parsing: $0) }
    }

    /// Nil when the attribute is absent or blank.
    func parse<Tree>(_ name: String, with parser: (String) throws -> Tree) throws -> Tree? {
        guard let text = self[name], !text.allSatisfy(\.isWhitespace) else { return nil }
        do {
            return try parser(text)
        } catch {
            let cause = error.localizedDescription
            throw failure(
                "the \(name) of \(subject) is malformed: \(cause.hasSuffix(".") ? cause.dropLast() : cause[...])")
        }
    }

    func lacks(_ name: String) -> FormatError { failure("\(subject) has no \(name)") }

    func failure(_ cause: String) -> FormatError { FormatError(cause, line: line) }
}
