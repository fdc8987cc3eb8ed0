// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A type that `@NSManaged` accessors read from a row and write to it without boxing.
public protocol _ManagedValue {
    /// What a property that is not optional reads as while it has no value. `URL` does not conform, because there is no
    /// URL that an app could safely use in place of a missing one.
    static var _empty: Self { get }

    static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Self?
    func _write(_ key: _ManagedKey, of object: NSManagedObject)
}

extension _ManagedValue {
    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Self? {
        ManagedCell(object, key).bridgedValue()
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) { ManagedCell(object, key).setBridged(self) }
}

extension _ManagedValue where Self: FixedWidthInteger {
    public static var _empty: Self { 0 }

    /// A stored number that the declared type cannot hold stops the program. Any other number in its place
    /// would be saved by the next `+= 1`.
    @_specialize(where Self == Int) @_specialize(where Self == Int64)
    @_specialize(where Self == Int32) @_specialize(where Self == Int16)
    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Self? {
        let cell = object.cell(for: key)
        switch object.kind(of: cell, if: \.isInteger) {
        case .null: return nil
        case .integer:
            let stored = object.row.integer(at: cell.slot)
            if let exact = Self(exactly: stored) { return exact }
            // It is a bit pattern only if the attribute's own, signed type can hold it.
            if usesBitPattern(in: cell), stored >> (bitWidth - 1) == -1 { return Self(truncatingIfNeeded: stored) }
            ManagedCell(object, cell).refuseNumber(for: Self.self)
        case .real:
            // Only a number beyond 64 bits, or NaN, is left as a double in an integer's cell.
            ManagedCell(object, cell).refuseNumber(for: Self.self)
        default: return ManagedCell(object, cell).bridgedValue()
        }
    }

    @_specialize(where Self == Int) @_specialize(where Self == Int64)
    @_specialize(where Self == Int32) @_specialize(where Self == Int16)
    public func _write(_ key: _ManagedKey, of object: NSManagedObject) {
        let cell = object.cell(for: key)
        let unused = Int64.bitWidth - Self.bitWidth
        let integer =
            Self.usesBitPattern(in: cell) ? (Int64(truncatingIfNeeded: self) << unused) >> unused : Int64(exactly: self)
        if let integer, object.write(cell, if: { $0.isInteger && $0 != .boolean }, { $0.setInteger(integer, at: $1) }) {
            return
        }
        ManagedCell(object, cell).setBridged(self)
    }

    /// An unsigned type as wide as its attribute keeps its upper half in the negative numbers.
    private static func usesBitPattern(in cell: NSManagedObject.Cell) -> Bool {
        !isSigned && cell.form == (bitWidth == 16 ? .integer16 : bitWidth == 32 ? .integer32 : .integer64)
            && bitWidth > 8
    }
}

extension Int: _ManagedValue {}
extension Int8: _ManagedValue {}
extension Int16: _ManagedValue {}
extension Int32: _ManagedValue {}
extension Int64: _ManagedValue {}
extension UInt: _ManagedValue {}
extension UInt8: _ManagedValue {}
extension UInt16: _ManagedValue {}
extension UInt32: _ManagedValue {}
extension UInt64: _ManagedValue {}

extension Bool: _ManagedValue {
    public static var _empty: Bool { false }

    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Bool? {
        let cell = object.cell(for: key)
        return switch object.kind(of: cell, if: \.isInteger) {
        case .null: nil
        case .integer: object.row.integer(at: cell.slot) != 0
        default: ManagedCell(object, cell).bridgedValue()
        }
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) {
        let cell = object.cell(for: key)
        if object.write(cell, if: \.isInteger, { $0.setInteger(self ? 1 : 0, at: $1) }) { return }
        ManagedCell(object, cell).setBridged(self)
    }
}

/// Also the scalar form of a date: seconds since 2001.
extension Double: _ManagedValue {
    public static var _empty: Double { 0 }

    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Double? {
        let cell = object.cell(for: key)
        return switch object.kind(of: cell, if: { $0 == .double || $0 == .float || $0 == .date }) {
        case .null: nil
        case .real: object.row.real(at: cell.slot)
        case _ where cell.form == .date: Date._read(key, of: object)?.timeIntervalSinceReferenceDate
        default: (ManagedCell(object, cell).bridgedValue() as NSNumber?)?.doubleValue
        }
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) {
        let cell = object.cell(for: key)
        if cell.form == .date { return Date(timeIntervalSinceReferenceDate: self)._write(key, of: object) }
        if object.write(cell, if: { $0 == .double }, { $0.setReal(self, at: $1) }) { return }
        ManagedCell(object, cell).setBridged(self)
    }
}

extension Float: _ManagedValue {
    public static var _empty: Float { 0 }

    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Float? {
        Double._read(key, of: object).map(Float.init)
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) {
        let cell = object.cell(for: key)
        if object.write(cell, if: { $0 == .float || $0 == .double }, { $0.setReal(Double(self), at: $1) }) { return }
        ManagedCell(object, cell).setBridged(self)
    }
}

extension CGFloat: _ManagedValue {
    public static var _empty: CGFloat { 0 }

    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> CGFloat? {
        Double._read(key, of: object).map { CGFloat($0) }
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) { Double(self)._write(key, of: object) }
}

extension Date: _ManagedValue {
    public static var _empty: Date { Date(timeIntervalSinceReferenceDate: 0) }

    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> Date? {
        let cell = object.cell(for: key)
        return switch object.kind(of: cell, if: { $0 == .date }) {
        case .null: nil
        case .real: Date(timeIntervalSinceReferenceDate: object.row.real(at: cell.slot))
        default: ManagedCell(object, cell).bridgedValue()
        }
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) {
        let cell = object.cell(for: key)
        if object.write(cell, if: { $0 == .date }, { $0.setReal(timeIntervalSinceReferenceDate, at: $1) }) { return }
        ManagedCell(object, cell).setBridged(self)
    }
}

extension String: _ManagedValue {
    public static var _empty: String { "" }

    public static func _read(_ key: _ManagedKey, of object: NSManagedObject) -> String? {
        let cell = object.cell(for: key)
        return switch object.kind(of: cell, if: { $0 == .string }) {
        case .null: nil
        case .text: object.row.text(at: cell.slot)
        default: ManagedCell(object, cell).bridgedValue()
        }
    }

    public func _write(_ key: _ManagedKey, of object: NSManagedObject) {
        let cell = object.cell(for: key)
        if object.write(cell, if: { $0 == .string }, { $0.setText(self, at: $1) }) { return }
        ManagedCell(object, cell).setBridged(self)
    }
}

extension Data: _ManagedValue {
    public static var _empty: Data { Data() }
}

extension Decimal: _ManagedValue {
    public static var _empty: Decimal { 0 }
}

extension UUID: _ManagedValue {
    public static var _empty: UUID { UUID(uuid: (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)) }
}
