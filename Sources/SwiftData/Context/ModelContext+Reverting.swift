import CoreData

extension ModelContext {
    /// Drops all unsaved changes, and empties the undo stack. The inserted models are then as before their insertion.
    public func rollback() {
        insertPostponedDrafts()
        returningToDrafts(managed.insertedObjects, managed.rollback)
        inbox.wake()
    }

    /// Runs the block and saves. If either throws, the block's changes are taken back, and earlier ones stay pending.
    public func transaction(block: () throws -> Void) throws {
        processPendingChanges()
        let (outer, earlier) = (undoManager, managed.insertedObjects)
        let manager = outer ?? (hasChanges ? UndoManager() : nil)
        undoManager = manager
        defer { undoManager = outer }
        manager?.beginUndoGrouping()
        // An empty group would be dropped, and the step before it undone.
        manager?.registerUndo(withTarget: self) { _ in }
        let outcome = Result {
            try block()
            try save()
        }
        insertPostponedDrafts()
        managed.processPendingChanges()
        if manager?.groupingLevel ?? 0 > 0 { manager?.endUndoGrouping() }
        guard case .failure(let error) = outcome else { return }
        if let manager {
            returningToDrafts(managed.insertedObjects.subtracting(earlier), manager.undo)
        } else {
            rollback()
        }
        throw error
    }

    /// Taking an insertion back cuts the object's links. Its model needs them, or a second try would save it without them.
    private func returningToDrafts(_ objects: Set<NSManagedObject>, _ revert: () -> Void) {
        guard objects.contains(where: { ($0 as? ModelObject)?.reference.target != nil }) else { return revert() }
        let models = objects.sorted { $0.address.number > $1.address.number }.map(model)
        let links = models.map { model in
            model.layout.fields.filter { $0.relationship != nil }.map { ($0, model.relatedModels($0) ?? []) }
        }
        revert()
        let drafts = models.map { $0.requiredDraft() }
        let group = DraftGroup.joining(drafts)
        for (model, (draft, links)) in zip(models, zip(drafts, links)) {
            model._modelStorage.owner = group
            for (field, targets) in links {
                draft.links[field.index] = targets.compactMap { $0._modelStorage.draft }
                let stored = targets.filter { $0._modelStorage.draft == nil }
                if !stored.isEmpty { draft.formerLinks[field.index] = stored }
            }
        }
    }
}
