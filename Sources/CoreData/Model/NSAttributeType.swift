// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

import OpenCoreDataSchema

/// The type of an attribute's values.
public enum NSAttributeType: UInt, Sendable {
    /// For transient attributes only.
    case undefinedAttributeType = 0
    case integer16AttributeType = 100
    case integer32AttributeType = 200
    case integer64AttributeType = 300
    case decimalAttributeType = 400
    case doubleAttributeType = 500
    case floatAttributeType = 600
    case stringAttributeType = 700
    case booleanAttributeType = 800
    case dateAttributeType = 900
    case binaryDataAttributeType = 1000
    case UUIDAttributeType = 1100
    case URIAttributeType = 1200
    /// Any value that a `ValueTransformer` turns into bytes.
    case transformableAttributeType = 1800
    /// For transient attributes and the results of expressions only.
    case objectIDAttributeType = 2000
    case compositeAttributeType = 2100

    init(_ type: AttributeType) { self = NSAttributeType(rawValue: type.rawValue) ?? .undefinedAttributeType }

    var schemaType: AttributeType { AttributeType(rawValue: rawValue) ?? .undefined }
}

extension NSAttributeDescription {
    /// `NSAttributeType` under shorter names.
    public struct AttributeType: RawRepresentable, Hashable, Sendable {
        public var rawValue: NSAttributeType

        public init(rawValue: NSAttributeType) { self.rawValue = rawValue }

        public static let undefined = Self(rawValue: .undefinedAttributeType)
        public static let integer16 = Self(rawValue: .integer16AttributeType)
        public static let integer32 = Self(rawValue: .integer32AttributeType)
        public static let integer64 = Self(rawValue: .integer64AttributeType)
        public static let decimal = Self(rawValue: .decimalAttributeType)
        public static let double = Self(rawValue: .doubleAttributeType)
        public static let float = Self(rawValue: .floatAttributeType)
        public static let string = Self(rawValue: .stringAttributeType)
        public static let boolean = Self(rawValue: .booleanAttributeType)
        public static let date = Self(rawValue: .dateAttributeType)
        public static let binaryData = Self(rawValue: .binaryDataAttributeType)
        public static let uuid = Self(rawValue: .UUIDAttributeType)
        public static let uri = Self(rawValue: .URIAttributeType)
        public static let transformable = Self(rawValue: .transformableAttributeType)
        public static let objectID = Self(rawValue: .objectIDAttributeType)
        public static let composite = Self(rawValue: .compositeAttributeType)
    }

    /// `attributeType` under its shorter names.
    public var type: AttributeType {
        get { AttributeType(rawValue: attributeType) }
        set { attributeType = newValue.rawValue }
    }
}
