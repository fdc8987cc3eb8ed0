import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds the objects of an entity by some of their attributes. The store may have no index for those.
struct AttributeIndex {
    private let entity: Entity
    private let attributes: [Property]
    private var keys: [[Value]: ObjectKey] = [:]
    private var shared: Set<[Value]> = []

    init(entity: Entity, attributes: [Property], reader: any StoreReader) throws {
        (self.entity, self.attributes) = (entity, attributes)
        try reader.forEachPage(of: entity) { rows in
            for row in rows {
                let values = Self.comparable(attributes.map { row[$0.slot] })
                if keys.updateValue(row.key, forKey: values) != nil { shared.insert(values) }
            }
        }
    }

    /// - Throws: An error if several objects have these values.
    func key(for values: [Value]) throws(BadValue) -> ObjectKey? {
        let values = Self.comparable(values)
        guard !shared.contains(values) else {
            let names = attributes.map(\.name).joined(separator: " and ")
            throw BadValue("Several objects of \(entity.name) have this \(names), so it does not say which is meant.")
        }
        return keys[values]
    }

    /// An accent is the same whether it is part of its letter or follows it.
    static func comparable(_ values: [Value]) -> [Value] {
        values.map { value in
            guard case .text(let text) = value, text.utf8.contains(where: { $0 >= 0x80 }) else { return value }
            return .text(text.precomposedStringWithCanonicalMapping)
        }
    }
}
