import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// Writes to several stores so that none commits until all have written.
///
/// Each built-in store holds its transaction open around the next one's. Incremental stores have no transactions, so
/// they come last, when nothing else can refuse.
struct JointWrite {
    typealias Step = (_ beforeCommit: BeforeCommit?) throws -> Void

    private var steps: [(store: NSPersistentStore, write: Step)] = []
    private var finalSteps: [(store: NSPersistentStore, write: () throws -> Void)] = []
    private var followUps: [() throws -> Void] = []

    mutating func add(_ store: NSPersistentStore, _ write: @escaping Step) { steps.append((store, write)) }

    mutating func addFinal(_ store: NSPersistentStore, _ write: @escaping () throws -> Void) {
        finalSteps.append((store, write))
    }

    /// Work for when every store has committed.
    mutating func addFollowUp(_ write: @escaping () throws -> Void) { followUps.append(write) }

    /// The order in which stores that are added in this order commit.
    static func commitOrder(of stores: [NSPersistentStore]) -> [NSPersistentStore] {
        stores.filter { $0.backing == nil } + stores.filter { $0.backing != nil }.sorted(by: isLockedFirst).reversed()
    }

    /// The same order in every process, so that two writers cannot wait for each other. Stores in memory come first,
    /// and so commit last, because their commits cannot fail.
    private static func isLockedFirst(_ store: NSPersistentStore, _ other: NSPersistentStore) -> Bool {
        (store.type, store.origin.identifier) < (other.type, other.origin.identifier)
    }

    /// - Throws: The refusal of a store, after which nothing is written; or `SplitWrite`.
    func run() throws {
        let ordered = steps.sorted { Self.isLockedFirst($0.store, $1.store) }
        var committed: [NSPersistentStore] = []
        func write(from index: Int) throws {
            guard index < ordered.count else {
                for (store, write) in finalSteps {
                    try write()
                    committed.append(store)
                }
                return
            }
            let isLast = index == ordered.count - 1 && finalSteps.isEmpty
            try ordered[index].write(isLast ? nil : { try write(from: index + 1) })
            committed.append(ordered[index].store)
        }
        do {
            try write(from: 0)
            for followUp in followUps { try followUp() }
        } catch  where !committed.isEmpty {
            throw SplitWrite(committed: committed, cause: error)
        }
    }
}

/// A store failed after another had committed.
struct SplitWrite: Error {
    let error: NSError

    fileprivate init(committed: [NSPersistentStore], cause: any Error) {
        error = ErrorCode.save.error(
            "Only a part of the changes was written, to \(committed.map(\.label).joined(separator: " and ")). "
                + cause.localizedDescription, userInfo: [NSUnderlyingErrorKey: cause])
    }
}
