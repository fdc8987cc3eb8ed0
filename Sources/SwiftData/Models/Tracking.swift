import Observation
import Synchronization

/// Tells whether Observation is recording what is read. Only then does a model need a registrar, which is slow to make.
///
/// Observation has no API for that. But while it records, it puts each key path that it is given into a set, and so hashes it.
@usableFromInline
final class Tracking: Sendable {
    private struct Probe: Observable {
        struct Counting: Hashable {
            func hash(into hasher: inout Hasher) { Tracking.shared.hashCount.add(1, ordering: .relaxed) }
        }

        subscript(_: Counting) -> Bool { true }
    }

    static let shared: Tracking = Tracking()

    private let registrar: ObservationRegistrar = ObservationRegistrar()
    private nonisolated(unsafe) let keyPath: KeyPath<Probe, Bool> = \.[Probe.Counting()]
    private let hashCount: Atomic<Int> = Atomic(0)

    /// It may also be true because another thread is recording, which only costs time.
    @usableFromInline var isActive: Bool {
        let before = hashCount.load(ordering: .relaxed)
        registrar.access(Probe(), keyPath: keyPath)
        return hashCount.load(ordering: .relaxed) != before
    }
}

/// Gives Observation a key path for each field, whichever model reads it.
struct ObservedFields: Observable {
    static func keyPath(to field: _Field) -> KeyPath<ObservedFields, Int> { \.[field.index] }

    private subscript(index: Int) -> Int { index }
}
