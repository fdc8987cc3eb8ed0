import Observation

/// A draft or a managed object, with what a model has beside its stored values.
protocol ValueHolder: AnyObject {
    /// Made by the first read.
    var registrar: ObservationRegistrar? { get set }
    var extras: Extras? { get set }

    func willRead(_ field: _Field)
}

/// What few models need. The keys are `_Field.index`.
final class Extras {
    /// The properties that are not stored.
    var memory: [Int: Any] = [:]
    /// Collections as they were last read, since decoding them is slow.
    var decoded: [Int: Any] = [:]
    /// The values that could not be encoded. The model cannot be saved while it has one.
    var unstorable: [Int: (value: Any, error: any Error)] = [:]
    var runningObservers: Set<Int> = []
    var hashSeed: Int64?
}

extension ValueHolder {
    var requiredExtras: Extras {
        let made = extras ?? Extras()
        extras = made
        return made
    }

    func noteAccess(to field: _Field) {
        if registrar == nil { registrar = ObservationRegistrar() }
        registrar?.access(ObservedFields(), keyPath: ObservedFields.keyPath(at: field.index))
    }

    func willChange(_ field: _Field) {
        guard let registrar else { return }
        registrar.withMutation(of: ObservedFields(), keyPath: ObservedFields.keyPath(at: field.index)) {}
    }
}

/// Gives Observation a key path for each field, whichever model reads it.
private struct ObservedFields: Observable {
    /// Making a key path is slow.
    private static let keyPaths: [KeyPath<ObservedFields, Int> & Sendable] = (0..<128).map { \.[$0] }

    static func keyPath(at index: Int) -> KeyPath<ObservedFields, Int> {
        guard index < keyPaths.count else { return \.[index] }
        return keyPaths[index]
    }

    private subscript(index: Int) -> Int { index }
}
