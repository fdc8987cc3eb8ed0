import Foundation

/// A class of the library whose methods `FUNCTION` can call.
package protocol MethodReceiver {
    /// Nil for a selector that it does not know.
    func call(_ selector: String, with arguments: [Constant]) throws -> Constant?
}

extension ExpressionTree {
    /// The name under which `FETCH(request, context, countOnly)` is a `function` with those three arguments.
    package static let fetchFunction: String = "FETCH"
    /// What `FETCH` calls on its context, with the other two arguments.
    package static let fetchSelector: String = "fetch:countOnly:"
}

extension Constant {
    /// The result of `FUNCTION(self, selector, arguments…)`. As in Objective-C, nil answers everything with nil.
    func call(_ selector: String, with arguments: [Constant]) throws -> Constant {
        switch (self, selector, arguments.first, arguments.last) {
        case (.null, _, _, _): return .null
        case (_, "valueForKey:", .string(let path), _), (_, "valueForKeyPath:", .string(let path), _):
            return try KeyPathReader.read(KeyPathReader.keys(of: path)[...], from: self)
        case (.string(let text), "stringByAppendingString:", .string(let suffix), _): return .string(text + suffix)
        case (.string(let text), "stringByReplacingOccurrencesOfString:withString:", .string(let old), .string(let new))
        where arguments.count == 2:
            return .string(text.replacingOccurrences(of: old, with: new))
        case (.string(let text), "componentsSeparatedByString:", .string(let separator), _):
            return .array(text.components(separatedBy: separator).map(Constant.string))
        case (.object(let opaque), _, _, _):
            if let result = try Self.call(selector, of: opaque.value, with: arguments) { return result }
        case (.string(let text), _, _, _):
            if let result = try Self.call(selector, of: NSString(string: text), with: arguments) { return result }
        case (.boolean, _, _, _), (.integer, _, _, _), (.double, _, _, _), (.decimal, _, _, _):
            if let number = publicValue, let result = try Self.call(selector, of: number, with: arguments) {
                return result
            }
        default: break
        }
        if arguments.isEmpty, !selector.contains(":") { return try KeyPathReader.read(selector, from: self) }
        guard case .object(let opaque) = self else {
            throw ErrorCode.featureUnsupported.error(
                "FUNCTION cannot call \"\(selector)\" on \(kindName) with "
                    + "\(arguments.map(\.kindName).joined(separator: " and ")).")
        }
        throw ErrorCode.featureUnsupported.error(
            "\(type(of: opaque.value)) has no method \"\(selector)\" that FUNCTION can call. "
                + "Mark it @objc, in a class that is not generic and in a file that the plugin adapts.")
    }

    /// What the conversion keys of `NSNumber` and `NSString` give. Nil for any other key or value.
    func converted(by key: String) -> Constant? {
        if let exact = Number(self), let number = publicValue as? NSNumber {
            switch key {
            case "stringValue", "description": return .string(number.stringValue)
            case "intValue", "integerValue", "longLongValue": return .integer(exact.truncated ?? number.int64Value)
            case "floatValue", "doubleValue": return .double(exact.double)
            case "boolValue": return .boolean(number.boolValue)
            default: return nil
            }
        }
        guard case .string(let string) = self else { return nil }
        switch key {
        case "description": return self
        case "capitalizedString": return .string(string.capitalized)
        case "intValue", "integerValue", "longLongValue": return .integer(NSString(string: string).longLongValue)
        case "floatValue", "doubleValue": return .double(NSString(string: string).doubleValue)
        case "boolValue": return .boolean(NSString(string: string).boolValue)
        default: return nil
        }
    }

    private static func call(_ selector: String, of target: Any, with arguments: [Constant]) throws -> Constant? {
        if let result = try (target as? any MethodReceiver)?.call(selector, with: arguments) { return result }
        guard let type = type(of: target) as? AnyClass,
            let method = _ObjectiveC.members(of: type).method(for: Selector(selector))
        else { return nil }
        let result = try method(target as AnyObject, arguments.map(\.publicValue))
        return result is Void ? .null : Constant(Bridging.object(from: result))
    }
}
