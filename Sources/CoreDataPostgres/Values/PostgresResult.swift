import Foundation
import OpenCoreDataCPostgres
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The server's whole answer to one statement, with its values in binary form.
final class PostgresResult {
    let handle: OpaquePointer
    let rowCount: Int
    private let types: [PostgresType]

    init(_ handle: OpaquePointer) {
        self.handle = handle
        rowCount = Int(PQntuples(handle))
        types = (0..<PQnfields(handle)).map { PostgresType(PQftype(handle, $0)) }
    }

    deinit { PQclear(handle) }

    var columnCount: Int { types.count }

    var changeCount: Int { PQcmdTuples(handle).flatMap { Int(String(cString: $0)) } ?? 0 }

    /// 0 for nil.
    func integer(_ row: Int, _ column: Int) throws -> Int64 {
        if types[column] == .int8 { return bytes(row, column).map { Self.load($0) } ?? 0 }
        guard case .integer(let integer) = try value(row, column, as: .integer) else { return 0 }
        return integer
    }

    /// The cell for a row, which borrows from this result. Nil where only `value` can make it.
    @inline(__always)
    func cell(_ row: Int, _ column: Int, as kind: ValueKind) -> RowCell? {
        guard let bytes = bytes(row, column) else { return .null }
        switch (types[column], kind) {
        case (.int8, .integer): return RowCell(Self.load(bytes) as Int64)
        case (.boolean, .integer): return RowCell(Int64(bytes[0]))
        case (.float8, .real): return RowCell(Double(bitPattern: Self.load(bytes)))
        case (.text, .text): return StoredText.isPlain(bytes) ? RowCell(bytes, kind: .text) : nil
        case (.bytes, .bytes), (.bytes, .external), (.uuid, .uuid): return RowCell(bytes, kind: .bytes)
        default: return nil
        }
    }

    func value(_ row: Int, _ column: Int, as kind: ValueKind) throws -> Value {
        guard let bytes = bytes(row, column) else { return .null }
        let value = try Self.value(bytes, of: types[column], isTombstone: [.integer, .real, .decimal].contains(kind))
        switch (kind, value) {
        case (.integer, .decimal(let decimal)):
            guard let integer = Int64(decimal.description) else {
                throw ErrorCode.general.error("A sum does not fit a 64-bit integer.")
            }
            return .integer(integer)
        case (.object, .integer(let bits)): return .object(ObjectKey(bits: bits))
        case (.text, .bytes(let data)): return .text(String(decoding: data, as: UTF8.self))
        case (.real, .text(let text)): return Double(text).map(Value.real) ?? .null
        case (.decimal, .text(let text)): return Decimal(string: text).map(Value.decimal) ?? .null
        // A tombstone may be from before its attribute became an integer.
        case (.integer, .text(let text)):
            return (Int64(text) ?? Double(text).flatMap { Int64(exactly: $0) }).map(Value.integer) ?? .null
        case (.real, _): return value.double.map(Value.real) ?? .null
        case (.decimal, _): return value.decimal.map(Value.decimal) ?? .null
        default: return value
        }
    }

    /// - Parameter isTombstone: Whether bytes are the text of a number.
    private static func value(_ bytes: UnsafeRawBufferPointer, of type: PostgresType, isTombstone: Bool) throws -> Value
    {
        switch type {
        case .boolean: return .integer(Int64(bytes[0]))
        case .int2: return .integer(Int64(load(bytes) as Int16))
        case .int4: return .integer(Int64(load(bytes) as Int32))
        case .int8: return .integer(load(bytes))
        case .float8: return .real(Double(bitPattern: load(bytes)))
        case .numeric: return StoredNumeric.decimal(from: bytes).map(Value.decimal) ?? .null
        case .text, .varchar, .name: return .text(StoredText.text(bytes))
        case .bytes, .uuid: return isTombstone ? .text(String(decoding: bytes, as: UTF8.self)) : .bytes(Data(bytes))
        default:
            throw ErrorCode.incompatibleSchema.error(
                "A column has been given a type (\(type.identifier)) that the store does not use.")
        }
    }

    @inline(__always)
    private func bytes(_ row: Int, _ column: Int) -> UnsafeRawBufferPointer? {
        let (row, column) = (Int32(row), Int32(column))
        let count = Int(PQgetlength(handle, row, column))
        guard count > 0 || PQgetisnull(handle, row, column) == 0 else { return nil }
        return UnsafeRawBufferPointer(start: PQgetvalue(handle, row, column), count: count)
    }

    @inline(__always)
    private static func load<Integer: FixedWidthInteger & BitwiseCopyable>(_ bytes: UnsafeRawBufferPointer) -> Integer {
        precondition(bytes.count == MemoryLayout<Integer>.size, "The server sends whole numbers.")
        return Integer(bigEndian: bytes.loadUnaligned(as: Integer.self))
    }
}
