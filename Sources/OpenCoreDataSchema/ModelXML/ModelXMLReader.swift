import Foundation
import OpenCoreDataFoundation

/// Reads the `contents` file of an `.xcdatamodel`, giving what Apple's compiler would make of it.
///
/// Names are not resolved here, since a model may be completed by merging. Unknown elements are editor data.
struct ModelXMLReader {
    /// Composites can contain each other, so a short file could stand for a huge or endless attribute.
    private static let compositeDepthLimit: Int = 16
    private static let compositeElementLimit: Int = 100_000

    private let composites: [String: XMLTree]
    private var compositeElementCount: Int = 0

    static func read(_ root: XMLTree) throws -> ModelDefinition {
        guard root.tag == "model" else { throw root.failure("the root element is <\(root.tag)>, not <model>") }
        let composites = try root.all("composite").map { (try $0.require("name"), $0) }
        var reader = ModelXMLReader(composites: Dictionary(composites) { first, _ in first })
        var model = ModelDefinition(entities: try root.all("entity").map { try reader.entity($0) })
        try model.checkLimits()
        for element in root.all("configuration") {
            model.configurations[try element.require("name")] = try element.all("memberEntity").map {
                try $0.require("name")
            }
        }
        for element in root.all("fetchRequest") {
            model.fetchTemplates[try element.require("name")] = try fetch(element)
        }
        model.versionIdentifiers = root.attributes["userDefinedModelVersionIdentifier"].map { [$0] } ?? []
        return model
    }

    private mutating func entity(_ element: XMLTree) throws -> EntityDefinition {
        var entity = EntityDefinition(
            name: try element.require("name"), parent: element["parentEntity"],
            properties: try element.children.compactMap { try property($0, depth: 0) })
        entity.className = element["representedClassName"]
        entity.isAbstract = element.flag("isAbstract")
        entity.uniquenessConstraints = element.all("uniquenessConstraints", "uniquenessConstraint")
            .map { $0.all("constraint").compactMap { $0["value"] } }.filter { !$0.isEmpty }
        entity.indexes = try element.all("fetchIndex").map(Self.index)
        // The compiler also marks a property that has a fetch index to itself.
        let indexed = Set(entity.indexes.filter { $0.partialPredicate == nil }.map(\.elements))
        for (position, property) in entity.properties.enumerated()
        where !indexed.isEmpty && indexed.contains([.init(name: property.name)]) {
            entity.properties[position].isIndexed = true
        }
        entity.indexes += element.all("compoundIndexes", "compoundIndex").map { index in
            IndexDefinition(name: "", elements: index.all("index").compactMap { $0["value"] }.map { .init(name: $0) })
        }
        entity.versionHashModifier = element["versionHashModifier"]
        entity.renamingIdentifier = element.renamingIdentifier
        entity.userInfo = element.userInfo
        entity.codeGeneration = element["codeGenerationType"].flatMap { .init(rawValue: $0) }
        return entity
    }

    private static func index(_ element: XMLTree) throws -> IndexDefinition {
        let members = try element.all("fetchIndexElement").map { member in
            IndexDefinition.Element(
                name: try member["property"] ?? member["expression"] ?? member.require("property"),
                expression: try member.parse("expression") { try ExpressionTree(parsing: $0) },
                isAscending: member["order"] != "descending", isRTree: member["type"]?.lowercased() == "rtree")
        }
        var index = IndexDefinition(name: element["name"] ?? "", elements: members)
        index.partialPredicate = try element.predicate("partialIndexPredicate")
        return index
    }

