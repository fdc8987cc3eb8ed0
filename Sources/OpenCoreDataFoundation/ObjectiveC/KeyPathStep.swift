/// One property along a key path. It is the same in every path that passes through that property, whatever the root.
///
/// Swift has no API that takes a key path apart, so this reads the object, as `docs/ABI/KeyPaths.md` in Swift's repository
/// describes it. A step is only ever compared with others, so a run time with another layout loses names, and follows
/// no wild pointer.
package struct KeyPathStep: Hashable, Sendable {
    /// What `identifier` is: an offset, the address of a getter, or a place in a table of methods.
    fileprivate let kind: UInt32
    fileprivate let identifier: UInt64

    /// Nil unless the step is a stored member of a struct.
    package var structOffset: Int? { kind == Components.Kind.structField.rawValue ? Int(identifier) : nil }
}

extension AnyKeyPath {
    /// The properties that the path passes through, without its `?` and `!`. Nil if it cannot be read.
    package var steps: [KeyPathStep]? {
        withExtendedLifetime(self) {
            // The object's header and a pointer for Objective-C come first, then a word with the components' size.
            let start = Unmanaged.passUnretained(self).toOpaque() + 24
            let size = Int(start.load(as: UInt32.self) & 0xFF_FFFF)
            return Components(bytes: UnsafeRawBufferPointer(start: start + 8, count: size)).steps()
        }
    }
}

/// Each component starts on a word with 32 bits of flags, and all but the last end with a word for their type.
private struct Components {
    enum Kind: UInt32 {
        case structField = 1
        case computed, classField, optional
    }

    private enum Flag {
        static let offset: UInt32 = 0x7F_FFFF
        static let isSettable: UInt32 = 0x40_0000
        static let kindOfIdentifier: UInt32 = 0x30_0000
        static let hasArguments: UInt32 = 0x08_0000
        static let hasOuterArguments: UInt32 = 0x10
    }

    let bytes: UnsafeRawBufferPointer

    func steps() -> [KeyPathStep]? {
        var (steps, word): ([KeyPathStep], Int) = ([], 0)
        while let flags: UInt32 = read(at: word) {
            guard let kind = Kind(rawValue: flags >> 24 & 0x7F) else { return nil }
            switch kind {
            case .optional: word += 2
            case .structField, .classField:
                // The greatest offset says that the real one did not fit, which takes a value of 8 MB.
                guard flags & Flag.offset != Flag.offset else { return nil }
                steps.append(KeyPathStep(kind: kind.rawValue, identifier: UInt64(flags & Flag.offset)))
                word += 2
            case .computed:
                guard let identifier: UInt64 = read(at: word + 1) else { return nil }
                steps.append(KeyPathStep(kind: kind.rawValue | flags & Flag.kindOfIdentifier, identifier: identifier))
                // The flags, the identifier, the getter and perhaps a setter.
                word += flags & Flag.isSettable == 0 ? 3 : 4
                if flags & Flag.hasArguments != 0 {
                    guard let size: UInt32 = read(at: word) else { return nil }
                    word += (Int(size) + 7) / 8 + (flags & Flag.hasOuterArguments == 0 ? 2 : 3)
                }
                word += 1
            }
        }
        return steps
    }

    private func read<Number: FixedWidthInteger>(at word: Int) -> Number? {
        word * 8 + Number.bitWidth / 8 <= bytes.count ? bytes.load(fromByteOffset: word * 8, as: Number.self) : nil
    }
}
