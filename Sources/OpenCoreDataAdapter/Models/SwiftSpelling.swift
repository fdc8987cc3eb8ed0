import OpenCoreDataSchema

extension EntityDefinition {
    /// The class's name without its module, or nil for plain `NSManagedObject`.
    var swiftClassName: String? {
        guard let name = className?.split(separator: ".").last, name != "NSManagedObject" else { return nil }
        return String(name)
    }
}

extension AttributeDefinition {
    /// Nil unless the model asks for a scalar and the type has one.
    var scalarType: String? {
        guard usesScalarType else { return nil }
        return switch type {
        case .integer16: "Int16"
        case .integer32: "Int32"
        case .integer64: "Int64"
        case .double: "Double"
        case .float: "Float"
        case .boolean: "Bool"
        case .date: "TimeInterval"
        default: nil
        }
    }

    var objectType: String {
        switch type {
        case .string: "String"
        case .date: "Date"
        case .binary: "Data"
        case .uuid: "UUID"
        case .uri: "URL"
        case .composite: "[String: Any]"
        // A leading dot stands for the current module, and Xcode puts it even before `[String]`.
        case .transformable, .undefined: valueClassName.map { String($0.trimmingPrefix(".")) } ?? "NSObject"
        default: type.valueClassName ?? "NSObject"
        }
    }
}
