import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension PropertyDefinition {
    /// Such as `String` or `to-many Book`.
    var typeText: String {
        switch kind {
        case .attribute(let attribute): attribute.type.name
        case .relationship(let link): "\(link.isToMany ? "to-many" : "to-one") \(link.destination ?? "")"
        case .fetched(let fetch): "fetched \(fetch.entity ?? "")"
        }
    }

    /// The settings worth a mention in a table.
    var traits: [String] {
        var traits: [String?] = [isOptional ? "optional" : nil, isTransient ? "transient" : nil]
        switch kind {
        case .attribute(let attribute):
            traits += [
                attribute.defaultField.map { "default \($0.json.compact.fitted(to: 40))" },
                attribute.allowsExternalStorage ? "external storage" : nil,
                attribute.transformerName.map { "transformer \($0)" },
                attribute.derivation.map { "derived from \($0.format)" },
            ]
            traits += attribute.elements.flatMap(\.leafTexts)
        case .relationship(let link):
            traits += [
                link.isOrdered ? "ordered" : nil, link.inverse.map { "inverse \($0)" } ?? "no inverse",
                "delete rule \(link.deleteRule)",
            ]
        case .fetched(let fetch):
            traits.append(fetch.predicate?.format)
        }
        return traits.compactMap(\.self) + validationRules.map(\.predicate.format)
    }

    /// Such as `point.x: Double`, for each innermost element.
    private var leafTexts: [String] {
        guard case .attribute(let attribute) = kind, !attribute.elements.isEmpty else {
            return ["\(name): \(typeText)"]
        }
        return attribute.elements.flatMap(\.leafTexts).map { "\(name).\($0)" }
    }

    func json(entityName: String) -> JSON {
        let particulars: [(key: String, value: JSON)] =
            switch kind {
            case .attribute(let attribute):
                [
                    ("kind", .string("attribute")), ("type", .string(attribute.type.name)),
                    ("default", attribute.defaultField?.json ?? .null),
                    ("externalStorage", .boolean(attribute.allowsExternalStorage)),
                    ("transformer", JSON(attribute.transformerName)),
                    ("derivation", JSON(attribute.derivation?.format)),
                    ("elements", .array(attribute.elements.map { $0.json(entityName: entityName) })),
                ]
            case .relationship(let link):
                [
                    ("kind", .string("relationship")), ("destination", JSON(link.destination)),
                    ("inverse", JSON(link.inverse)), ("toMany", .boolean(link.isToMany)),
                    ("ordered", .boolean(link.isOrdered)), ("minCount", JSON(link.minCount)),
                    ("maxCount", JSON(link.maxCount)), ("deleteRule", .string("\(link.deleteRule)")),
                ]
            case .fetched(let fetch):
                [
                    ("kind", .string("fetched")), ("destination", JSON(fetch.entity)),
                    ("predicate", JSON(fetch.predicate?.format)),
                ]
            }
        let shared: [(key: String, value: JSON)] = [
            ("optional", .boolean(isOptional)), ("transient", .boolean(isTransient)),
            ("validation", JSON(validationRules.map(\.predicate.format))),
            ("hash", .string(versionHash(entityName: entityName).base64EncodedString())),
        ]
        return .object([("name", .string(name))] + particulars + shared)
    }
}

extension AttributeDefinition {
    /// The default as `coredata query` would print it. Nil without one, or if it is an app's own object.
    fileprivate var defaultField: Field? {
        switch defaultValue {
        case .boolean(let flag): .boolean(flag)
        case .integer(let integer): type == .boolean ? .boolean(integer != 0) : .number(String(integer))
        case .double(let real): Field(real, isFloat: type == .float)
        case .decimal(let decimal): .decimal(decimal.description)
        case .string(let text): .text(text)
        case .date(let date): Field(date: date.timeIntervalSinceReferenceDate)
        case .uuid(let uuid): .text(uuid.uuidString)
        case .url(let url): .text(url.absoluteString)
        case .data(let data): .bytes(data)
        case .null, .array, .set, .object: nil
        }
    }
}
