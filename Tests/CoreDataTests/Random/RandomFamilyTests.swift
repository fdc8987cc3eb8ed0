import CoreData
import Testing

/// A child with an undo manager edits, undoes, rolls back, saves level by level, and merges what others save.
@Suite struct RandomFamilyTests {
    @Test(arguments: GraphStack.types, [false, true]) func theFamilyFollowsTheReference(type: String, isUndoable: Bool)
        throws
    {
        for seed in GraphEditor.seeds(6) {
            let stack = try GraphStack(type)
            try stack.withContext(depth: 1 + Int(seed / 2 % 2)) { context in
                let editor = GraphEditor(seed: seed, context: context)
                try editor.populate(objects: 14, links: 40)
                try editor.save()
                let history = UndoHistory(editor)
                for _ in 0..<120 {
                    try step(editor.random.below(isUndoable ? 27 : 30), editor, history, stack)
                    // Reading everything fires every fault, so half of the runs work on what is not loaded.
                    if seed % 2 == 0 { try editor.verifyAll(in: context) }
                }
                while history.manager.canUndo {
                    history.undo()
                    if editor.random.chance(0.2) { try editor.saveIntoParent() }
                }
                #expect(history.position == 0)
                try editor.verifyAll(in: context)
                try editor.save()
                try stack.withContext(editor.verifyAll)
            }
        }
    }

    /// The last three kinds of step end the undo history.
    private func step(_ kind: Int, _ editor: GraphEditor, _ history: UndoHistory, _ stack: GraphStack) throws {
        let context = editor.context
        let parent = try #require(context.parent)
        switch kind {
        case 0...3:
            try editor.saveIntoParent()
            if editor.random.chance(0.5) { try parent.withChild(editor.verifyAll) }
            if editor.random.chance(0.2) { try parent.performAndWait { try editor.verifyAll(in: parent) } }
        case 4...5:
            // Under the child's feet, and perhaps under its unsaved changes.
            let level = editor.random.pick(parent.levels)
            try level.performAndWait { try level.save() }
        case 6:
            try editor.save()
            try stack.withContext(editor.verifyAll)
        case 7...9: for _ in 0...editor.random.below(3) { history.undo() }
        case 10...12: history.redo()
        case 13: try editor.obtainPermanentID()
        case 14...15: editor.dropReferences()
        case 27:
            editor.discardChanges(byReset: false)
            history.restart()
        case 28:
            try editor.saveIntoParent()
            try merge(from: parent.makeChild(), editor, history)
        case 29:
            try editor.save()
            try merge(from: stack.withContext { $0 }, editor, history)
        default: try history.edit()
        }
    }

    private func merge(from other: NSManagedObjectContext, _ editor: GraphEditor, _ history: UndoHistory) throws {
        let context = editor.context
        let log = NotificationLog(.NSManagedObjectContextDidSaveObjectIDs, from: other)
        try editor.inContext(other) {
            for _ in 0..<4 { try editor.edit() }
            if other.parent == nil { try editor.save() } else { try editor.saveIntoParent() }
        }
        let family = other.parent == nil ? context.levels : [context]
        for notification in log.notifications {
            NSManagedObjectContext.mergeChanges(fromRemoteContextSave: notification.userInfo ?? [:], into: family)
        }
        try editor.verifyAll(in: context)
        // What undo makes of a graph that has changed under it is not modelled, but inverses must still agree.
        for _ in 0..<editor.random.below(6) {
            if editor.random.chance(0.7) { context.undo() } else { context.redo() }
            try editor.verifyInverses()
        }
        editor.discardChanges(byReset: false)
        history.restart()
    }
}
