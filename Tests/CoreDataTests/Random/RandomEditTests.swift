import CoreData
import Testing

@Suite struct RandomEditTests {
    /// The reference keeps both sides of every link, so a context that equals it has inverses that agree.
    @Test(arguments: GraphStack.types) func contextAndStoreFollowTheReference(type: String) throws {
        for seed in GraphEditor.seeds(6) {
            let stack = try GraphStack(type)
            try stack.withContext { context in
                let editor = GraphEditor(seed: seed, context: context)
                try editor.populate(objects: 14, links: 30)
                try editor.save()
                for _ in 0..<150 {
                    try step(editor, stack)
                    // Reading everything fires every fault, so most runs read little and edit what is not loaded.
                    if seed % 3 == 0 {
                        try editor.verifyAll(in: context)
                    } else if let serial = editor.pick(editor.random.pick(GraphModel.entities)) {
                        try editor.verify(editor.object(serial))
                    }
                }
                try editor.verifyAll(in: context)
            }
        }
    }

    private func step(_ editor: GraphEditor, _ stack: GraphStack) throws {
        switch editor.random.below(40) {
        case 0...2:
            try editor.save()
            #expect(!editor.context.hasChanges)
            try stack.withContext(editor.verifyAll)
        case 3: editor.discardChanges(byReset: editor.random.chance(0.4))
        case 4...6: try editor.refresh(mergeChanges: editor.random.chance(0.5))
        case 7: try editor.obtainPermanentID()
        case 8...11: editor.dropReferences()
        default: try editor.edit()
        }
    }
}
