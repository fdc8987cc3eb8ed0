import Foundation
import OpenCoreDataFoundation

/// The standard ways to resolve a conflict. `NSMergePolicy`'s class properties describe each.
public enum NSMergePolicyType: UInt, Sendable {
    case errorMergePolicyType
    case mergeByPropertyStoreTrumpMergePolicyType
    case mergeByPropertyObjectTrumpMergePolicyType
    case overwriteMergePolicyType
    case rollbackMergePolicyType

    /// Whether the store's value stands where both sides changed it.
    var prefersStore: Bool { self == .mergeByPropertyStoreTrumpMergePolicyType || self == .rollbackMergePolicyType }
}

/// `NSMergePolicy.error`: the save fails.
public var NSErrorMergePolicy: AnyObject { NSMergePolicy.error }
/// `NSMergePolicy.mergeByPropertyStoreTrump`: the store's changes win where they clash.
public var NSMergeByPropertyStoreTrumpMergePolicy: AnyObject { NSMergePolicy.mergeByPropertyStoreTrump }
/// `NSMergePolicy.mergeByPropertyObjectTrump`: the context's changes win where they clash.
public var NSMergeByPropertyObjectTrumpMergePolicy: AnyObject { NSMergePolicy.mergeByPropertyObjectTrump }
/// `NSMergePolicy.overwrite`: the object is written as the context has it.
public var NSOverwriteMergePolicy: AnyObject { NSMergePolicy.overwrite }
/// `NSMergePolicy.rollback`: the object's unsaved changes are dropped.
public var NSRollbackMergePolicy: AnyObject { NSMergePolicy.rollback }

/// Holds a failed save's conflicts in the error's `userInfo`, as does the key `"conflictList"`.
public let NSPersistentStoreSaveConflictsErrorKey: String = "NSPersistentStoreSaveConflictsErrorKey"

/// Decides what a save does when another writer has changed an object, or a uniqueness constraint would be broken.
///
/// A context starts with the policy `error`, which fails the save. The other standard policies resolve the conflict and
/// let the save continue. With `mergeByPropertyObjectTrump`, saving a duplicate of a unique value updates the stored
/// object that has the value:
///
/// ```swift
/// context.mergePolicy = NSMergePolicy.mergeByPropertyObjectTrump
/// let book = Book(context: context)
/// book.setValuesForKeys(["isbn": "9780141439587", "title": "Emma"])  // The model makes "isbn" unique.
/// try context.save()
/// ```
///
/// For a rule of your own, override a `resolve` method, change the objects of the conflicts that you handle, and call
/// `super` with the rest. A save calls these methods on its context's queue. The standard policies have no state, so
/// all contexts can share them.
///
/// Under `error`, the save throws `NSManagedObjectMergeError` for another writer's change, and
/// `NSManagedObjectConstraintMergeError` for a duplicate. The error's `userInfo` lists the conflicts under
/// `NSPersistentStoreSaveConflictsErrorKey`. Duplicates of different entities fail under every standard policy.
open class NSMergePolicy: NSObject {
    // Safe to share, because a plain policy has no state but its type.
    private nonisolated(unsafe) static let standard: [NSMergePolicy] = (0...4).compactMap(NSMergePolicyType.init)
        .map(NSMergePolicy.init)

    /// The save fails, and its changes stay pending.
    open class var error: NSMergePolicy { standard[0] }
    /// Both sides' changes are kept, and the store's where they clash.
    open class var mergeByPropertyStoreTrump: NSMergePolicy { standard[1] }
    /// Both sides' changes are kept, and the context's where they clash.
    open class var mergeByPropertyObjectTrump: NSMergePolicy { standard[2] }
    /// The object is written as the context has it.
    open class var overwrite: NSMergePolicy { standard[3] }
    /// The object's unsaved changes are dropped, and the save goes on.
    open class var rollback: NSMergePolicy { standard[4] }

    /// How this class's own methods resolve a conflict. A batch insert goes by this alone.
    open private(set) var mergeType: NSMergePolicyType

    /// Makes a policy that resolves conflicts in a standard way, except where a subclass does otherwise.
    public init(merge type: NSMergePolicyType) { mergeType = type }

    /// Passes each kind of conflict to the method for it.
    open func resolve(mergeConflicts list: [Any]) throws {
        let versions = list.compactMap { $0 as? NSMergeConflict }
        let constraints = list.compactMap { $0 as? NSConstraintConflict }
        if !versions.isEmpty { try resolve(optimisticLockingConflicts: versions) }
        if !constraints.isEmpty { try resolve(constraintConflicts: constraints) }
    }

    /// Resolves the conflicts with another writer's changes, by changing the context's objects.
    ///
    /// - Throws: `NSManagedObjectMergeError` under the error policy.
    open func resolve(optimisticLockingConflicts list: [NSMergeConflict]) throws {
        guard mergeType != .errorMergePolicyType else { throw NSMergeConflict.error(list) }
        try NSMergeConflict.resolve(list, by: mergeType)
    }

    /// Leaves one object of each set of duplicates.
    ///
    /// - Throws: `NSManagedObjectConstraintMergeError` under the error policy, and for objects of different entities.
    open func resolve(constraintConflicts list: [NSConstraintConflict]) throws {
        guard mergeType != .errorMergePolicyType else { throw NSConstraintConflict.error(list) }
        try NSConstraintConflict.resolve(list, by: mergeType)
    }
}

extension ErrorCode {
    func error(_ message: String, conflicts: [NSObject], objects: [NSManagedObject]) -> NSError {
        error(
            message,
            userInfo: [
                "conflictList": conflicts, NSPersistentStoreSaveConflictsErrorKey: conflicts,
                NSAffectedObjectsErrorKey: objects,
            ])
    }
}
