import Foundation
import OpenCoreDataFoundation
import Synchronization

/// One key-value observation. It learns what it depends on by noting which properties are read to get its value.
///
/// Unchecked because only `end()` is called off the context's queue.
final class Watch: @unchecked Sendable {
    private final class Reader {
        var watch: Watch?
    }

    private static let reader: ThreadLocal<Reader> = ThreadLocal { Reader() }
    private static let readerCount: Atomic<Int> = Atomic(0)

    /// Counts the readings, so that what an earlier one depended on can be told apart.
    private(set) var generation: Int = 0
    private let hasEnded: Atomic<Bool> = Atomic(false)
    /// Nil while no change is under way; otherwise whether the observer is told even of an equal value.
    private var isForced: Bool?
    private var tellPrior: (() -> Void)?
    private var update: (Watch, _ isForced: Bool) -> Void = { _, _ in }

    /// Whether any thread is reading for a watch. It spares all other reads a look at their thread.
    @inline(__always)
    static var isAnyReading: Bool { readerCount.load(ordering: .relaxed) > 0 }

    /// The watch whose value this thread is reading.
    static var reading: Watch? { reader.current.watch }

    static func start<Root: NSManagedObject, Value>(
        on root: Root, named keyPath: String?, options: NSKeyValueObservingOptions, read: @escaping (Root) -> Value,
        tell: @escaping (Root, NSKeyValueObservedChange<Value>) -> Void
    ) -> Watch {
        func change(new: Value?, old: Value?, isPrior: Bool = false) -> NSKeyValueObservedChange<Value> {
            .init(
                newValue: options.contains(.new) ? new : nil, oldValue: options.contains(.old) ? old : nil,
                isPrior: isPrior)
        }
        let watch = Watch()
        let key = keyPath.map { String($0.prefix { $0 != "." }) }
        var value = watch.reading(root, key: key, read)
        watch.update = { [weak root] watch, isForced in
            // An object that its context has emptied has no value to report.
            guard let root, !(root.state.isGone && root.state.isFault) else { return }
            let old = value
            value = watch.reading(root, key: key, read)
            if isForced || Constant(old) != Constant(value) { tell(root, change(new: value, old: old)) }
        }
        if options.contains(.prior) {
            watch.tellPrior = { [weak root] in root.map { tell($0, change(new: nil, old: value, isPrior: true)) } }
        }
        if options.contains(.initial) { tell(root, change(new: value, old: nil)) }
        return watch
    }

    var isActive: Bool { !hasEnded.load(ordering: .relaxed) }

    func end() { hasEnded.store(true, ordering: .relaxed) }

    func depend(on key: String, of object: NSManagedObject) { object.requiredWatchers.add(self, for: key) }

    func willChange(isCertain: Bool) {
        let isFirst = isForced == nil
        isForced = isCertain || isForced == true || tellPrior != nil
        if isFirst { tellPrior?() }
    }

    func didChange() {
        if let isForced = isForced.take(), isActive { update(self, isForced) }
    }

    private func reading<Root: NSManagedObject, Value>(_ root: Root, key: String?, _ read: (Root) -> Value) -> Value {
        let reader = Self.reader.current
        let outer = exchange(&reader.watch, with: self)
        Self.readerCount.add(1, ordering: .relaxed)
        defer {
            Self.readerCount.subtract(1, ordering: .relaxed)
            reader.watch = outer
        }
        generation += 1
        var (waiting, seen) = (key.map { [$0] } ?? [], Set<String>())
        while let path = waiting.popLast() {
            guard seen.insert(path).inserted else { continue }
            if path.contains(".") { _ = root.value(forKeyPath: path) }
            depend(on: String(path.prefix { $0 != "." }), of: root)
            waiting += type(of: root).keyPathsForValuesAffectingValue(forKey: path)
        }
        return read(root)
    }
}
