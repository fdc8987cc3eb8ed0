import CoreData
import UIKit

@objc public enum Freshness: Int16 {
    case fresh, stale
}

@objc(PKItem)
public class PKItem: NSManagedObject {
    public var events: [String] = []

    @NSManaged private var secret: String?
    @NSManaged private var primitiveCode: String?

    public override init(entity: NSEntityDescription, insertInto context: NSManagedObjectContext?) {
        super.init(entity: entity, insertInto: context)
    }

    /// A modelled property with accessors of its own.
    @objc public var code: String? {
        get {
            willAccessValue(forKey: #keyPath(code))
            defer { didAccessValue(forKey: #keyPath(code)) }
            return primitiveCode
        }
        set {
            willChangeValue(forKey: #keyPath(PKItem.code))
            primitiveCode = newValue?.uppercased()
            didChangeValue(forKey: #keyPath(PKItem.code))
        }
    }

    @objc public var initial: String { String(name.prefix(1)) }

    public func keep(_ text: String) -> String? {
        secret = text
        return secret
    }
}

public typealias Item = PKItem
