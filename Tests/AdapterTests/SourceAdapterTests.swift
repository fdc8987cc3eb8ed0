import OpenCoreDataAdapter
import OpenCoreDataSchema
import Testing

/// What the rewriter writes and reports. That its output builds and runs is shown by Tests/PortedApp.
@Suite struct SourceAdapterTests {
    private func adapt(_ texts: String..., modules: Set<String> = []) throws -> (texts: [String], messages: [String]) {
        var item = EntityDefinition(
            name: "Item",
            properties: [
                PropertyDefinition(name: "title", kind: .attribute(AttributeDefinition(type: .string))),
                PropertyDefinition(
                    name: "parts", kind: .relationship(RelationshipDefinition(destination: "Item", maxCount: 0))),
            ])
        item.className = "App.Item"
        let files = texts.enumerated().map { SourceFile(path: "/\($0).swift", text: $1) }
        let result = SourceAdapter(
            files: files, models: [try Schema(ModelDefinition(entities: [item]))], importableModules: modules
        ).adapt()
        return (result.texts, result.diagnostics.map(\.description))
    }

    /// The first line of the author's own text, after the directive.
    private func firstLine(_ text: String, modules: Set<String> = []) throws -> String {
        let lines = try adapt(text, modules: modules).texts[0].split(separator: "\n")
        return lines[1].split(separator: " ").joined(separator: " ")
    }