    /// Nil for an element that is no property.
    private mutating func property(_ element: XMLTree, depth: Int) throws -> PropertyDefinition? {
        let kind: PropertyDefinition.Kind
        switch element.tag {
        case "attribute": kind = .attribute(try attribute(element, depth: depth))
        case "relationship": kind = .relationship(try Self.relationship(element))
        case "fetchedProperty":
            kind = .fetched(try element.all("fetchRequest").first.map(Self.fetch) ?? .init(entity: nil))
        default: return nil
        }
        var property = PropertyDefinition(
            name: try element.require("name"), kind: kind, isOptional: element.flag("optional"))
        property.isTransient = element.flag("transient")
        property.isIndexed = element.flag("indexed")
        property.isIndexedBySpotlight = element.flag("spotlightIndexingEnabled")
        property.versionHashModifier = element["versionHashModifier"]
        property.renamingIdentifier = element.renamingIdentifier
        property.userInfo = element.userInfo
        switch kind {
        case .attribute(let attribute):
            property.isReadOnly = attribute.derivation != nil
            property.validationRules = AttributeLiterals(element: element, type: attribute.type).validationRules
        case .fetched: (property.isTransient, property.isReadOnly) = (true, true)
        case .relationship: break
        }
        return property
    }

    private mutating func attribute(_ element: XMLTree, depth: Int) throws -> AttributeDefinition {
        let types = AttributeType.allCases.map { ($0.name, $0) }
        var attribute = AttributeDefinition(type: try element.choice("attributeType", among: types) ?? .undefined)
        attribute.defaultValue = AttributeLiterals(element: element, type: attribute.type).defaultValue
        attribute.valueClassName = element["customClassName"].unless(attribute.type.valueClassName)
        attribute.transformerName = element["valueTransformerName"]
        attribute.allowsExternalStorage = element.flag("allowsExternalBinaryDataStorage")
        attribute.isPreservedOnDeletion = element.flag("preserveAfterDeletion")
        attribute.allowsCloudEncryption = element.flag("allowsCloudEncryption")
        attribute.usesScalarType = element.flag("usesScalarValueType")
        if element.flag("derived") {
            attribute.derivation = try element.parse("derivationExpression") {
                try ExpressionTree(parsing: $0).compiledDerivation
            }
            guard attribute.derivation != nil else { throw element.lacks("derivationExpression") }
        }
        if attribute.type == .composite { attribute.elements = try compositeElements(of: element, depth: depth) }
        return attribute
    }

    private mutating func compositeElements(of element: XMLTree, depth: Int) throws -> [PropertyDefinition] {
        let known = element["composite"].flatMap { composites[$0] }
        guard let members = try (known ?? element.choice("composite", among: Array(composites)))?.all("attribute")
        else {
            throw element.lacks("composite")
        }
        compositeElementCount += members.count
        guard depth < Self.compositeDepthLimit, compositeElementCount <= Self.compositeElementLimit else {
            throw element.failure("the composite type of \(element.subject) contains itself, or is too large")
        }
        return try members.compactMap { try property($0, depth: depth + 1) }
    }

    private static func relationship(_ element: XMLTree) throws -> RelationshipDefinition {
        var relationship = RelationshipDefinition(
            destination: element["destinationEntity"], inverse: element["inverseName"],
            maxCount: element.flag("toMany") ? try element.integer("maxCount") : 1, isOrdered: element.flag("ordered"))
        relationship.minCount = try element.integer("minCount")
        let rules = DeleteRule.allCases.map { ($0.name, $0) }
        relationship.deleteRule = try element.choice("deletionRule", among: rules) ?? .nullify
        return relationship
    }

    private static func fetch(_ element: XMLTree) throws -> FetchDefinition {
        var request = FetchDefinition(entity: element["entity"], predicate: try element.predicate("predicateString"))
        request.resultType = UInt(clamping: try element.integer("resultType"))
        request.limit = try element.integer("fetchLimit")
        request.batchSize = try element.integer("fetchBatchSize")
        // In compiled models an absent flag has a new request's value, which depends on the result type.
        let (returnsIDs, returnsDictionaries) = (request.resultType == 1, request.resultType == 2)
        request.includesSubentities = element.flag("includeSubentities", absent: true)
        request.includesPropertyValues = element.flag("includePropertyValues", absent: !returnsIDs)
        request.includesPendingChanges = element.flag("includesPendingChanges", absent: !returnsDictionaries)
        request.returnsObjectsAsFaults = element.flag("returnObjectsAsFaults", absent: true)
        request.returnsDistinctResults = element.flag("returnDistinctResults")
        return request
    }
}
