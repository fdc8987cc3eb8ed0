import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Which objects one entity mapping has made from which. It holds only keys, once the objects are saved.
struct Associations {
    private let source: MigrationContext
    private let destination: MigrationContext
    private var forward: PagedKeys
    private var backward: PagedKeys
    /// Each destination once, in the order of its first association.
    private var made: [ObjectKey] = []
    /// The pairs since the last batch, whose destinations may have no permanent key yet, and two indexes of them.
    private var recent: [(source: ObjectKey, destination: NSManagedObject)] = []
    private var recentForward: [ObjectKey: [NSManagedObject]] = [:]
    private var recentBackward: [ObjectIdentifier: [ObjectKey]] = [:]

    init(source: MigrationContext, destination: MigrationContext) {
        (self.source, self.destination) = (source, destination)
        (forward, backward) = (PagedKeys(schema: source.schema), PagedKeys(schema: destination.schema))
    }

    var destinationCount: Int { made.count }

    var allDestinations: [ObjectKey] { made + recent.map(\.destination).filter(\.isLive).map(\.key) }

    var allSources: [ObjectKey] { backward.values + recent.map(\.source) }

    func destinations(of key: ObjectKey) -> [ObjectKey] {
        guard !recent.isEmpty, let objects = recentForward[key] else { return forward[key] }
        return forward[key] + objects.filter(\.isLive).map(\.key)
    }

    func sources(of object: NSManagedObject) -> [ObjectKey] {
        backward[object.key] + (recentBackward[ObjectIdentifier(object)] ?? [])
    }

    mutating func add(_ origin: NSManagedObject, _ result: NSManagedObject) throws {
        guard origin.graph === source.graph, !origin.key.isTemporary, result.graph === destination.graph else {
            throw ErrorCode.entityMigrationPolicy.error(
                "An object of \(origin.runtime.entity.name) cannot be associated with one of "
                    + "\(result.runtime.entity.name). The first must be stored in the source context, and the second be "
                    + "in the destination context.")
        }
        recent.append((origin.key, result))
        recentForward[origin.key, default: []].append(result)
        recentBackward[ObjectIdentifier(result), default: []].append(origin.key)
    }

    /// Lets go of the objects. The destination context must have been saved.
    mutating func settle() {
        for (origin, result) in recent where !result.key.isTemporary {
            if !backward.contains(result.key) { made.append(result.key) }
            forward.append(result.key, for: origin)
            backward.append(origin, for: result.key)
        }
        (recent, recentForward, recentBackward) = ([], [:], [:])
    }

    mutating func removeAll() { self = Associations(source: source, destination: destination) }
}
