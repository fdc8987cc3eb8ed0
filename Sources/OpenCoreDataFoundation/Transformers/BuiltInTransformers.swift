import Foundation

/// Turns keyed archives into values, allowing only listed classes, and values into archives in reverse.
///
/// To store a class of your own, add it to `allowedTopLevelClasses` in a subclass and register that.
open class NSSecureUnarchiveFromDataTransformer: ValueTransformer {
    /// The classes allowed at the top of an archive and in the collections there.
    open class var allowedTopLevelClasses: [AnyClass] {
        [
            NSArray.self, NSDictionary.self, NSSet.self, NSString.self, NSNumber.self, NSDate.self, NSData.self,
            NSURL.self, NSUUID.self, NSNull.self,
        ]
    }

    var coding: KeyedCoding { KeyedCoding(allowedClasses: Self.allowedTopLevelClasses, isSecure: true) }

    /// Returns the value in an archive, or nil if the archive is damaged or holds a class that is not allowed.
    open override func transformedValue(_ value: Any?) -> Any? {
        guard case .data(let data) = Constant(value) else { return nil }
        return try? coding.value(from: data)
    }

    /// Returns an archive of the value, or nil if `transformedValue(_:)` could not read one back.
    open override func reverseTransformedValue(_ value: Any?) -> Any? { value.flatMap { try? coding.data(from: $0) } }
}

final class KeyedUnarchiveFromDataTransformer: NSSecureUnarchiveFromDataTransformer {
    override var coding: KeyedCoding { KeyedCoding(allowedClasses: [NSObject.self], isSecure: false) }
}

final class NegateBooleanTransformer: ValueTransformer {
    override class func transformedValueClass() -> AnyClass { NSNumber.self }

    override func transformedValue(_ value: Any?) -> Any? {
        Number(Constant(value)).map { NSNumber(value: $0.double == 0) }
    }
}

class IsNilTransformer: ValueTransformer {
    override class func transformedValueClass() -> AnyClass { NSNumber.self }
    override class func allowsReverseTransformation() -> Bool { false }
    override func transformedValue(_ value: Any?) -> Any? { NSNumber(value: Constant(value) == .null) }
}

final class IsNotNilTransformer: IsNilTransformer {
    override func transformedValue(_ value: Any?) -> Any? { NSNumber(value: Constant(value) != .null) }
}
