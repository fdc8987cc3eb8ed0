import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The reads that failed where nothing could be thrown, as in a property access.
///
/// The app got nil or an empty collection instead, and may have built on that. So its context does not save until the
/// app has replaced or reloaded what could not be read.
struct ReadFailures {
    /// An attribute of an object, or with no attribute its row or relationships, or with no object anything else.
    private struct Subject: Hashable {
        let object: ObjectIdentifier?
        let attribute: Property?

        init(_ object: NSManagedObject?, _ attribute: Property?) {
            (self.object, self.attribute) = (object.map(ObjectIdentifier.init), attribute)
        }
    }

    private struct Failure {
        let object: NSManagedObject?
        let error: any Error
        /// For an attribute, the stored value that could not be read.
        let cell: Value?
    }

    private var failures: [Subject: Failure] = [:]

    /// The cause of a failure that the app has not dealt with, and how it can.
    var unresolved: (error: any Error, remedy: String)? {
        for (subject, failure) in failures {
            guard let object = failure.object else { return (failure.error, "it is rolled back") }
            guard let attribute = subject.attribute else {
                if object.state.isGone { continue }
                return (failure.error, "it is rolled back, or the object is refreshed without its changes")
            }
            object.fireFault()
            guard object.isLive,
                object.hasEdit(of: attribute) ? object.isEmpty(attribute) : object.row[attribute.slot] == failure.cell
            else { continue }
            let name = object.runtime.schema.qualifiedName(of: attribute)
            return (failure.error, "\(name) has a new value that is not empty, or its object is refreshed or deleted")
        }
        return nil
    }

    mutating func add(_ error: any Error, object: NSManagedObject?, attribute: Property? = nil, cell: Value? = nil) {
        let failure = Failure(object: object, error: error, cell: cell)
        guard failures.updateValue(failure, forKey: Subject(object, attribute)) == nil else { return }
        Log.error("A read failed, which stops the context's saves. \(error.localizedDescription)")
    }

    /// For when nothing is built on them. Unlike other failures, they would not happen again.
    mutating func dropThoseOfOutages() {
        if !failures.isEmpty { failures = failures.filter { $1.object == nil || !Outage.isCause(of: $1.error) } }
    }

    /// Brings back the failures of an earlier copy.
    mutating func formUnion(_ other: ReadFailures) { failures.merge(other.failures) { current, _ in current } }

    mutating func didRead(_ attribute: Property, of object: NSManagedObject) {
        if !failures.isEmpty, !object.hasEdit(of: attribute) { failures[Subject(object, attribute)] = nil }
    }

    /// Unsaved changes outlast a refresh, and so does the failure that they may be built on.
    mutating func didRefresh(_ object: NSManagedObject) {
        guard !failures.isEmpty else { return }
        for attribute in object.runtime.entity.cells { didRead(attribute, of: object) }
        if !object.hasChanges { failures[Subject(object, nil)] = nil }
    }
}

extension NSManagedObject {
    fileprivate func hasEdit(of attribute: Property) -> Bool { changedProperties.contains(attribute) }

    /// Whether the value is one that an accessor gives for an unreadable attribute: nil, or empty data or a collection.
    fileprivate func isEmpty(_ attribute: Property) -> Bool {
        guard case .box(let box)? = self[attachment: attribute] else {
            return [.null, .bytes(Data())].contains(row[attribute.slot])
        }
        switch Constant(box.value) {
        case .null, .data(Data()), .string(""), .array([]), .set([]): return true
        default: return (box.value as? [AnyHashable: Any])?.isEmpty == true
        }
    }
}
