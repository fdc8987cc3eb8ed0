import SwiftSyntax

/// Lets classes receive key-value observing by key path strings.
///
/// `NSObject` has no such method to override on Linux, so the topmost class that has it adopts a protocol instead.
struct ObserverRewriter {
    private static let method: String = "observeValue(forKeyPath:of:change:context:)"

    let index: TargetIndex

    func rewrite() {
        for member in index.members where member.signature == Self.method && !member.scope.isExtension {
            let inherited = index.lineage(of: member.scope.typeName).dropFirst().first.map(index.members) ?? []
            guard !inherited.contains(where: { $0.signature == Self.method }),
                let modifier = member.modifiers.named("override"),
                let last = member.scope.syntax.inheritanceClause?.inheritedTypes.last
            else { continue }
            member.document.remove(modifier)
            member.document.insert(", NSKeyValueObserver", after: last)
        }
    }
}
