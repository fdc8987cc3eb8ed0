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
                let history = UndoHistory(editor)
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
}
