@_spi(Reflection) import Swift

/// A stored member of a struct, or an element of a tuple.
struct StoredMember {
    let name: String
    let offset: Int
    let type: Any.Type

    /// Nil unless the type is a struct or a tuple.
    static func all(of type: Any.Type) -> [StoredMember]? {
        guard [.struct, .tuple].contains(TypeKind(of: type)) else { return nil }
        var members: [StoredMember] = []
        _forEachField(of: type) { name, offset, type, _ in
            members.append(StoredMember(name: String(cString: name), offset: offset, type: type))
            return true
        }
        return members
    }
}

/// The first word of a type's metadata, as Swift's `docs/ABI/TypeMetadata.rst` has it.
enum TypeKind: Int {
    case `struct` = 0x200
    case `enum` = 0x201
    case tuple = 0x301

    init?(of type: Any.Type) { self.init(rawValue: unsafeBitCast(type, to: UnsafePointer<Int>.self).pointee) }
}

/// The cases of an enum, and the compiler's own functions for taking a value apart and making one.
///
/// Swift has no API for this, so it reads the type's metadata. Unchecked because metadata never changes.
struct EnumLayout: @unchecked Sendable {
    struct Case {
        let name: String
        /// A tuple if the case has labels or several values.
        let payload: Any.Type?
    }

    private typealias GetTag = @convention(c) (UnsafeRawPointer, UnsafeRawPointer) -> UInt32
    private typealias Project = @convention(c) (UnsafeMutableRawPointer, UnsafeRawPointer) -> Void
    private typealias Inject = @convention(c) (UnsafeMutableRawPointer, UInt32, UnsafeRawPointer) -> Void

    /// By tag, which puts the cases with values first.
    let cases: [Case]
    private let metadata: UnsafeRawPointer

    /// Nil unless the type is an enum whose cases are recorded, and none of them `indirect`.
    init?(_ type: Any.Type) {
        guard TypeKind(of: type) == .enum else { return nil }
        let metadata = unsafeBitCast(type, to: UnsafeRawPointer.self)
        let descriptor = metadata.load(fromByteOffset: 8, as: UnsafeRawPointer.self)
        guard let fields = (descriptor + 16).followingOffset else { return nil }
        var cases: [Case] = []
        // After a header, each case has its flags, its payload's mangled name and its own name.
        for tag in 0..<Int(fields.load(fromByteOffset: 12, as: UInt32.self)) {
            let record = fields + 16 + 12 * tag
            guard record.load(as: UInt32.self) & 1 == 0, let name = (record + 8).followingOffset else { return nil }
            let payload = (record + 4).followingOffset.flatMap {
                _getTypeByMangledNameInContext(
                    $0.assumingMemoryBound(to: UInt8.self), $0.mangledLength, genericContext: descriptor,
                    genericArguments: metadata + 16)
            }
            cases.append(Case(name: String(cString: name.assumingMemoryBound(to: CChar.self)), payload: payload))
        }
        (self.cases, self.metadata) = (cases, metadata)
    }

    func tag(at value: UnsafeRawPointer) -> Int { Int(witness(11, as: GetTag.self)(value, metadata)) }

    /// Calls the body with the address of the value's payload.
    func withPayload<Enum>(of value: Enum, _ body: (UnsafeRawPointer) throws -> Void) rethrows {
        var copy = value
        try withUnsafeMutableBytes(of: &copy) { bytes in
            guard let address = bytes.baseAddress else { return }
            let tag = tag(at: address)
            witness(12, as: Project.self)(address, metadata)
            defer { witness(13, as: Inject.self)(address, UInt32(tag), metadata) }
            try body(address)
        }
    }

    /// - Parameter fill: Initializes the payload at the address, if the case has one.
    func make<Enum>(tag: Int, fill: (UnsafeMutableRawPointer) throws -> Void) rethrows -> Enum {
        try initializing { address in
            try fill(address)
            witness(13, as: Inject.self)(address, UInt32(tag), metadata)
        }
    }

    /// The table of value witnesses is in the word before the metadata.
    private func witness<Function>(_ index: Int, as _: Function.Type) -> Function {
        (metadata - 8).load(as: UnsafeRawPointer.self).load(fromByteOffset: 8 * index, as: Function.self)
    }
}

/// The value that the body leaves at the address. If the body throws, it must leave nothing there.
func initializing<Result>(_ body: (UnsafeMutableRawPointer) throws -> Void) rethrows -> Result {
    let address = UnsafeMutablePointer<Result>.allocate(capacity: 1)
    defer { address.deallocate() }
    try body(address)
    return address.move()
}

extension UnsafeRawPointer {
    /// Metadata refers to other metadata by 32-bit offsets, with 0 for none.
    fileprivate var followingOffset: UnsafeRawPointer? {
        let offset = load(as: Int32.self)
        return offset == 0 ? nil : self + Int(offset)
    }

    /// A mangled name ends at a zero byte, but the references inside it may hold some.
    fileprivate var mangledLength: UInt {
        var length = 0
        while case let byte = load(fromByteOffset: length, as: UInt8.self), byte != 0 {
            length += byte < 0x18 ? 5 : byte < 0x20 ? 9 : 1
        }
        return UInt(length)
    }
}
