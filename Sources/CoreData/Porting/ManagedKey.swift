import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The name of an `@NSManaged` property as a number, so that an access finds its property by index.
public struct _ManagedKey: Sendable {
    private static let numbers: Lock<[String: Int]> = Lock([:])

    let name: String
    let number: Int

    public init(_ name: String) {
        self.name = name
        number = Self.numbers.withLock { numbers in
            if let number = numbers[name] { return number }
            numbers[name] = numbers.count
            return numbers.count - 1
        }
    }
}

/// What each key means for one entity. It is complete when made, so reading it takes no lock.
struct ManagedKeyTable: Sendable {
    private struct Entry {
        /// The position in `Entity.properties`, or -1.
        var index: Int16 = -1
        var isPrimitive: Bool = false
    }

    private var entries: [Entry] = []
    private let properties: [Property]

    init(_ entity: Entity) {
        properties = entity.properties
        // Selectors capitalize a name. A property's own name comes last, and so wins over another's other form.
        for property in entity.topLevelProperties {
            add(property.capitalizedName, property, isPrimitive: false)
            add("primitive" + property.capitalizedName, property, isPrimitive: true)
        }
        for property in entity.topLevelProperties { add(property.name, property, isPrimitive: false) }
    }

    subscript(key: _ManagedKey) -> (property: Property, isPrimitive: Bool)? {
        guard key.number < entries.count, entries[key.number].index >= 0 else { return nil }
        let entry = entries[key.number]
        return (properties[Int(entry.index)], entry.isPrimitive)
    }

    private mutating func add(_ name: String, _ property: Property, isPrimitive: Bool) {
        let number = _ManagedKey(name).number
        if number >= entries.count { entries += repeatElement(Entry(), count: number + 1 - entries.count) }
        entries[number] = Entry(index: Int16(exactly: property.index) ?? -1, isPrimitive: isPrimitive)
    }
}
