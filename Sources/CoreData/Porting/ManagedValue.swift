import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A type that `@NSManaged` accessors read from a row and write to it without boxing.
public protocol _ManagedValue {
    /// What a property that is not optional reads as while it has no value.
    static var _empty: Self { get }

    static func _read(_ cell: _ManagedCell) -> Self?
    func _write(to cell: _ManagedCell)
}

extension _ManagedValue {
    public static func _read(_ cell: _ManagedCell) -> Self? { cell.bridgedValue() }

    public func _write(to cell: _ManagedCell) { cell.setBridged(self) }
}

extension _ManagedValue where Self: FixedWidthInteger {
    public static var _empty: Self { 0 }

    /// A stored number that the declared type cannot hold reads as the nearest one that it can.
    @_specialize(where Self == Int) @_specialize(where Self == Int64)
    @_specialize(where Self == Int32) @_specialize(where Self == Int16)
    public static func _read(_ cell: _ManagedCell) -> Self? {
        switch cell.kind(if: \.isInteger) {
        case .null: return nil
        case .integer:
            let stored = cell.object.row.integer(at: cell.property.slot)
            return usesBitPattern(in: cell) ? Self(truncatingIfNeeded: stored) : Self(clamping: stored)
        case .real: return cell.object.row.real(at: cell.property.slot) < 0 ? .min : .max
        default: return cell.bridgedValue()
        }
    }

    @_specialize(where Self == Int) @_specialize(where Self == Int64)
    @_specialize(where Self == Int32) @_specialize(where Self == Int16)
    public func _write(to cell: _ManagedCell) {
        let unused = Int64.bitWidth - Self.bitWidth
        let integer =
            Self.usesBitPattern(in: cell) ? (Int64(truncatingIfNeeded: self) << unused) >> unused : Int64(exactly: self)
        guard let integer, cell.kind(if: { $0.isInteger && $0 != .boolean }) != nil else {
            return cell.setBridged(self)
        }
        cell.change { $0.setInteger(integer, at: $1) }
    }

    /// An unsigned type as wide as its attribute keeps its upper half in the negative numbers.
    private static func usesBitPattern(in cell: _ManagedCell) -> Bool {
        !isSigned && cell.property.type == (bitWidth == 16 ? .integer16 : bitWidth == 32 ? .integer32 : .integer64)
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

    public static func _read(_ cell: _ManagedCell) -> Bool? {
        switch cell.kind(if: \.isInteger) {
        case .null: nil
        case .integer: cell.object.row.integer(at: cell.property.slot) != 0
        default: cell.bridgedValue()
        }
    }

    public func _write(to cell: _ManagedCell) {
        guard cell.kind(if: \.isInteger) != nil else { return cell.setBridged(self) }
        cell.change { $0.setInteger(self ? 1 : 0, at: $1) }
    }
}

/// Also the scalar form of a date: seconds since 2001.
extension Double: _ManagedValue {
    public static var _empty: Double { 0 }

    public static func _read(_ cell: _ManagedCell) -> Double? {
        switch cell.kind(if: { $0 == .double || $0 == .float || $0 == .date }) {
        case .null: nil
        case .real: cell.object.row.real(at: cell.property.slot)
        case _ where cell.property.type == .date: Date._read(cell)?.timeIntervalSinceReferenceDate
        default: (cell.bridgedValue() as NSNumber?)?.doubleValue
        }
    }

    public func _write(to cell: _ManagedCell) {
        if cell.property.type == .date { return Date(timeIntervalSinceReferenceDate: self)._write(to: cell) }
        guard cell.kind(if: { $0 == .double }) != nil else { return cell.setBridged(self) }
        cell.change { $0.setReal(self, at: $1) }
    }
}

extension Float: _ManagedValue {
    public static var _empty: Float { 0 }

    public static func _read(_ cell: _ManagedCell) -> Float? { Double._read(cell).map(Float.init) }

    public func _write(to cell: _ManagedCell) {
        guard cell.kind(if: { $0 == .float || $0 == .double }) != nil else { return cell.setBridged(self) }
        cell.change { $0.setReal(Double(self), at: $1) }
    }
}

extension CGFloat: _ManagedValue {
    public static var _empty: CGFloat { 0 }

    public static func _read(_ cell: _ManagedCell) -> CGFloat? { Double._read(cell).map { CGFloat($0) } }

    public func _write(to cell: _ManagedCell) { Double(self)._write(to: cell) }
}

extension Date: _ManagedValue {
    public static var _empty: Date { Date(timeIntervalSinceReferenceDate: 0) }

    public static func _read(_ cell: _ManagedCell) -> Date? {
        switch cell.kind(if: { $0 == .date }) {
        case .null: nil
        case .real: Date(timeIntervalSinceReferenceDate: cell.object.row.real(at: cell.property.slot))
        default: cell.bridgedValue()
        }
    }

    public func _write(to cell: _ManagedCell) {
        guard cell.kind(if: { $0 == .date }) != nil else { return cell.setBridged(self) }
        cell.change { $0.setReal(timeIntervalSinceReferenceDate, at: $1) }
    }
}

extension String: _ManagedValue {
    public static var _empty: String { "" }

    public static func _read(_ cell: _ManagedCell) -> String? {
        switch cell.kind(if: { $0 == .string }) {
        case .null: nil
        case .text: cell.object.row.text(at: cell.property.slot)
        default: cell.bridgedValue()
        }
    }

    public func _write(to cell: _ManagedCell) {
        guard cell.kind(if: { $0 == .string }) != nil else { return cell.setBridged(self) }
        cell.change { $0.setText(self, at: $1) }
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

extension URL: _ManagedValue {
    public static var _empty: URL { URL(fileURLWithPath: "/dev/null", isDirectory: false) }
}
