import OpenCoreDataSchema

/// A change to many rows that a store works out and writes in one transaction, with no objects involved.
package enum Batch: Sendable {
    case insert(BatchInsertion)
    case update(BatchUpdate)
    case delete(BatchDeletion)

    /// Works out the changes. The reader must exclude other writers until they are saved.
    package func plan(reading reader: some StoreReader) throws -> BatchPlan {
        switch self {
        case .insert(let insertion): try insertion.plan(reading: reader)
        case .update(let update): try update.plan(reading: reader)
        case .delete(let deletion): try deletion.plan(reading: reader)
        }
    }
}

/// The changes that a batch would make to the rows that a store holds now.
package struct BatchPlan {
    package var changes: ChangeSet = ChangeSet()
    /// The objects to report. Those of new rows are temporary until the changes are saved.
    var keys: [ObjectKey] = []

    package func outcome(after assignment: KeyAssignment) -> BatchOutcome { BatchOutcome(keys.map { assignment[$0] }) }
}

/// The objects that a batch inserted, updated or deleted.
package struct BatchOutcome: Sendable {
    /// Some or all may be missing when the batch did not need them.
    package let keys: [ObjectKey]
    package let count: Int

    package init(_ keys: [ObjectKey], count: Int? = nil) {
        self.keys = keys
        self.count = count ?? keys.count
    }

    package init(joining parts: [BatchOutcome]) {
        self.init(parts.flatMap(\.keys), count: parts.reduce(0) { $0 + $1.count })
    }
}
