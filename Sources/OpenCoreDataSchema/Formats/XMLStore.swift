import Foundation
import OpenCoreDataFoundation

/// The objects of a Core Data XML store, which is what an `xcmapping.xml` is.
struct XMLStore {
    struct Object {
        let element: XMLTree

        /// The text of a string or number, unless it is unset or blank.
        subscript(name: String) -> String? {
            let text = field("attribute", name)?.text.trimmingCharacters(in: .whitespacesAndNewlines) ?? ""
            return text.isEmpty ? nil : Self.escapes.reduce(text) { $0.replacingOccurrences(of: $1.0, with: $1.1) }
        }

        /// The store writes the characters of XML's markup as their UTF-16 code units, low byte first.
        private static let escapes: [(String, String)] = [("\\u3c00", "<"), ("\\u3e00", ">"), ("\\u2600", "&")]

        /// Reads the keyed archive in a binary attribute, unless it is unset.
        func unarchive<Value>(_ name: String, with read: (ArchivedValue) throws -> Value) throws -> Value? {
            guard let field = field("attribute", name) else { return nil }
            // Base64 has no character at or below the space.
            guard let data = Data(base64Encoded: Data(field.text.utf8.filter { $0 > UInt8(ascii: " ") })) else {
                throw field.failure("\(name) is not Base64")
            }
            do {
                return data.isEmpty ? nil : try read(.root(of: data))
            } catch var error as FormatError {
                (error.cause, error.line) = ("in \(name), \(error.cause)", field.line)
                throw error
            }
        }

        fileprivate func field(_ tag: String, _ name: String) -> XMLTree? {
            element.children.first { $0.tag == tag && $0["name"] == name }
        }
    }

    private let objectsByID: [String: Object]

    init(_ root: XMLTree) throws {
        objectsByID = try Dictionary(root.all("object").map { (try $0.require("id"), Object(element: $0)) }) {
            throw $1.element.failure("this object has the same id as the one on line \($0.element.line)")
        }
    }

    func objects(ofType type: String) -> [Object] { objectsByID.values.filter { $0.element["type"] == type } }

    /// The members of a relationship, each of which must be of this type.
    func members(_ name: String, of object: Object, type: String) throws -> [Object] {
        guard let field = object.field("relationship", name) else { return [] }
        var seen: Set<Substring> = []
        return try (field["idrefs"] ?? "").split(whereSeparator: \.isWhitespace).map { id in
            guard let member = objectsByID[String(id)], member.element["type"] == type else {
                throw field.failure("\(name) refers to \(id), and no \(type) has that id")
            }
            guard seen.insert(id).inserted else { throw field.failure("\(name) refers to \(id) twice") }
            return member
        }
    }
}
