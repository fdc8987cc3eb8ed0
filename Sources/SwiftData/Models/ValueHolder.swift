import Observation

/// A draft or a managed object, with what a model has beside its stored values.
protocol ValueHolder: AnyObject {
    var extras: Extras? { get set }

    func noteAccess(to field: _Field)
}

/// What few models need. The keys are `_Field.index`.
final class Extras {
    /// The properties that are not stored.
    var memory: [Int: Any] = [:]
    /// Collections as they were last read, since decoding them is slow. Also composites as they were last set, where
    /// the cells may not give the same value back.
    var decoded: [Int: Any] = [:]
    /// The values that could not be encoded. The model cannot be saved while it has one.
    var unstorable: [Int: (value: Any, error: any Error)] = [:]
    var runningObservers: Set<Int> = []
    var hashSeed: Int64?
    /// Made by the first read that Observation records.
    var registrar: ObservationRegistrar?
}

extension ValueHolder {
    var requiredExtras: Extras {
        let made = extras ?? Extras()
        extras = made
        return made
    }

    func willRead(_ field: _Field) {
        if field.tracking.isActive { noteAccess(to: field) }
    }

    func registerAccess(to field: _Field) {
        if extras?.registrar == nil { requiredExtras.registrar = ObservationRegistrar() }
        extras?.registrar?.access(ObservedFields(), keyPath: ObservedFields.keyPath(to: field))
    }

    func willChange(_ field: _Field) {
        extras?.registrar?.withMutation(of: ObservedFields(), keyPath: ObservedFields.keyPath(to: field)) {}
    }
}
