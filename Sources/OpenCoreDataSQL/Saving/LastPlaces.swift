import OpenCoreDataSchema

/// The largest order keys that one connection has given out, so that appending to a long list need not read it again.
///
/// A recorded key is never below that of any stored member. So the connection drops the whole record when it rolls
/// back, and when another connection has written.
package final class LastPlaces {
    private struct List: Hashable {
        let relationship: Property
        let owner: Int64
    }

    private static let capacity: Int = 4096

    private var places: [List: Int64] = [:]

    package init() {}

    subscript(relationship: Property, owner: Int64) -> Int64? {
        get { places[List(relationship: relationship, owner: owner)] }
        set {
            if places.count >= Self.capacity { places.removeAll(keepingCapacity: true) }
            places[List(relationship: relationship, owner: owner)] = newValue
        }
    }
}
