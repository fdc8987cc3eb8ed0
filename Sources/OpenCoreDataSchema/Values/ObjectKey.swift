/// An object's concrete entity and primary key in one word, so that it fits a row's cell and hashes as an integer.
///
/// A negative number is temporary: it names an unsaved object, and is unique across entities.
@frozen @usableFromInline package struct ObjectKey: Hashable, Sendable {
    package static let entityLimit: Int = 1 << 15
    /// The largest primary key, about 10¹². A store refuses rows beyond it, since the bits above tell stores apart.
    package static let numberLimit: Int64 = 1 << 40 - 1

    @usableFromInline package let bits: Int64

    @inlinable package init(bits: Int64) { self.bits = bits }

    @inlinable package init(entity: Int, number: Int64) { bits = number &<< 16 | Int64(truncatingIfNeeded: entity) }

    /// The position in `Schema.entities`.
    @inlinable package var entity: Int { Int(truncatingIfNeeded: bits & 0xFFFF) }

    @inlinable package var number: Int64 { bits &>> 16 }

    @inlinable package var isTemporary: Bool { bits < 0 }

    /// Orders keys as they will be once saved: temporary ones last, oldest first.
    @inlinable package var rank: Int64 { isTemporary ? 1 &<< 48 &- number : number }
}
