import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The keys and sections that results controllers have fetched, by cache name.
///
/// It lives in memory, because a SQLite file has no mark that every writer changes and that outlasts a connection.
final class ResultCache: Sendable {
    struct Content: Sendable {
        let keys: [ObjectKey]
        /// Nil when they are worked out from objects, which may have other values in another context.
        let sections: SectionRuns?

        /// Roughly, in bytes.
        fileprivate var size: Int {
            keys.count * MemoryLayout<ObjectKey>.stride + (sections?.names.reduce(0) { $0 + 32 + $1.utf8.count } ?? 0)
        }
    }

    private struct Entry {
        let name: String
        let basis: ResultBasis
        let content: Content
        let size: Int
    }

    static let shared: ResultCache = ResultCache(countLimit: 64, sizeLimit: 16 << 20)

    private let countLimit: Int
    private let sizeLimit: Int
    /// The one that was used last comes last.
    private let entries: Lock<[Entry]> = Lock([])

    init(countLimit: Int, sizeLimit: Int) {
        self.countLimit = countLimit
        self.sizeLimit = sizeLimit
    }

    func content(named name: String, on basis: ResultBasis) -> Content? {
        entries.withLock { entries in
            guard let index = entries.firstIndex(where: { $0.name == name }), entries[index].basis == basis else {
                return nil
            }
            entries.append(entries.remove(at: index))
            return entries.last?.content
        }
    }

    func keep(_ content: Content, named name: String, on basis: ResultBasis) {
        let entry = Entry(name: name, basis: basis, content: content, size: content.size)
        entries.withLock { entries in
            entries.removeAll { $0.name == name || $0.basis.isAbandoned }
            guard entry.size <= sizeLimit else { return }
            entries.append(entry)
            while entries.count > countLimit || entries.reduce(0, { $0 + $1.size }) > sizeLimit {
                entries.removeFirst()
            }
        }
    }

    /// Nil removes all.
    func remove(named name: String?) { entries.withLock { $0.removeAll { name == nil || $0.name == name } } }
}
