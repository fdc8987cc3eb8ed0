import CoreData

/// Decides a save that meets what another copy of the app has saved.
///
/// The standard policy does most of it: this copy's values win, and two new departments of one name become one. But it
/// lets a deletion win too. If one copy ends a department while another puts somebody in it, they would be left with none.
final class StaffMergePolicy: NSMergePolicy {
    init() { super.init(merge: .mergeByPropertyObjectTrumpMergePolicyType) }

    override func resolve(optimisticLockingConflicts conflicts: [NSMergeConflict]) throws {
        for conflict in conflicts {
            guard let department = conflict.sourceObject as? Department else { continue }
            if conflict.persistedSnapshot == nil {
                replace(department)
            } else if department.isDeleted {
                // The other copy has added to it, so take the deletion back. A rollback would also return those who left.
                department.managedObjectContext?.insert(department)
            }
        }
        try super.resolve(optimisticLockingConflicts: conflicts)
    }

    /// The other copy has ended the department, so those whom this copy put in it get a new one of the same name.
    private func replace(_ department: Department) {
        let newcomers = department.employees.filter { $0.changedValues()[#keyPath(Employee.department)] != nil }
        guard !newcomers.isEmpty, let context = department.managedObjectContext else { return }
        let successor = Department(context: context)
        successor.name = department.name
        successor.employees = newcomers
    }
}
