import Observation
import Synchronization

/// Tells whether Observation is recording what is read. Only then does a model need a registrar, which is slow to make.
///
/// Observation has no API for that. But while it records, it puts each key path that it is given into a set, and so hashes it.
@usableFromInline
enum Tracking {
    private struct Probe: Observable {
        struct Counting: Hashable {
            func hash(into hasher: inout Hasher) { Tracking.reader.hashCount.add(1, ordering: .relaxed) }
        }

        subscript(_: Counting) -> Bool { true }
    }

    /// A class, because the compiler would copy a registrar from anywhere else on each read of a property.
    private final class Reader: Sendable {
        let registrar: ObservationRegistrar = ObservationRegistrar()
        nonisolated(unsafe) let keyPath: KeyPath<Probe, Bool> = \.[Probe.Counting()]

        let hashCount: Atomic<Int> = Atomic(0)

        @inline(never) func isRecorded() -> Bool {
            let before = hashCount.load(ordering: .relaxed)
            registrar.access(Probe(), keyPath: keyPath)
            return hashCount.load(ordering: .relaxed) != before
        }
    }

    private static let reader: Reader = Reader()

    /// It may also be true because another thread is recording, which only costs time.
    @usableFromInline static var isActive: Bool { reader.isRecorded() }
}

/// Gives Observation a key path for each field, whichever model reads it.
struct ObservedFields: Observable {
    static func keyPath(to field: _Field) -> KeyPath<ObservedFields, Int> { \.[field.index] }

    private subscript(index: Int) -> Int { index }
}
