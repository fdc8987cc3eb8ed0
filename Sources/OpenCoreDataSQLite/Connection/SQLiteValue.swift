import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A result column or a function's argument, valid until its statement moves on.
///
/// SQLite lets any column hold any class of value, so each is converted to the kind that is asked for. What cannot
/// be converted is nil.
struct SQLiteValue {
    let handle: OpaquePointer?

    var storageClass: Int32 { sqlite3_value_type(handle) }

    var isNull: Bool { storageClass == SQLITE_NULL }

    /// 0 for null.
    var integer: Int64 { sqlite3_value_int64(handle) }

    var real: Double { sqlite3_value_double(handle) }

    /// The bytes of a blob, or the UTF-8 of anything else.
    var bytes: UnsafeRawBufferPointer { bytes(storageClass) }

    var text: String { String(decoding: bytes, as: UTF8.self) }

    func value(as kind: ValueKind) -> Value {
        let storageClass = storageClass
        guard storageClass != SQLITE_NULL else { return .null }
        switch kind {
        case .integer:
            // SQLite would clamp a number beyond 64 bits. As a double it stays whole, and validation refuses it.
            return storageClass == SQLITE_FLOAT && real.magnitude >= 0x1p63 ? .real(real) : .integer(integer)
        case .real: return .real(real)
        case .text: return .text(text)
        case .bytes: return .bytes(Data(bytes))
        case .object: return .object(ObjectKey(bits: integer))
        case .decimal:
            let decimal: Decimal? =
                switch storageClass {
                case SQLITE_INTEGER: Decimal(integer)
                case SQLITE_FLOAT: StoredDecimal.decimal(from: real)
                default: Decimal(string: text)
                }
            return decimal.map(Value.decimal) ?? .null
        case .uuid:
            if bytes.count == 16 { return .bytes(Data(bytes)) }
            return UUID(uuidString: text).map { .bytes(withUnsafeBytes(of: $0.uuid) { Data($0) }) } ?? .null
        case .external:
            let (kind, content) = ExternalCell.decode(bytes)
            return kind == .external ? .external(String(decoding: content, as: UTF8.self)) : .bytes(Data(content))
        case .natural:
            switch storageClass {
            case SQLITE_INTEGER: return value(as: .integer)
            case SQLITE_FLOAT: return value(as: .real)
            case SQLITE_TEXT: return value(as: .text)
            default: return value(as: .bytes)
            }
        }
    }

    /// The same conversion for a result, which also keeps a decimal's NaN.
    func result(as kind: ValueKind) -> Value {
        let value = value(as: kind)
        let isNaN = kind == .decimal && value.isNull && text.lowercased() == StoredDecimal.notANumber.lowercased()
        return isNaN ? .decimal(.nan) : value
    }

    /// The same conversion for a row, which borrows the bytes. Nil where only `value(as:)` can do it.
    @inline(__always)
    func cell(as kind: ValueKind) -> RowCell? {
        switch kind {
        case .integer:
            // Null reads as 0, so other numbers need no second call.
            let integer = integer
            guard integer != .max, integer != .min else { return nil }
            return integer == 0 && isNull ? .null : RowCell(integer)
        case .real:
            let real = real
            return real == 0 && isNull ? .null : RowCell(real)
        case .text, .bytes, .uuid, .external:
            let storageClass = storageClass
            guard storageClass != SQLITE_NULL else { return .null }
            let bytes = bytes(storageClass)
            switch kind {
            case .text: return RowCell(bytes, kind: .text)
            case .external:
                let (kind, content) = ExternalCell.decode(bytes)
                return RowCell(content, kind: kind)
            case .uuid where bytes.count != 16: return nil
            default: return RowCell(bytes, kind: .bytes)
            }
        default: return isNull ? .null : nil
        }
    }

    @inline(__always)
    private func bytes(_ storageClass: Int32) -> UnsafeRawBufferPointer {
        let start =
            storageClass == SQLITE_BLOB ? sqlite3_value_blob(handle) : UnsafeRawPointer(sqlite3_value_text(handle))
        return UnsafeRawBufferPointer(start: start, count: start == nil ? 0 : Int(sqlite3_value_bytes(handle)))
    }
}

/// Where a value goes in SQLite: a statement's parameter, or a function's result.
enum SQLiteDestination {
    case parameter(statement: OpaquePointer, index: Int32)
    case result(context: OpaquePointer?)

    /// SQLite copies the bytes. The status is that of binding.
    @discardableResult func put(_ value: Value) -> Int32 {
        switch (value, self) {
        case (.null, .parameter(let statement, let index)): return sqlite3_bind_null(statement, index)
        case (.null, .result(let context)): sqlite3_result_null(context)
        case (.integer(let integer), .parameter(let statement, let index)):
            return sqlite3_bind_int64(statement, index, integer)
        case (.integer(let integer), .result(let context)): sqlite3_result_int64(context, integer)
        case (.real(let real), .parameter(let statement, let index)): return sqlite3_bind_double(statement, index, real)
        case (.real(let real), .result(let context)): sqlite3_result_double(context, real)
        case (.decimal(let decimal), _): return put(StoredDecimal.value(of: decimal))
        case (.object(let key), _): return put(.integer(key.rank))
        case (.text(var text), _): return text.withUTF8 { put(UnsafeRawBufferPointer($0), isText: true, copying: true) }
        case (.bytes(let data), _): return data.withUnsafeBytes { put($0, isText: false, copying: true) }
        case (.external(let name), _): return put(.bytes(ExternalCell.reference(to: name)))
        }
        return SQLITE_OK
    }

    /// Without copying, the bytes must stay in place for as long as they are bound.
    func put(_ bytes: UnsafeRawBufferPointer, isText: Bool, copying: Bool) -> Int32 {
        // A null pointer would turn an empty value into nil.
        let start = bytes.baseAddress ?? UnsafeRawPointer(("" as StaticString).utf8Start)
        let characters = start.assumingMemoryBound(to: CChar.self)
        let (count, encoding) = (sqlite3_uint64(bytes.count), UInt8(SQLITE_UTF8))
        // SQLITE_TRANSIENT and SQLITE_STATIC, which are macros that Swift does not import.
        let lifetime = copying ? unsafeBitCast(-1, to: sqlite3_destructor_type.self) : nil
        switch self {
        case .parameter(let statement, let index):
            return isText
                ? sqlite3_bind_text64(statement, index, characters, count, lifetime, encoding)
                : sqlite3_bind_blob64(statement, index, start, count, lifetime)
        case .result(let context) where isText: sqlite3_result_text64(context, characters, count, lifetime, encoding)
        case .result(let context): sqlite3_result_blob64(context, start, count, lifetime)
        }
        return SQLITE_OK
    }
}
