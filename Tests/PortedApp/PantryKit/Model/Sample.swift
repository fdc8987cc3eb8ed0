import CoreData
import CoreGraphics

public class Sample: NSManagedObject {
    @NSManaged public var text: String
    @NSManaged public var day: Date
    @NSManaged public var seconds: TimeInterval
    @NSManaged public var flag: Bool
    @NSManaged public var small: Int16
    @NSManaged public var medium: Int32
    @NSManaged public var large: Int64
    @NSManaged public var native: Int
    @NSManaged public var unsigned: UInt64
    @NSManaged public var number: NSNumber?
    @NSManaged public var ratio: Double
    @NSManaged public var single: Float
    @NSManaged public var width: CGFloat
    @NSManaged public var price: NSDecimalNumber?
    @NSManaged public var exact: Decimal
    @NSManaged public var bytes: Data
    @NSManaged public var link: URL
    @NSManaged public var token: UUID
    @NSManaged public var words: [String]
    @NSManaged public var scores: [String: Int]?
    @NSManaged public var legacyDate: NSDate?
    @NSManaged public var legacyData: NSData?
    @NSManaged public var label: Label?
    @NSManaged public var scratch: Int32
    // swift-format-ignore: OneVariableDeclarationPerLine
    @NSManaged public var first, second: Int32
}

@objc(PKLabel)
@objcMembers
public final class Label: NSObject, NSSecureCoding {
    public static var supportsSecureCoding: Bool { true }

    public var text: String
    public var length: Int { text.count }

    public init(_ text: String) { self.text = text }

    public init?(coder: NSCoder) {
        guard let text = coder.decodeObject(of: NSString.self, forKey: "text") else { return nil }
        self.text = text as String
    }

    public func encode(with coder: NSCoder) { coder.encode(text, forKey: "text") }

    public func compareLength(_ other: Label) -> ComparisonResult {
        NSNumber(value: length).compare(NSNumber(value: other.length))
    }
}

/// Never registered: Core Data finds it by its name.
@objc(PKLabelTransformer)
final class LabelTransformer: NSSecureUnarchiveFromDataTransformer {
    override class var allowedTopLevelClasses: [AnyClass] { [Label.self, NSString.self] }
}
