import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Names one object across contexts, threads and, through its URI, launches.
///
/// Unchecked because it is immutable.
public final class NSManagedObjectID: NSObject, NSCopying, NSFetchRequestResult, @unchecked Sendable {
    static let scheme: String = "x-coredata"
    /// Keeps the URI of a temporary ID from meaning something in another process.
    static let temporaryPrefix: String = "t\(UUID().uuidString)"

    let key: ObjectKey
    let runtime: EntityRuntime
    /// Nil for a temporary ID.
    let origin: StoreOrigin?
    /// Nil for a permanent ID.
    let temporaryKey: TemporaryKey?

    init(key: ObjectKey, runtime: EntityRuntime, origin: StoreOrigin?) {
        self.key = key
        self.runtime = runtime
        self.origin = key.isTemporary ? nil : origin
        temporaryKey = key.isTemporary ? .shared(for: key) : nil
    }

    public var entity: NSEntityDescription { runtime.description }

    public var isTemporaryID: Bool { key.isTemporary }

    /// Nil for a temporary ID, and once the store is released.
    public var persistentStore: NSPersistentStore? { origin?.store }

    /// `x-coredata://<store UUID>/<entity>/p<primary key>`, as on Apple's platforms.
    public func uriRepresentation() -> URL {
        var components = URLComponents()
        components.scheme = Self.scheme
        components.host = origin?.identifier.addingPercentEncoding(withAllowedCharacters: .urlHostAllowed) ?? ""
        components.path =
            "/\(runtime.entity.name)/\(isTemporaryID ? "\(Self.temporaryPrefix)\(-key.number)" : "p\(key.number)")"
        guard let url = components.url else { preconditionFailure("A host and an absolute path always make a URL.") }
        return url
    }

    public func copy(with zone: NSZone? = nil) -> Any { self }

    public override var hash: Int { Int(truncatingIfNeeded: key.number) }

    public override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSManagedObjectID else { return false }
        return key.number == other.key.number && origin?.identifier == other.origin?.identifier
            && runtime.rootName == other.runtime.rootName
    }

    public override var description: String { "<\(uriRepresentation())>" }
}

extension NSManagedObjectID: PredicateIdentity {
    package var predicateIdentity: AnyHashable { self }
}
