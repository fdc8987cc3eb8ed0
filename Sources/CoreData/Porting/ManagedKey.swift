import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The name of an `@NSManaged` property as a number, so that an access finds its property by index.
@frozen public struct _ManagedKey: Sendable {
    private static let numbers: Lock<[String: Int]> = Lock([:])

    @usableFromInline let number: Int

    /// Takes a lock, so generated code makes each key once.
    public init(_ name: String) {
        number = Self.numbers.withLock { numbers in
            if let number = numbers[name] { return number }
            numbers[name] = numbers.count
            return numbers.count - 1
        }
    }

    /// Slow, and for messages only.
    var name: String { Self.numbers.withLock { $0.first { $0.value == number }?.key } ?? "" }
}

/// What each key means for one entity. It is complete when made, so reading it takes no lock.
struct ManagedKeyTable: Sendable {
    /// The attribute types whose values an accessor takes straight from the row.
    enum Form {
        case integer16, integer32, integer64, boolean, double, float, date, string, other

        var isInteger: Bool { self == .integer16 || self == .integer32 || self == .integer64 || self == .boolean }

        fileprivate init(_ type: AttributeType) {
            self =
                switch type {
                case .integer16: .integer16
                case .integer32: .integer32
                case .integer64: .integer64
                case .boolean: .boolean
                case .double: .double
                case .float: .float
                case .date: .date
                case .string: .string
                default: .other
                }
        }
    }

    /// All that an access to a plain cell needs, with no reference to count.
    struct Entry {
        /// The position in `Entity.properties`, or -1.
        var index: Int16 = -1
        /// -1 when the property has no cell.
        fileprivate var cell: Int16 = -1
        var form: Form = .other
        var isPrimitive: Bool = false

        var slot: Int { Int(cell) }
    }

    private var entries: [Entry] = []

    init(_ entity: Entity) {
        // Selectors capitalize a name. A property's own name comes last, and so wins over another's other form.
        for property in entity.topLevelProperties {
            add(property.capitalizedName, property, isPrimitive: false)
            add("primitive" + property.capitalizedName, property, isPrimitive: true)
        }
        for property in entity.topLevelProperties { add(property.name, property, isPrimitive: false) }
    }

    @inline(__always)
    subscript(key: _ManagedKey) -> Entry? {
        key.number < entries.count && entries[key.number].index >= 0 ? entries[key.number] : nil
    }

    private mutating func add(_ name: String, _ property: Property, isPrimitive: Bool) {
        let number = _ManagedKey(name).number
        if number >= entries.count { entries += repeatElement(Entry(), count: number + 1 - entries.count) }
        entries[number] = Entry(
            index: Int16(exactly: property.index) ?? -1, cell: Int16(clamping: property.slot),
            form: Form(property.type),
            isPrimitive: isPrimitive)
    }
}
