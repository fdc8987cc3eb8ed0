import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

extension NSPersistentHistoryChangeRequest {
    private typealias Entry = (store: NSPersistentStore, record: HistoryTransaction, time: Date)

    func run(in context: NSManagedObjectContext) throws -> NSPersistentStoreResult {
        let runtime = try context.graph.usableRuntime()
        let selectsChanges = try selectsChanges()
        let stores = try stores(of: context)
        var transactions = try read(stores, runtime: runtime)
        // After the reading, so that a restore cannot come in between.
        if let token { for store in stores { try store.requireSameHistory(as: token) } }
        let changes: [NSPersistentHistoryChange]
        if selectsChanges {
            changes = try select(transactions.flatMap { $0.changes ?? [] })
            transactions = Self.transactions(keepingOnly: changes)
        } else {
            transactions = try select(transactions)
            changes = transactions.flatMap { $0.changes ?? [] }
        }
        if isDeletion {
            for store in stores { try store.requireWritable([]) }
            for store in stores {
                let numbers = transactions.filter { $0.storeID == store.identifier }.map(\.transactionNumber)
                try store.history?.deleteTransactions(numbered: numbers)
            }
        }
        if resultType == .transactionsOnly {
            for transaction in transactions { transaction.adopt(nil) }
        }
        var seen = Set<NSManagedObjectID>()
        let result: Any =
            switch resultType {
            case .statusOnly: NSNumber(value: true)
            case .count: NSNumber(value: selectsChanges ? changes.count : transactions.count)
            case .objectIDs: changes.map(\.changedObjectID).filter { seen.insert($0).inserted }
            case .changesOnly: changes
            case .transactionsOnly, .transactionsAndChanges: transactions
            }
        return NSPersistentHistoryResult(result, as: resultType)
    }

    private func selectsChanges() throws -> Bool {
        guard let fetchRequest, fetchRequest.entityName != HistoryEntities.transactionName else { return false }
        guard fetchRequest.entityName == HistoryEntities.changeName, !isDeletion else {
            throw ErrorCode.general.error(
                "The fetch request of a history request needs the entityDescription of NSPersistentHistoryTransaction"
                    + (isDeletion ? ", because transactions are deleted whole." : " or of NSPersistentHistoryChange."))
        }
        return true
    }

    private func stores(of context: NSManagedObjectContext) throws -> [NSPersistentStore] {
        let list = context.graph.currentStores()
        let tags = try list?.tags(of: affectedStores)
        let stores = try (list?.stores ?? []).filter { try $0.historyPosition() != nil }
        let affected = stores.filter { tags?.contains($0.origin.tag) ?? true }
        guard !affected.isEmpty else {
            throw ErrorCode.unsupportedRequestType.error(
                "No store that the request affects has history. Open one with NSPersistentHistoryTrackingKey.")
        }
        if let token, !stores.contains(where: { token.positions[$0.identifier] != nil }) {
            throw ErrorCode.historyTokenExpired.error(
                "The history token is of another store, or of one that was destroyed or replaced. "
                    + "Read the objects afresh, and take a new token.")
        }
        // A read-only store beside a writable one does not keep that from being pruned.
        let writable = affected.filter { !$0.isReadOnly }
        return isDeletion && tags == nil && !writable.isEmpty ? writable : affected
    }

    private func span(in store: NSPersistentStore) -> HistorySpan {
        if case .date(let date) = bound { return isDeletion ? .beforeDate(date) : .afterDate(date) }
        let position = token?.positions[store.identifier]
        return isDeletion ? .beforeNumber(position ?? 0) : position.map(HistorySpan.afterNumber) ?? .all
    }

    /// The stores' transactions by time. Each token also covers what comes before it in the other stores.
    private func read(_ stores: [NSPersistentStore], runtime: ModelRuntime) throws -> [NSPersistentHistoryTransaction] {
        let needsChanges = fetchRequest != nil || ![.statusOnly, .count, .transactionsOnly].contains(resultType)
        var positions = isDeletion ? [:] : token?.positions ?? [:]
        let entries: [Entry] = try stores.flatMap { store in
            let last = try store.historyPosition()
            // A clock that was set back must not reorder one store's transactions.
            var time = Date.distantPast
            let records = try store.history?.transactions(in: span(in: store), includingChanges: needsChanges) ?? []
            // A token that left a store out would replay that store's history, or miss that it was pruned.
            if !isDeletion, positions[store.identifier] == nil {
                positions[store.identifier] = records.first.map { $0.number - 1 } ?? last
            }
            return records.map { record -> Entry in
                time = max(time, record.timestamp)
                return (store, record, time)
            }
        }
        let unmarked = stores.filter { isDeletion || token?.positions[$0.identifier] == nil }
        var timestamps = NSPersistentHistoryToken(positions: positions, in: unmarked).timestamps
        if !isDeletion, let token { timestamps.merge(token.timestamps) { $1 } }
        return entries.sorted { ($0.time, $0.record.number) < ($1.time, $1.record.number) }.map { store, record, _ in
            positions[store.identifier] = record.number
            timestamps[store.identifier] = record.timestamp.timeIntervalSinceReferenceDate
            let token = NSPersistentHistoryToken(positions: positions, timestamps: timestamps)
            let heading = NSPersistentHistoryTransaction(record, storeID: store.identifier, token: token)
            let transaction = NSPersistentHistoryTransaction(record, storeID: store.identifier, token: token)
            transaction.adopt(
                record.changes.map {
                    NSPersistentHistoryChange(
                        $0, heading: heading, runtime: runtime.entities[$0.key.entity], origin: store.origin)
                })
            return transaction
        }
    }

    private func select<Element>(_ elements: [Element]) throws -> [Element] {
        guard let fetchRequest else { return elements }
        let accepted = try fetchRequest.predicate.map { try elements.filter($0.tree.evaluator()) } ?? elements
        let rest = try (fetchRequest.sortDescriptors ?? []).sorting(accepted).dropFirst(
            max(fetchRequest.fetchOffset, 0))
        return Array(rest.prefix(fetchRequest.fetchLimit > 0 ? fetchRequest.fetchLimit : .max))
    }

    /// In the order in which the changes first name them.
    private static func transactions(keepingOnly changes: [NSPersistentHistoryChange])
        -> [NSPersistentHistoryTransaction]
    {
        var groups = Dictionary(grouping: changes, by: \.owner)
        return changes.compactMap { change in
            guard let kept = groups.removeValue(forKey: change.owner) else { return nil }
            change.owner?.adopt(kept)
            return change.owner
        }
    }
}
