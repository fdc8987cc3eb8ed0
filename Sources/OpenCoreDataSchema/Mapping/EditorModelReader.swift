import Foundation
import OpenCoreDataFoundation

/// Reads the copy of a model in an `.xcmappingmodel`, which is an archive of the objects of Xcode's editor.
///
/// They hold the same settings as a model's XML, so they are respelled as that and compiled by its reader. Indexes,
/// configurations, fetch requests, fetched properties and user info play no part in a mapping, and are left out.
enum EditorModelReader {
    static func read(_ root: ArchivedValue) throws -> ModelDefinition {
        guard let package = try root.child("_xd_rootPackage") else { throw FormatError("there is no model") }
        let entities = try package.members("Classes").filter { $0.className == "XDPMEntity" }.map(entity)
        let identifier = try root.string("_modelVersionIdentifier")
        return try ModelXMLReader.read(element("model", ["userDefinedModelVersionIdentifier": identifier], entities))
    }

    private static func entity(_ object: ArchivedValue) throws -> XMLTree {
        let settings = try Settings(of: object)
        let parent = try object.members("Generalizations").first?.require("_general")
        let constraints = try (settings["XDPMUniquenessConstraints"]?.elements() ?? []).map { names in
            element(
                "uniquenessConstraint", [:],
                try names.elements().map { element("constraint", ["value": try $0.name()]) })
        }
        return element(
            "entity",
            [
                "name": try object.name(), "parentEntity": try parent?.name(),
                "representedClassName": try settings.text("XD_PSK_entityClassName"),
                "isAbstract": try settings.text("XD_PSK_isAbstract"),
                "versionHashModifier": try settings.text("XD_PSK_versionHashModifier"),
                "elementID": try settings.text("XD_PSK_elementID"),
            ],
            try object.members("OwnedAttributes").compactMap(property)
                + [element("uniquenessConstraints", [:], constraints)])
    }

    private static func property(_ object: ArchivedValue) throws -> XMLTree? {
        let isAttribute = object.className == "XDPMAttribute"
        guard isAttribute || object.className == "XDPMRelationship" else { return nil }
        let settings = try Settings(of: object)
        var fields: [String: String?] = ["name": try object.name()]
        for (field, key) in propertyKeys { fields[field] = try settings.text(key) }
        if isAttribute {
            fields["attributeType"] = try settings.choice("XD_PAttK_attributeType", as: AttributeType.self)?.name
            // Where the copy keeps the elements of a composite is not known.
            if fields["attributeType"] == AttributeType.composite.name { fields["attributeType"] = nil }
        } else {
            fields["destinationEntity"] = try settings["XD_PRK_destination"]?.name()
            fields["inverseName"] = try settings["XD_PRK_inverseRelationship"]?.name()
            fields["deletionRule"] = try settings.choice("XD_PRK_deleteRule", as: DeleteRule.self)?.name
        }
        return element(isAttribute ? "attribute" : "relationship", fields)
    }

    /// A property's settings that are plain values, by their names in a model's XML.
    private static let propertyKeys: [String: String] = [
        "optional": "XD_PPSK_isOptional",
        "transient": "XD_PPSK_isTransient",
        "versionHashModifier": "XD_PPSK_versionHashModifier",
        "elementID": "XD_PPSK_elementID",
        "allowsExternalBinaryDataStorage": "XD_PAttK_allowsExternalBinaryDataStorage",
        "valueTransformerName": "XD_PAttK_valueTransformerName",
        "defaultValueString": "XD_PAttK_defaultValueAsString",
        "minValueString": "XD_PAttK_minValueString",
        "maxValueString": "XD_PAttK_maxValueString",
        "regularExpressionString": "XD_PAttK_regularExpressionString",
        "toMany": "XD_PRK_isToMany",
        "ordered": "XD_PRK_ordered",
        "minCount": "XD_PRK_minCount",
        "maxCount": "XD_PRK_maxCount",
    ]

    private static func element(_ tag: String, _ fields: [String: String?], _ children: [XMLTree] = []) -> XMLTree {
        XMLTree(tag: tag, attributes: fields.compactMapValues(\.self), line: 1, children: children)
    }
}

/// The settings of an entity or a property, which the editor spreads over several "stereotypes".
private struct Settings {
    private var values: [String: ArchivedValue] = [:]

    init(of object: ArchivedValue) throws {
        for stereotype in try object.members("Stereotypes") {
            for setting in try stereotype.members("OwnedAttributes") {
                values[try setting.name()] = try setting.child("_default")
            }
        }
    }

    subscript(key: String) -> ArchivedValue? { values[key] }

    /// As a model's XML spells it.
    func text(_ key: String) throws -> String? {
        switch try values[key]?.constant() {
        case .boolean(let flag): flag ? "YES" : "NO"
        case .integer(let number): String(number)
        case .string(let text): text
        case nil, .null: nil
        default: throw FormatError("\(key) is not a string, a whole number or a Boolean")
        }
    }

    func choice<Choice: RawRepresentable<UInt>>(_ key: String, as _: Choice.Type) throws -> Choice? {
        try text(key).map { text in
            guard let choice = UInt(text).flatMap(Choice.init) else {
                throw FormatError.unsupported("the value \(text) for \(key)")
            }
            return choice
        }
    }
}

extension ArchivedValue {
    /// The name of one of the editor's objects, or a string that stands for it.
    fileprivate func name() throws -> String { try string("_name") ?? string() }

    /// The members of one of an object's "buckets", which are arrays or dictionaries.
    fileprivate func members(_ bucket: String) throws -> [ArchivedValue] { try elements("XDBucketFor\(bucket)storage") }
}
