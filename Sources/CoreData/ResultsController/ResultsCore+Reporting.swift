import Foundation
import OpenCoreDataSchema

/// The forms of report that replace the per-change one, in order of precedence.
enum DelegateForm {
    case snapshot, difference
}

extension ResultsCore {
    private typealias Controller = NSFetchedResultsController<any NSFetchRequestResult>

    func reportFetch() {
        streams.yield(NSFetchedResultsChanges(isReload: true))
        guard let controller = owner?.forDelegate else { return }
        _ = offerSnapshot(reloading: [], from: controller)
    }

    /// Takes the step, telling the delegate in the first form that it has a method for.
    func report(_ step: LiveResults.Step) {
        guard let live, let controller = owner?.forDelegate else { return }
        defer { live.finish(step) }
        guard !step.rows.isEmpty || !step.formerIDs.isEmpty else { return changeQuietly { live.take(step) } }
        let (changes, formerSections) = (step.objectChanges, sections ?? [])
        let summary = streams.isEmpty || step.rows.isEmpty ? nil : step.summary(of: changes)
        defer { if let summary, self.live === live { streams.yield(summary) } }

        // As Apple documents, a reset brings no call for each row.
        let calls = changes.filter { !step.reloaded.contains($0.key.number) }

        // Swift cannot ask which methods a type has, so each form is tried once, on the new content.
        if declined.count < 2 || delegate == nil {
            changeContent { live.take(step) }
            if sectionKeyPath != nil { declined.insert(.difference) }
            guard delegate != nil, !offerSnapshot(reloading: step.rows.updated.map(\.key), from: controller),
                !offerDifference(of: step, changes, from: controller), !calls.isEmpty
            else { return }
            changeQuietly { live.takeBack(step) }
        } else if calls.isEmpty {
            return changeContent { live.take(step) }
        }
        delegate?.controllerWillChangeContent(controller)
        // A delegate that fetches again makes the rest of the step meaningless.
        if self.live === live { changeContent { live.take(step) } }
        let (deleted, inserted) = step.rows.sectionChanges
        for index in deleted where self.live === live {
            delegate?.controller(controller, didChange: formerSections[index], atSectionIndex: index, for: .delete)
        }
        for index in inserted where self.live === live {
            guard let section = sections?[index] else { continue }
            delegate?.controller(controller, didChange: section, atSectionIndex: index, for: .insert)
        }
        for change in calls where self.live === live {
            delegate?.controller(
                controller,
                didChange: result(for: change.key, in: change.new == nil ? step.old : step.new, among: step.objects),
                at: change.old.map(step.rows.before.indexPath), for: change.type,
                newIndexPath: change.new.map(step.rows.after.indexPath))
        }
        delegate?.controllerDidChangeContent(controller)
    }

    private func offerSnapshot(reloading updated: [ObjectKey], from controller: Controller) -> Bool {
        guard let delegate, let list = live?.list, !declined.contains(.snapshot) else { return false }
        let snapshot = NSDiffableDataSourceSnapshotReference {
            var snapshot = NSDiffableDataSourceSnapshot<String, NSManagedObjectID>()
            snapshot.appendSections(list.sections.names)
            for (section, name) in list.sections.names.enumerated() {
                snapshot.appendItems(
                    list.sections.range(of: section).map { list.id(of: list.keys[$0]) }, toSection: name)
            }
            snapshot.reloadItems(updated.map(list.id))
            return snapshot
        }
        delegate.controller(controller, didChangeContentWith: snapshot)
        guard !declined.contains(.snapshot) else { return false }
        // The delegate may keep it beyond the next change.
        _ = snapshot.content
        return true
    }

    /// An updated row is a removal and an insertion that belong together, and one with a new ID is two that do not.
    private func offerDifference(of step: LiveResults.Step, _ changes: [RowChange], from controller: Controller) -> Bool
    {
        guard let delegate, !declined.contains(.difference) else { return false }
        let reported = Set(changes.map(\.key.number))
        let renamed = step.formerIDs.keys.filter { !reported.contains($0) }.compactMap { number -> RowChange? in
            guard let new = step.new.keys.index(of: ObjectKey(entity: 0, number: number)) else { return nil }
            return RowChange(type: .update, key: step.new.keys[new], old: step.rows.oldIndex(ofKept: new), new: new)
        }
        let edits = (changes + renamed).flatMap { change -> [CollectionDifference<NSManagedObjectID>.Change] in
            let (id, formerID) = (step.id(of: change), step.formerIDs[change.key.number])
            let (old, new) = (change.old, change.new)
            return [
                old.map { .remove(offset: $0, element: formerID ?? id, associatedWith: formerID == nil ? new : nil) },
                new.map { .insert(offset: $0, element: id, associatedWith: formerID == nil ? old : nil) },
            ].compactMap { $0 }
        }
        // The initializer sorts them into this order, which is very slow unless they are nearly in it.
        let ordered = edits.map { edit in
            switch edit {
            case .remove(let offset, _, _): (offset - .max, edit)
            case .insert(let offset, _, _): (offset, edit)
            }
        }.sorted { $0.0 < $1.0 }
        guard let difference = CollectionDifference(ordered.map(\.1)) else {
            preconditionFailure("A step names each index once.")
        }
        delegate.controller(controller, didChangeContentWith: difference)
        return !declined.contains(.difference)
    }
}

/// One row's part in a step, by its indexes in the whole list.
private struct RowChange {
    let type: NSFetchedResultsChangeType
    let key: ObjectKey
    let old: Int?
    let new: Int?
}

extension LiveResults.Step {
    /// Deletions, insertions, moves and updates, in that order.
    fileprivate var objectChanges: [RowChange] {
        let origins = Dictionary(uniqueKeysWithValues: rows.removed.map { ($0.key.number, $0.index) })
        let arrived = Set(rows.inserted.map(\.key.number))
        let deletions = rows.removed.filter { !arrived.contains($0.key.number) }
            .map { RowChange(type: .delete, key: $0.key, old: $0.index, new: nil) }
        let arrivals = rows.inserted.map { index, key in
            RowChange(
                type: origins[key.number] == nil ? .insert : .move, key: key, old: origins[key.number], new: index)
        }
        let updates = rows.updated.map { RowChange(type: .update, key: $1, old: $0, new: rows.newIndex(ofKept: $0)) }
        return deletions + arrivals.filter { $0.type == .insert } + arrivals.filter { $0.type == .move } + updates
    }

    fileprivate func id(of change: RowChange) -> NSManagedObjectID {
        (change.new == nil ? old : new).id(of: change.key)
    }

    fileprivate func summary(of changes: [RowChange]) -> NSFetchedResultsChanges {
        let (deleted, inserted) = rows.sectionChanges
        return NSFetchedResultsChanges(
            sections: deleted.map { .init(type: .delete, index: $0, name: rows.before.names[$0]) }
                + inserted.map { .init(type: .insert, index: $0, name: rows.after.names[$0]) },
            objects: changes.map { change in
                NSFetchedResultsChanges.Object(
                    type: change.type, objectID: id(of: change), indexPath: change.old.map(rows.before.indexPath),
                    newIndexPath: change.new.map(rows.after.indexPath))
            })
    }
}
