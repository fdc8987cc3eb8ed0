/// The observers that have had their will-change call, and are waiting for the matching did-change call.
///
/// Each graph has one such list. So has each thread, for objects that are in no context.
final class DueWatchers {
    private static let outsideGraphs: ThreadLocal<DueWatchers> = ThreadLocal { DueWatchers() }

    private var due: [Watchers] = []
    private var holdCount: Int = 0

    static func of(_ graph: ObjectGraph?) -> DueWatchers { graph?.events.dueWatchers ?? outsideGraphs.current }

    func add(_ watchers: Watchers) { due.append(watchers) }

    /// Delays did-change calls while the body runs, because objects are inconsistent between its steps. The first
    /// `tell()` after the body makes them.
    func holding<Result>(_ body: () throws -> Result) rethrows -> Result {
        holdCount += 1
        defer { holdCount -= 1 }
        return try body()
    }

    /// - Parameter spared: It stays in the list, since the app is about to call `didChangeValue(forKey:)` for it.
    func tell(except spared: Watchers? = nil) {
        while holdCount == 0, due.contains(where: { $0 !== spared }) {
            let all = due
            due.removeAll { $0 !== spared }
            for watchers in all where watchers !== spared { watchers.tell() }
        }
    }
}