    @Test(arguments: [
        ("let k = #keyPath(Item.title)", #"let k = "title""#),
        ("let k = #keyPath(App.Item.owner.URL)", #"let k = "owner.URL""#),
        ("let k = #keyPath(Item.URL.host)", #"let k = "URL.host""#),
        ("let k = #keyPath(owner.name)", #"let k = "owner.name""#),
        ("let k = #keyPath(Item.`default`)", #"let k = "default""#),
        (#"let k = "\(#keyPath(Item.title)) = 1""#, #"let k = "\("title") = 1""#),
        ("let s = #selector(NSString.caseInsensitiveCompare(_:))", #"let s = Selector("caseInsensitiveCompare:")"#),
        ("let s = #selector(Other.merge(from:into:))", #"let s = Selector("mergeFrom:into:")"#),
        ("let s = #selector(Other.handle(note:) as (Note) -> Void)", #"let s = Selector("handleWithNote:")"#),
        ("let s = #selector(setter: Item.title)", #"let s = Selector("setTitle:")"#),
        ("let r = try f() as! NSFetchRequest<T>", "let r = try NSFetchRequest<T>._viewing(f()) as! NSFetchRequest<T>"),
        ("let r = a ?? b as? NSFetchRequest<T>", "let r = a ?? NSFetchRequest<T>._viewing(b) as? NSFetchRequest<T>"),
        ("try a?.b ?? c as? Set<T> ?? []", "try _RelationshipSets.plain(a?.b ?? c) as? Set<T> ?? []"),
        ("a as NSSet as! Set<T>", "_RelationshipSets.plain(a as NSSet) as! Set<T>"),
        ("a as Set", "_RelationshipSets.bridged(a) as Set"),
        ("[a] as Set", "[a] as Set"),
        ("typealias S = Set<T>; a is S", "typealias S = Set<T>; _RelationshipSets.plain(a) is S"),
        ("func f<T>() { a as? T }", "func f<T>() { _RelationshipSets.plain(for: T.self, a) as? T }"),
        ("if case let s as Set<T> = a {}", "if case let s as Set<T> = _RelationshipSets.plain(a) {}"),
        (
            "switch (a, b) { case (_, _ as Set<T>): f() }",
            "switch (_RelationshipSets.plain(a), _RelationshipSets.plain(b)) { case (_, _ as Set<T>): f() }"
        ),
        ("switch a { case is NSMutableSet, is Set<T>: f() }", "switch a { case is NSMutableSet, is Set<T>: f() }"),
        ("mutableSetValue(forKey: k) as NSSet", "mutableSetValue(forKey: k) as NSSet"),
        ("let b = Bundle.init(for: Item.self)", "let b = Bundle._bundle(for: Item.self)"),
        ("@preconcurrency import UIKit.UIColor", "@preconcurrency import Foundation"),
        ("import os.log", "import OpenCoreDataOS"),
        ("let a = Bundle.main.bundleIdentifier!", "let a = Bundle.main._bundleIdentifier!"),
        ("let a = Bundle.main.bundleIdentifier ?? b", "let a = Bundle.main.bundleIdentifier ?? b"),
        ("import class Foundation.NSPredicate", "import CoreData"),
        ("let t: Foundation.UndoManager", "let t: OpenCoreDataFoundation.UndoManager"),
        ("Foundation.ValueTransformer.f()", "OpenCoreDataFoundation.ValueTransformer.f()"),
        ("import Foundation.NSDate", "import Foundation"),
        ("import Combine", "import Foundation"),
        ("@objc protocol Listener {}", "protocol Listener: AnyObject {}"),
    ])
    func rewrites(source: String, expected: String) throws {
        #expect(try firstLine(source) == expected)
    }

    @Test(arguments: [
        ##"let s = "#keyPath(A.b) @objc" + #"#selector(x)"# // @NSManaged var x: Int"##,
        "let r = Item.fetchRequest() as NSFetchRequest<Item>",
        "let u = router.urls(for: page, in: section)",
        "import struct Foundation.Date",
    ])
    func leavesAlone(source: String) throws {
        #expect(try firstLine(source) == source)
    }

    @Test func combineBecomesOpenCombineWhereThePackageHasIt() throws {
        let line = try firstLine("public import Combine", modules: ["OpenCombine", "OpenCombineFoundation"])
        #expect(line == "public import OpenCombine; public import OpenCombineFoundation")
        #expect(try firstLine("import Combine", modules: ["Combine", "OpenCombine"]) == "import Combine")
    }

    @Test(arguments: ["\n", "\r\n"]) func linesKeepTheirNumbers(lineEnd: String) throws {
        let source = [
            "\u{FEFF}@objc(Item)", "class Item: Base {", "  let k = #keyPath(", "Item.title)", "  let marker = 1", "}",
        ]
        let lines = try adapt(source.joined(separator: lineEnd)).texts[0].split(
            omittingEmptySubsequences: false, whereSeparator: \.isNewline)
        #expect(lines[0] == #"#sourceLocation(file: "/0.swift", line: 1)"#)
        #expect(lines.firstIndex { $0.contains("marker") } == 5)
    }

    @Test func anOverrideInAnExtensionIsReachedFromItsClass() throws {
        let result = try adapt(
            "class Item: Base {\n}", "#if DEBUG\nextension Item {\n  override func willSave() {}\n}\n#endif")
        #expect(
            result.texts[0].contains(
                """
                #if (DEBUG)
                #sourceLocation(file: "/1.swift", line: 3)
                override func willSave() { _Item_willSave() }
                #endif
                #sourceLocation(file: "/0.swift", line: 2)
                }
                """))
        #expect(result.texts[1].contains(" func _Item_willSave() {}") && !result.texts[1].contains("override"))
    }

    @Test func extensionsOfOtherModulesClassesStayPlain() throws {
        let text = try adapt("extension NSFetchRequest { @objc open func narrow() {} }").texts[0]
        #expect(text.contains(" public func narrow() {}") && !text.contains("_Members"))
    }

    @Test func propertiesAreComparedWithTheModel() throws {
        let messages = try adapt(
            """
            class Item: NSManagedObject {
                @NSManaged var titel: String
                @NSManaged var title: Int32
                @NSManaged var parts: NSOrderedSet?
                @NSManaged var primitiveTitle: String?
            }
            """
        ).messages
        #expect(
            messages == [
                "/0.swift:2:20: warning: Item.titel is @NSManaged, but is not in the model. "
                    + #"The entity Item has no property "titel". Did you mean "title"?"#,
                "/0.swift:3:27: warning: Item.title is declared as Int32, but Item.title in the model is an attribute of type String.",
                "/0.swift:4:27: warning: Item.parts is declared as NSOrderedSet?, but Item.parts in the model is a to-many relationship to Item.",
            ])
    }

    @Test(arguments: [
        ("extension Other { override func willSave() {} }", "declared outside the adapted files"),
        ("class A: B {}; extension A { override var x: Int { didSet {} } }", "observers of x"),
        ("class A: B { @NSManaged func polish(_ a: Int, _ b: Int) }", "no method for the selector polish::"),
        ("class A: B { @NSManaged var x = 1 }", "with a type and no value"),
        ("@objc protocol P { @objc optional var x: Int { get } }", "Only instance methods can be optional"),
        ("let k = #keyPath(1 + 2)", "must name a member"),
    ])
    func whatCannotBeAdaptedIsAnError(source: String, cause: String) throws {
        let messages = try adapt(source).messages
        #expect(messages.count == 1 && messages[0].hasPrefix("/0.swift:1:") && messages[0].contains("error: "))
        #expect(messages.first?.contains(cause) == true)
    }
}
