import OpenCoreDataSchema

/// Maps permanent keys to lists of keys. Primary keys are mostly consecutive, so it keeps them in pages, at little more
/// than a word each.
struct PagedKeys {
    private static let pageBits: Int64 = 6
    private static let pageMask: Int64 = 1 << pageBits - 1

    /// The root of each entity: a link may name an object by any entity of its hierarchy.
    private let roots: [Int]
    /// The bits of each key's first value, or 0.
    private var pages: [ObjectKey: [Int64]] = [:]
    private var further: [ObjectKey: [ObjectKey]] = [:]
    /// The number of keys that have a value.
    private(set) var count: Int = 0

    init(schema: Schema) { roots = schema.entities.map(\.root) }

    /// The values may repeat.
    subscript(key: ObjectKey) -> [ObjectKey] {
        guard let bits = pages[page(of: key)]?[Int(key.number & Self.pageMask)], bits != 0 else { return [] }
        return [ObjectKey(bits: bits)] + (further.isEmpty ? [] : further[rooted(key)] ?? [])
    }

    /// The values of all keys, by hierarchy and primary key.
    var values: [ObjectKey] {
        var values: [ObjectKey] = []
        values.reserveCapacity(count)
        for page in pages.keys.sorted(by: { ($0.entity, $0.number) < ($1.entity, $1.number) }) {
            for offset in 0...Self.pageMask {
                values += self[ObjectKey(entity: page.entity, number: page.number << Self.pageBits | offset)]
            }
        }
        return values
    }

    func contains(_ key: ObjectKey) -> Bool { pages[page(of: key)]?[Int(key.number & Self.pageMask)] ?? 0 != 0 }

    mutating func append(_ value: ObjectKey, for key: ObjectKey) {
        guard !contains(key) else { return further[rooted(key), default: []].append(value) }
        let offset = Int(key.number & Self.pageMask)
        pages[page(of: key), default: Array(repeating: 0, count: 1 << Self.pageBits)][offset] = value.bits
        count += 1
    }

    private func rooted(_ key: ObjectKey) -> ObjectKey { ObjectKey(entity: roots[key.entity], number: key.number) }

    private func page(of key: ObjectKey) -> ObjectKey {
        ObjectKey(entity: roots[key.entity], number: key.number >> Self.pageBits)
    }
}

extension [ObjectKey] {
    /// Without repetitions, in order.
    var distinct: [ObjectKey] {
        guard count > 1 else { return self }
        // Lists that rise are the usual case, and need no set.
        guard zip(self, dropFirst()).contains(where: { $0.bits >= $1.bits }) else { return self }
        var seen = Set<ObjectKey>()
        return filter { seen.insert($0).inserted }
    }

    func batches(of size: Int) -> some Sequence<[ObjectKey]> {
        stride(from: 0, to: count, by: size).lazy.map { Array(self[$0..<Swift.min($0 + size, count)]) }
    }
}
