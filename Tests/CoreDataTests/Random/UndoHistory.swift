import CoreData

/// The graph after each step on the undo manager's stacks.
final class UndoHistory {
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

    /// For when the context has emptied its stacks.
    func restart() { (graphs, position) = ([editor.graph], 0) }

    func redo() {
        manager.redo()
        position = min(position + 1, graphs.count - 1)
        editor.expect(graphs[position], after: "redo")
    }
}
