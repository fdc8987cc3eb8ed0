import Foundation
import OpenCoreDataFoundation

extension MappingDefinition {
    /// A key of our own, beside Apple's.
    private static let checksumsKey: String = "OpenCoreDataModelChecksums"

    /// Reads a compiled mapping model: the contents of a `.cdm` file.
    package init(archive: Data) throws {
        self = try FormatError.reporting("The compiled mapping model") { try MappingDefinition(.root(of: archive)) }
    }

    init(_ root: ArchivedValue) throws {
        guard root.has("NSEntityMappings") else { throw FormatError("it is an archive of no mapping model") }
        self.init(entities: try root.elements("NSEntityMappings").map(EntityMappingDefinition.init))
        modelChecksums = try root.elements(Self.checksumsKey).map { try $0.string() }
    }

    /// The contents of a `.cdm` file. Equal mappings give equal bytes.
    ///
    /// - Throws: An error that names the entity mapping if it holds an app's code or values, such as a block.
    package func archive() throws -> Data {
        let mappings = try entities.enumerated().map { position, entity in
            do {
                return try entity.node(label: ["\(position)"])
            } catch let error as FormatError {
                throw ErrorCode.featureUnsupported.error(
                    "The entity mapping \(entity.name) cannot be archived: \(error.cause).")
            }
        }
        let byName = entities.enumerated().map { ($1.name, ArchiveNode.reference(["\($0)"])) }
        var fields: [String: ArchiveNode] = [
            "NSEntityMappings": .array(mappings, mutable: true),
            "NSEntityMappingsByName": .dictionary(byName, mutable: true),
        ]
        if !modelChecksums.isEmpty {
            fields[Self.checksumsKey] = .array(modelChecksums.map { .string($0) }, mutable: true)
        }
        return ArchiveNode.object(classes: ["NSMappingModel"], fields).archived()
    }
}

extension EntityMappingDefinition {
    fileprivate init(_ object: ArchivedValue) throws {
        let source = try object.string("NSSourceEntityName")
        let destination = try object.string("NSDestinationEntityName")
        self.init(
            name: try object.string("NSMappingName") ?? Self.defaultName(source: source, destination: destination),
            kind: try object.choice("NSMappingType"))
        (sourceName, destinationName) = (source, destination)
        sourceHash = try object.child("NSSourceEntityVersionHash")?.data()
        destinationHash = try object.child("NSDestinationEntityVersionHash")?.data()
        sourceExpression = try object.child("NSSourceExpression")?.expression()
        policyClassName = try object.string("NSEntityMigrationPolicyClassName").unless("")
        attributes = try object.elements("NSAttributeMappings").map(PropertyMappingDefinition.init)
        relationships = try object.elements("NSRelationshipMappings").map(PropertyMappingDefinition.init)
        userInfo = try object.child("NSUserInfo")?.constants() ?? [:]
    }

    /// `SourceToDestination`, or the name of the only entity.
    static func defaultName(source: String?, destination: String?) -> String {
        [source, destination].compactMap(\.self).joined(separator: "To")
    }

    fileprivate func node(label: [String]) throws -> ArchiveNode {
        let fields: [String: ArchiveNode] = [
            "NSMappingName": .string(name),
            "NSMappingType": .integer(kind.rawValue),
            "NSSourceEntityName": .string(sourceName),
            "NSSourceEntityVersionHash": sourceHash.map { .boxed(.data($0)) } ?? .null,
            "NSDestinationEntityName": .string(destinationName),
            "NSDestinationEntityVersionHash": destinationHash.map { .boxed(.data($0)) } ?? .null,
            "NSSourceExpression": try sourceExpression.map { try ArchiveNode($0) } ?? .null,
            "NSEntityMigrationPolicyClassName": .string(policyClassName),
            "NSAttributeMappings": .array(try attributes.map { try $0.node() }, mutable: true),
            "NSRelationshipMappings": .array(try relationships.map { try $0.node() }, mutable: true),
            "NSUserInfo": try ArchiveNode(userInfo: userInfo),
        ]
        return .object(classes: ["NSEntityMapping"], fields, label: label)
    }
}

extension PropertyMappingDefinition {
    fileprivate init(_ object: ArchivedValue) throws {
        self.init(
            name: try object.require("NSDestinationPropertyName").string(),
            expression: try object.child("NSValueExpression")?.expression())
        userInfo = try object.child("NSUserInfo")?.constants() ?? [:]
    }

    fileprivate func node() throws -> ArchiveNode {
        let fields: [String: ArchiveNode] = [
            "NSDestinationPropertyName": .string(name),
            "NSValueExpression": try expression.map { try ArchiveNode($0) } ?? .null,
            "NSUserInfo": try ArchiveNode(userInfo: userInfo),
            "NSPropertyTransforms": .null,
        ]
        return .object(classes: ["NSPropertyMapping"], fields)
    }
}

extension ArchiveNode {
    fileprivate init(userInfo: [String: Constant]) throws {
        let entries = try userInfo.sorted { $0.key < $1.key }.map { ($0.key, try ArchiveNode($0.value)) }
        self = entries.isEmpty ? .null : .dictionary(entries, mutable: true)
    }
}
