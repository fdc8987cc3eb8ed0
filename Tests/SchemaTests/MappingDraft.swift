import Foundation
import OpenCoreDataFoundation

@testable import OpenCoreDataSchema

/// Writes an `xcmapping.xml` with the parts of Xcode's format that are read here. Xcode itself needs more to open one.
struct MappingDraft {
    struct Entity {
        var source: String?
        var destination: String?
        /// More attributes of the object, such as `name`, `sourcefilterpredicatestring` and `migrationpolicyclassname`.
        var fields: [String: String] = [:]
        /// Value expressions by property. Every other property of the destination is left implicit.
        var values: [String: String] = [:]
        /// `sourcekeypath` and `sourcemappingname` by relationship.
        var links: [String: [String: String]] = [:]
        var userInfo: [String: String] = [:]
        /// Whether it is left in the file without being listed, as Xcode leaves one.
        var isDeleted: Bool = false
    }

    let source: ModelDefinition
    let destination: ModelDefinition
    let entities: [Entity]

    func xml() throws -> String {
        var objects: [String] = []
        func add(
            _ type: String, _ fields: [String: String], _ data: [String: ArchiveNode], _ links: [String: [String]] = [:]
        ) -> String {
            let id = "z\(objects.count + 101)"
            objects.append(Self.object(type, id: id, fields, data, links))
            return id
        }
        var listed: [String] = []
        for (position, entity) in entities.enumerated() {
            var members: [String: [String]] = [:]
            for property in properties(of: entity.destination) {
                guard let kind = property.editorKind?.lowercased() else { continue }
                let fields = (entity.links[property.name] ?? [:]).merging(["name": property.name]) { $1 }
                let value = try entity.values[property.name].map { try ArchiveNode(ExpressionTree(parsing: $0)) }
                members["\(kind)mappings", default: []].append(
                    add("XDDEV\(kind.uppercased())MAPPING", fields, value.map { ["valueexpressiondata": $0] } ?? [:]))
            }
            var fields = entity.fields.merging(["mappingnumber": "\(position + 1)"]) { own, _ in own }
            (fields["sourcename"], fields["destinationname"]) = (entity.source, entity.destination)
            let userInfo = entity.userInfo.sorted { $0.key < $1.key }.map { ($0.key, ArchiveNode.string($0.value)) }
            let id = add(
                "XDDEVENTITYMAPPING", fields, userInfo.isEmpty ? [:] : ["userinfodata": .dictionary(userInfo)], members)
            if !entity.isDeleted { listed.append(id) }
        }
        let models = ["sourcemodeldata": source.editorNode, "destinationmodeldata": destination.editorNode]
        _ = add("XDDEVMAPPINGMODEL", [:], models, ["entitymappings": listed])
        return """
            <?xml version="1.0" standalone="yes"?>
            <!DOCTYPE database SYSTEM "file:///System/Library/DTDs/CoreData.dtd">
            <database>
            \(objects.joined(separator: "\n"))
            </database>

            """
    }

    private func properties(of name: String?) -> [PropertyDefinition] {
        destination.entities.first { $0.name == name }.map { properties(of: $0.parent) + $0.properties } ?? []
    }

    private static func object(
        _ type: String, id: String, _ fields: [String: String], _ data: [String: ArchiveNode],
        _ links: [String: [String]]
    ) -> String {
        let texts = fields.map { name, text in
            let escaped = text.replacing("<", with: "\\u3c00").replacing(">", with: "\\u3e00").replacing(
                "&", with: "\\u2600")
            return #"<attribute name="\#(name)" type="string">\#(escaped)</attribute>"#
        }
        let archives = data.map { name, node in
            let text = node.archived().base64EncodedString(options: [.lineLength76Characters, .endLineWithLineFeed])
            return #"<attribute name="\#(name)" type="binary">\#(text)</attribute>"#
        }
        let members = links.map {
            #"<relationship name="\#($0)" idrefs="\#($1.joined(separator: " "))"></relationship>"#
        }
        let lines = (texts.sorted() + archives.sorted() + members.sorted()).map { "        \($0)\n" }
        return "    <object type=\"\(type)\" id=\"\(id)\">\n\(lines.joined())    </object>"
    }
}

