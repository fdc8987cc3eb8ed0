import SwiftSyntax

/// Gives managed objects their `objectWillChange`, in a target that uses it and has a Combine.
///
/// `CoreData` cannot declare it, since the publisher's type is from a package that it does not depend on.
struct PublisherWriter {
    let index: TargetIndex
    let importableModules: Set<String>

    func write() {
        guard let module = ["Combine", "OpenCombine"].first(where: importableModules.contains),
            let document = index.documents.first(where: { document in
                document.tree.tokens(viewMode: .sourceAccurate).contains { $0.text == "objectWillChange" }
            })
        else { return }
        document.appendix.append(
            """
            import \(module)

            extension _ManagedObjectInitializable where Self: NSManagedObject {
                nonisolated var objectWillChange: ObservableObjectPublisher {
                    _changePublisher(making: { ObservableObjectPublisher() }, sending: { $0.send() })
                }
            }
            """)
    }
}
