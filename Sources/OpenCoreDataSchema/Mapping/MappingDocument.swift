import Foundation
import OpenCoreDataFoundation

/// An `xcmapping.xml` as its author left it, with most things implicit. `MappingCompiler` fills them in.
struct MappingDocument: Sendable {
    struct EntityMapping: Sendable {
        var name: String?
        var sourceName: String?
        var destinationName: String?
        var filter: String?
        var sourceExpression: ExpressionTree?
        var policyClassName: String?
        var attributes: [PropertyMapping]
        var relationships: [PropertyMapping]
        var userInfo: [String: Constant]
    }

    struct PropertyMapping: Sendable {
        var name: String
        var expression: ExpressionTree?
        /// For a relationship: the source objects, and the entity mapping that migrates them.
        var sources: ExpressionTree?
        var sourceMappingName: String?
        var userInfo: [String: Constant]
    }

    let sourceModel: ModelDefinition
    let destinationModel: ModelDefinition
    /// In the order in which they run.
    let entities: [EntityMapping]

    init(_ root: XMLTree) throws {
        guard root.tag == "database" else { throw root.failure("the root element is <\(root.tag)>, not <database>") }
        let store = try XMLStore(root)
        let roots = store.objects(ofType: "XDDEVMAPPINGMODEL")
        guard let document = roots.first, roots.count == 1 else {
            throw FormatError("it holds \(roots.count) objects of the type XDDEVMAPPINGMODEL, and should hold one")
        }
        func model(_ name: String) throws -> ModelDefinition {
            guard let model = try document.unarchive(name, with: EditorModelReader.read) else {
                throw document.element.failure("\(name), the copy of a model, is missing")
            }
            return model
        }
        let (source, destination) = (try model("sourcemodeldata"), try model("destinationmodeldata"))
        (sourceModel, destinationModel) = (source, destination)
        let (sourceNames, destinationNames) = (Set(source.entities.map(\.name)), Set(destination.entities.map(\.name)))
        // Xcode leaves deleted entity mappings in the file, so only those that the root lists count.
        entities = try store.members("entitymappings", of: document, type: "XDDEVENTITYMAPPING")
            .map { object in
                try Self.check(object, "sourcename", isIn: sourceNames)
                try Self.check(object, "destinationname", isIn: destinationNames)
                guard let number = Int(object["mappingnumber"] ?? "0") else {
                    throw object.element.failure("the mappingnumber is not a whole number")
                }
                return (number: number, mapping: try EntityMapping(object, in: store))
            }
            .sorted { $0.number < $1.number }.map(\.mapping)
            // A row that was added and never filled in.
            .filter { $0.sourceName != nil || $0.destinationName != nil || $0.policyClassName != nil }
    }

    private static func check(_ object: XMLStore.Object, _ field: String, isIn names: Set<String>) throws {
        guard let name = object[field], !names.contains(name) else { return }
        throw object.element.failure("the \(field) is \(name), and the mapping's copy of that model has no such entity")
    }
}

extension MappingDocument.EntityMapping {
    fileprivate init(_ object: XMLStore.Object, in store: XMLStore) throws {
        func properties(_ name: String, type: String) throws -> [MappingDocument.PropertyMapping] {
            try store.members(name, of: object, type: type).map(MappingDocument.PropertyMapping.init)
                .sorted { $0.name < $1.name }
        }
        // No file with a custom fetch has been seen, so its attribute is known only by what it must hold.
        let customFetch = object.element.all("attribute").filter { $0["type"] == "binary" }
            .compactMap { $0["name"] }.first { $0.contains("expression") }
        self.init(
            name: object["name"], sourceName: object["sourcename"], destinationName: object["destinationname"],
            filter: object["sourcefilterpredicatestring"],
            sourceExpression: try customFetch.flatMap { try object.unarchive($0) { try $0.expression() } },
            policyClassName: object["migrationpolicyclassname"],
            attributes: try properties("attributemappings", type: "XDDEVATTRIBUTEMAPPING"),
            relationships: try properties("relationshipmappings", type: "XDDEVRELATIONSHIPMAPPING"),
            userInfo: try object.userInfo())
    }
}

extension MappingDocument.PropertyMapping {
    fileprivate init(_ object: XMLStore.Object) throws {
        guard let name = object["name"] else { throw object.element.failure("a property mapping has no name") }
        self.init(
            name: name, expression: try object.unarchive("valueexpressiondata") { try $0.expression() },
            sourceMappingName: object["sourcemappingname"], userInfo: try object.userInfo())
        guard expression == nil else { return }
        let field = XMLTree(
            tag: "relationship mapping", attributes: ["name": name, "sourcekeypath": object["sourcekeypath"] ?? ""],
            line: object.element.line)
        sources = try field.parse("sourcekeypath") { text in
            let path = try ExpressionTree(parsing: text)
            return if case .keyPath(.evaluatedObject, let keys) = path { .keyPath(.variable("source"), keys) } else {
                path
            }
        }
    }
}

extension XMLStore.Object {
    fileprivate func userInfo() throws -> [String: Constant] {
        try unarchive("userinfodata") { try $0.constants() } ?? [:]
    }
}
