import OpenCoreDataFoundation
import OpenCoreDataSchema

extension ObjectGraph {
    /// Compares the objects' states with the graph's lists, and the two ends of each unsaved link with each other.
    ///
    /// It loads nothing and changes nothing. It goes through all objects, so it is for tests and debugging.
    ///
    /// - Throws: An error that lists what is broken.
    package func checkInvariants() throws {
        let (objects, changed) = (identityMap.objects, pending.changed)
        var (listed, touched) = (MemberList(changed), MemberList(events.touched))
        var problems: [String] = []
        func require(_ holds: Bool, _ object: NSManagedObject, _ problem: @autoclosure () -> String) {
            if !holds { problems.append("\(object.runtime.entity.name) \(object.key.number) \(problem()).") }
        }
        if changed.count != pending.count { problems.append("The count of pending changes is wrong.") }
        for object in changed {
            require(registeredObject(for: object.key) === object, object, "is pending, but not in the identity map")
        }
        for object in objects {
            let state = object.state
            require(object.graph === self, object, "is in the identity map of another graph")
            require(registeredObject(for: object.key) === object, object, "is not found under its key")
            require((state.change != .none) == listed.contains(object), object, "disagrees with the pending changes")
            require(state.isTouched == touched.contains(object), object, "disagrees with the current event")
            require(state.hasRow || state.isFault, object, "has no values, and is no fault")
            require(state.hasRow || state.change == .none, object, "has a change, but no values")
            require(state.change != .inserted || !state.isStored, object, "is both inserted and stored")
            require(state.isStored || [.inserted, .deleted].contains(state.change), object, "would never be saved")
            for relationship in object.runtime.entity.relationships where object.isLive {
                require(object.agreesWithInverse(of: relationship), object, "has a one-sided \(relationship.name)")
            }
        }
        guard problems.isEmpty else { throw ErrorCode.general.error(problems.joined(separator: " ")) }
    }
}

extension NSManagedObject {
    /// Saved links are left out, since their ends may have been read before and after another writer's save.
    fileprivate func agreesWithInverse(of relationship: Property) -> Bool {
        guard relationship.isStored, let inverse = runtime.schema.storedInverse(of: relationship),
            runtime.schema.destination(of: inverse).subtree.contains(key.entity)
        else { return true }
        return unsavedDestinations(of: relationship).allSatisfy { other in
            !other.isLive || !other.has(inverse) || other.isKnownToLink(to: self, by: inverse) != false
        }
    }

    private func unsavedDestinations(of relationship: Property) -> [NSManagedObject] {
        switch self[attachment: relationship] {
        case .toMany(let toMany): toMany.additions
        case .destination(let other) where changedProperties.contains(relationship): [other]
        default: []
        }
    }

    /// Nil when only the store could tell.
    private func isKnownToLink(to other: NSManagedObject, by relationship: Property) -> Bool? {
        guard relationship.kind == .toMany else {
            return state.hasRow ? row.object(at: relationship.slot)?.number == other.key.number : nil
        }
        guard case .toMany(let toMany)? = self[attachment: relationship] else { return nil }
        return toMany.contains(other)
    }
}
