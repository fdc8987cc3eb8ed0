import CoreData

/// Names one model across contexts and threads. Once the model is saved, it also does so across launches.
public struct PersistentIdentifier: Hashable, Comparable, Identifiable, Sendable {
    /// The same identity, for `Identifiable`.
    public struct ID: Hashable, Sendable {
        fileprivate let address: ObjectAddress
    }

    let address: ObjectAddress

    init(_ address: ObjectAddress) { self.address = address }

    init(_ objectID: NSManagedObjectID) { address = ObjectAddress(objectID) }

    /// Equal for equal identifiers.
    public var id: ID { ID(address: address) }

    /// The name of the model's class.
    public var entityName: String { address.entityName }

    /// Nil until the model is saved.
    public var storeIdentifier: String? { address.store }

    /// Orders by entity, then by store, and then the oldest first.
    public static func < (lhs: PersistentIdentifier, rhs: PersistentIdentifier) -> Bool {
        (lhs.entityName, lhs.storeIdentifier ?? "~", abs(lhs.address.number))
            < (rhs.entityName, rhs.storeIdentifier ?? "~", abs(rhs.address.number))
    }
}

extension PersistentIdentifier: Codable {
    private struct Envelope: Codable {
        struct Implementation: Codable {
            let entityName: String
            let primaryKey: String
            let storeIdentifier: String?
            let uriRepresentation: String
            let isTemporary: Bool
        }

        let implementation: Implementation
    }

    /// Keeps a temporary identifier from naming a model in another process.
    private static let temporaryPrefix: String = "t\(UUID().uuidString)-"

    /// Reads Apple's form. A temporary identifier of another process names no model.
    public init(from decoder: any Decoder) throws {
        let given = try Envelope(from: decoder).implementation
        guard !given.isTemporary else {
            let number = Int64(given.primaryKey.trimmingPrefix(Self.temporaryPrefix))
            let known = number.flatMap { (1..<1 << 40).contains($0) ? -$0 : nil }
            address =
                known.map { ObjectAddress(store: nil, entityName: given.entityName, number: $0) }
                ?? ObjectAddress(newFor: given.entityName)
            return
        }
        guard let store = given.storeIdentifier, given.primaryKey.first == "p",
            let number = Int64(given.primaryKey.dropFirst()), number > 0
        else {
            throw DecodingError.dataCorrupted(
                .init(
                    codingPath: decoder.codingPath,
                    debugDescription: "A saved model's identifier needs a store, and a primary key such as p1."))
        }
        address = ObjectAddress(store: store, entityName: given.entityName, number: number)
    }

    /// Writes Apple's form.
    public func encode(to encoder: any Encoder) throws {
        let implementation = Envelope.Implementation(
            entityName: entityName, primaryKey: primaryKey, storeIdentifier: storeIdentifier,
            uriRepresentation: description, isTemporary: storeIdentifier == nil)
        try Envelope(implementation: implementation).encode(to: encoder)
    }

    private var primaryKey: String { (storeIdentifier == nil ? Self.temporaryPrefix : "p") + "\(abs(address.number))" }
}

extension PersistentIdentifier: CustomStringConvertible {
    /// The URI of Core Data's ID for the same object.
    public var description: String { "x-coredata://\(storeIdentifier ?? "")/\(entityName)/\(primaryKey)" }
}
