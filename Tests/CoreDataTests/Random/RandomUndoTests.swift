import CoreData
import Testing

@Suite struct RandomUndoTests {
    /// The reference keeps both sides of every link, so a context that equals it has inverses that agree.
    @Test(arguments: GraphStack.types) func everyStepCanBeTakenBack(type: String) throws {
        for seed in GraphEditor.seeds(6) {
            let stack = try GraphStack(type)
            try stack.withContext { context in
                let editor = GraphEditor(seed: seed, context: context)
                try editor.populate(objects: 14, links: 40)
                try editor.save()
                let history = History(editor)
                for _ in 0..<120 {
                    switch editor.random.below(20) {
                    case 0...2:
                        try editor.save()
                        try stack.withContext(editor.verifyAll)
                    case 3...5: for _ in 0...editor.random.below(3) { history.undo() }
                    case 6...8: history.redo()
                    case 9: try editor.obtainPermanentID()
                    case 10...11: editor.dropReferences()
                    default: try history.edit()
                    }
                    // Reading everything fires every fault, so half of the runs undo what is not loaded.
                    if seed % 2 == 0 { try editor.verifyAll(in: context) }
                }
                while history.manager.canUndo {
                    history.undo()
                    if editor.random.chance(0.2) { try editor.save() }
                }
                #expect(history.position == 0)
                try editor.verifyAll(in: context)
                try editor.save()
                try stack.withContext(editor.verifyAll)
            }
        }
    }

    /// The graph after each step on the undo manager's stacks.
    private final class History {
        let manager: UndoManager = UndoManager()
        private(set) var position: Int = 0
        private let editor: GraphEditor
        private var graphs: [ReferenceGraph]

        init(_ editor: GraphEditor) {
            self.editor = editor
            graphs = [editor.graph]
            manager.groupsByEvent = false
            editor.context.undoManager = manager
        }

        func edit() throws {
            manager.beginUndoGrouping()
            for _ in 0...editor.random.below(5) { try editor.edit() }
            manager.endUndoGrouping()
            // Edits that change nothing leave no step.
            guard manager.undoCount > position else { return }
            graphs = graphs[...position] + [editor.graph]
            position += 1
        }

        func undo() {
            manager.undo()
            position = max(position - 1, 0)
            editor.expect(graphs[position], after: "undo")
        }

        func redo() {
            manager.redo()
            position = min(position + 1, graphs.count - 1)
            editor.expect(graphs[position], after: "redo")
        }
    }
}