extension ModelDefinition {
    fileprivate var editorNode: ArchiveNode {
        let package = ArchiveNode.editor("XDModelPackage", "", ["Classes": entities.map(\.editorNode)])
        return .object(classes: ["XDPMModel"], ["_xd_rootPackage": package])
    }
}

extension EntityDefinition {
    fileprivate var editorNode: ArchiveNode {
        let settings: [String: ArchiveNode] = [
            "XD_PSK_isAbstract": .boxed(.boolean(isAbstract)), "XD_PSK_elementID": .string(renamingIdentifier),
            "XD_PSK_versionHashModifier": .string(versionHashModifier),
            "XDPMUniquenessConstraints": .array(uniquenessConstraints.map { .array($0.map(ArchiveNode.string)) }),
        ]
        let parents = [parent].compactMap(\.self).map {
            ArchiveNode.object(classes: ["XDUMLGeneralizationImp"], ["_general": .reference([$0])])
        }
        let buckets = [
            "Stereotypes": [ArchiveNode.stereotype(settings)], "Generalizations": parents,
            "OwnedAttributes": properties.compactMap(\.editorNode),
        ]
        return .editor("XDPMEntity", name, buckets, label: [name])
    }
}

extension PropertyDefinition {
    fileprivate var editorKind: String? {
        switch kind {
        case .attribute: "Attribute"
        case .relationship: "Relationship"
        case .fetched: nil
        }
    }

    fileprivate var editorNode: ArchiveNode? {
        var settings: [String: ArchiveNode] = [
            "XD_PPSK_isOptional": .boxed(.boolean(isOptional)), "XD_PPSK_isTransient": .boxed(.boolean(isTransient)),
            "XD_PPSK_elementID": .string(renamingIdentifier),
            "XD_PPSK_versionHashModifier": .string(versionHashModifier),
        ]
        if let attribute {
            settings["XD_PAttK_attributeType"] = .boxed(.integer(Int64(attribute.type.rawValue)))
            settings["XD_PAttK_allowsExternalBinaryDataStorage"] = .boxed(.boolean(attribute.allowsExternalStorage))
        } else if case .relationship(let relationship) = kind {
            settings["XD_PRK_destination"] = relationship.destination.map { .reference([$0]) }
            settings["XD_PRK_inverseRelationship"] = relationship.inverse.map { .editor("XDPMRelationship", $0, [:]) }
            settings["XD_PRK_isToMany"] = .boxed(.boolean(relationship.isToMany))
            settings["XD_PRK_ordered"] = .boxed(.boolean(relationship.isOrdered))
            settings["XD_PRK_minCount"] = .boxed(.integer(Int64(relationship.minCount)))
            settings["XD_PRK_maxCount"] = .boxed(.integer(Int64(relationship.maxCount)))
            settings["XD_PRK_deleteRule"] = .boxed(.integer(Int64(relationship.deleteRule.rawValue)))
        }
        return editorKind.map { .editor("XDPM\($0)", name, ["Stereotypes": [.stereotype(settings)]]) }
    }
}

extension ArchiveNode {
    fileprivate static func editor(
        _ type: String, _ name: String, _ buckets: [String: [ArchiveNode]], label: [String]? = nil
    ) -> ArchiveNode {
        var fields: [String: ArchiveNode] = ["_name": .string(name)]
        for (bucket, members) in buckets { fields["XDBucketFor\(bucket)storage"] = .array(members) }
        return .object(classes: [type], fields, label: label)
    }

    fileprivate static func stereotype(_ settings: [String: ArchiveNode]) -> ArchiveNode {
        let members = settings.sorted { $0.key < $1.key }.map {
            ArchiveNode.object(classes: ["XDUMLPropertyImp"], ["_name": .string($0.key), "_default": $0.value])
        }
        return .editor("XDUMLStereotypeImp", "", ["OwnedAttributes": members])
    }
}
