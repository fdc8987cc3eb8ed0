import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Identifies one managed object, so that another context, thread or process can find it.
///
/// A new object has a temporary ID until it is saved to a store or passed to `obtainPermanentIDs(for:)`. The permanent
/// ID that it gets then is not equal to the temporary one. To refer to an object in a later launch, keep the
/// `uriRepresentation()` of its permanent ID. A migration with a mapping model gives all objects new IDs.
///
/// ```swift
/// try context.save()
/// let id = book.objectID
/// try await container.performBackgroundTask { background in
///     background.delete(try background.existingObject(with: id))
///     try background.save()
/// }
/// ```
///
/// Any thread may use an ID. It is `@unchecked Sendable` because it is immutable.
///
/// An ID does not prove that its object still exists. If it does not, a context's `existingObject(with:)` throws
/// `NSManagedObjectReferentialIntegrityError`, while `object(with:)` returns an object that acts as deleted. A
/// coordinator's `managedObjectID(forURIRepresentation:)` returns nil for the URI of a store that it does not have.
open class NSManagedObjectID: NSObject, NSCopying, NSFetchRequestResult, @unchecked Sendable {
    private static let scheme: String = "x-coredata"
    /// Keeps the URI of a temporary ID from meaning something in another process.
    private static let temporaryPrefix: String = "t\(UUID().uuidString)"
    private static let unreserved: CharacterSet = CharacterSet(
        charactersIn: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")

    /// With the tag of its store, whether or not it was given with that.
    final let key: ObjectKey
    final let runtime: EntityRuntime
    /// Nil for a temporary ID.
    final let origin: StoreOrigin?
    /// Nil for a permanent ID.
    final let temporaryKey: TemporaryKey?

    init(key: ObjectKey, runtime: EntityRuntime, origin: StoreOrigin?) {
        self.key = origin.map { key.tagged($0.tag) } ?? key
        self.runtime = runtime
        self.origin = key.isTemporary ? nil : origin
        temporaryKey = key.isTemporary ? .shared(for: key) : nil
    }

    /// A placeholder that names no object and equals no other ID, as tests pass to mocks.
    public override init() {
        (key, runtime, origin) = (.temporary(entity: 0), ModelRuntime.placeholder.entities[0], nil)
        temporaryKey = .shared(for: key)
    }

    /// Nil when the URI is not of one of these stores, or names no entity of the model.
    convenience init?(uri: URL, model: ModelRuntime, origins: [StoreOrigin]) {
        // The parts are decoded after the split, since a reference may hold a slash.
        let parts = uri.absoluteString.components(separatedBy: "/").map { $0.removingPercentEncoding ?? $0 }
        guard uri.scheme == Self.scheme, parts.count == 5, let entity = model.schema.entity(named: parts[3])?.index
        else { return nil }
        let origin = origins.first { $0.isNamed(parts[2]) }
        let key: ObjectKey
        if parts[4].hasPrefix(Self.temporaryPrefix) {
            guard let number = Int64(parts[4].dropFirst(Self.temporaryPrefix.count)),
                (1...ObjectKey.numberLimit).contains(number)
            else { return nil }
            key = ObjectKey(entity: entity, number: -number)
        } else {
            guard let reference = Reference(uriComponent: parts[4]), let found = origin?.key(for: reference, of: entity)
            else { return nil }
            key = found
        }
        self.init(key: key, runtime: model.entities[entity], origin: origin)
    }

    /// The entity of the object that the ID names.
    open var entity: NSEntityDescription { runtime.description }

    /// Whether the object had no key in a store when the ID was made. Its URI then means nothing to another process.
    open var isTemporaryID: Bool { key.isTemporary }

    /// Nil for a temporary ID, and once the store is released.
    open var persistentStore: NSPersistentStore? { origin?.store }

    /// `x-coredata://<store UUID>/<entity>/p<primary key>`, as on Apple's platforms.
    open func uriRepresentation() -> URL {
        let name = reference?.uriComponent ?? "\(Self.temporaryPrefix)\(-key.number)"
        let parts = [origin?.identifier ?? "", runtime.entity.name, name].compactMap {
            $0.addingPercentEncoding(withAllowedCharacters: Self.unreserved)
        }
        guard let url = URL(string: "\(Self.scheme)://\(parts.joined(separator: "/"))") else {
            preconditionFailure("A host and an absolute path always make a URL.")
        }
        return url
    }

    /// The ID itself, since it never changes.
    open func copy(with zone: NSZone? = nil) -> Any { self }

    /// Agrees with `isEqual(_:)`, so it is the same in every coordinator.
    open override var hash: Int {
        origin?.references == nil ? Int(truncatingIfNeeded: key.untagged.number) : reference.hashValue
    }

    /// Whether both name one object of one store, even through different coordinators.
    ///
    /// A temporary ID is not equal to the permanent one that follows it.
    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSManagedObjectID, origin?.identifier == other.origin?.identifier else {
            return false
        }
        // Tags, and the keys of an incremental store's objects, differ from one coordinator to the next.
        return origin?.references == nil
            ? key.untagged.number == other.key.untagged.number && runtime.rootName == other.runtime.rootName
            : reference == other.reference && runtime.entity.name == other.runtime.entity.name
    }

    /// What its store knows the object by. Nil for a temporary ID.
    final var reference: Reference? {
        isTemporaryID ? nil : origin?.references?.reference(for: key) ?? .integer(key.untagged.number)
    }

    /// The URI, in angle brackets.
    open override var description: String { "<\(uriRepresentation())>" }
}

extension NSManagedObjectID: PredicateIdentity {
    package var predicateIdentity: AnyHashable { self }
}
