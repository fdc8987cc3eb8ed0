import Foundation
import OpenCoreDataFoundation

extension NSPersistentHistoryTransaction: KeyTable {
    package static let readers: [String: @Sendable (NSPersistentHistoryTransaction) -> Any?] = [
        "author": { $0.author }, "bundleID": { $0.bundleID }, "changes": { $0.changes },
        "contextName": { $0.contextName }, "processID": { $0.processID }, "storeID": { $0.storeID },
        "timestamp": { $0.timestamp }, "transactionNumber": { NSNumber(value: $0.transactionNumber) },
        // Its own store's part alone, which has an order against any token that names that store.
        "token": {
            NSPersistentHistoryToken(
                positions: [$0.storeID: $0.transactionNumber],
                timestamps: [$0.storeID: $0.timestamp.timeIntervalSinceReferenceDate])
        },
    ]
}

extension NSPersistentHistoryChange: KeyTable {
    package static let readers: [String: @Sendable (NSPersistentHistoryChange) -> Any?] = [
        "changeID": { NSNumber(value: $0.changeID) }, "changeType": { NSNumber(value: $0.changeType.rawValue) },
        "changedEntity": { $0.changedObjectID.entity }, "changedObjectID": { $0.changedObjectID },
        "tombstone": { $0.tombstone }, "transaction": { $0.transaction },
        "updatedProperties": { $0.updatedProperties },
    ]
}
