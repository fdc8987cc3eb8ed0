import Observation

/// What a subclass of `NSManagedObject` asks of its accessors beyond the usual.
struct ClassTraits: OptionSet {
    static let observable: ClassTraits = ClassTraits(rawValue: 1)
    static let overridesChangeMethods: ClassTraits = ClassTraits(rawValue: 2)
    /// These bits are free in the address of a class.
    static var mask: UInt { 3 }

    let rawValue: UInt
}

extension ClassTraits {
    init(of type: NSManagedObject.Type) {
        self = []
        if type is any Observable.Type { insert(.observable) }
        if OverrideDetector.overridesChangeMethods(type) { insert(.overridesChangeMethods) }
    }
}
