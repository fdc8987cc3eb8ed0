import CoreData

/// Named in Pantry1To2.xcmappingmodel, whose expressions call these methods.
@objc(PKItemPolicy)
final class ItemPolicy: NSEntityMigrationPolicy {
    private let separator: String

    override init() {
        separator = "/"
        super.init()
    }

    @objc func defaultCount() -> NSNumber { 12 }

    @objc func code(for name: String, width: NSNumber) -> String { name.prefix(width.intValue).uppercased() }

    @objc func state(given name: NSString?) throws -> Int16 {
        guard name != "Poison" else { throw NSError(domain: "Pantry", code: 1) }
        return 1
    }

    @objc(describe:) private func text(about item: NSManagedObject) -> String? {
        item.value(forKey: "name") as? String == "Salt" ? nil : item.entity.name
    }

    @objc func join(_ name: String, _ missing: NSNumber?, _ count: Int, _ flag: Bool) -> String {
        [name, missing?.stringValue ?? "none", "\(count)", "\(flag)"].joined(separator: separator)
    }
}
