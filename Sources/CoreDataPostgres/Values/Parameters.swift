import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The parameters of one statement, in the binary forms of the types that the server expects.
struct Parameters {
    private var types: [PostgresType] = []
    private var bytes: [UInt8] = []
    /// -1 for nil.
    private var lengths: [Int32] = []

    mutating func restart(for types: [PostgresType]) {
        self.types = types
        bytes.removeAll(keepingCapacity: true)
        lengths.removeAll(keepingCapacity: true)
    }

    mutating func append(_ value: Value) throws {
        guard !value.isNull, !value.isNotANumber else { return lengths.append(-1) }
        try appending { try $0.encode(value, as: $1) }
    }

    /// The short way for the bytes of a row's cell.
    mutating func append(_ content: UnsafeRawBufferPointer, isText: Bool) throws {
        try appending { try $0.encode(content, isText: isText, as: $1) }
    }

    mutating func append(set values: [Value]) throws {
        try appending { parameters, type in
            guard let element = type.element else { throw Self.misfit }
            // One dimension, no nil, the type, and the dimension's length and first index.
            for word in [1, 0, element.identifier, UInt32(values.count), 1] { parameters.put(word) }
            for value in values {
                parameters.put(UInt32(0))
                let start = parameters.bytes.count
                try parameters.encode(value, as: element)
                withUnsafeBytes(of: UInt32(parameters.bytes.count - start).bigEndian) {
                    parameters.bytes.replaceSubrange(start - 4..<start, with: $0)
                }
            }
        }
    }

    /// Lends what libpq takes: the values, their lengths and their formats.
    func withPointers<Result>(_ body: ([UnsafePointer<CChar>?], [Int32], [Int32]) -> Result) -> Result {
        bytes.withUnsafeBytes { buffer in
            // A null pointer would turn an empty value into nil.
            var next = buffer.baseAddress ?? UnsafeRawPointer(("" as StaticString).utf8Start)
            let values = lengths.map { length -> UnsafePointer<CChar>? in
                guard length >= 0 else { return nil }
                defer { next += Int(length) }
                return next.assumingMemoryBound(to: CChar.self)
            }
            return body(values, lengths, Array(repeating: 1, count: lengths.count))
        }
    }

    /// The error for a value that does not suit its parameter. It has the SQLSTATE of the server's own type mismatch.
    private static var misfit: NSError {
        ErrorCode.general.error(
            "A value does not fit the type of its column.", userInfo: [PostgresFailure.stateKey: "42804"])
    }

    @inline(__always)
    private mutating func appending(_ encode: (inout Parameters, PostgresType) throws -> Void) throws {
        let start = bytes.count
        try encode(&self, types[lengths.count])
        guard let length = Int32(exactly: bytes.count - start) else { throw Self.misfit }
        lengths.append(length)
    }

    private mutating func encode(_ value: Value, as type: PostgresType) throws {
        switch (value, type) {
        case (.integer(let integer), .int8): put(integer)
        case (.integer(let integer), .int4) where Int32(exactly: integer) != nil: put(Int32(integer))
        case (.integer(let integer), .boolean): bytes.append(integer == 0 ? 0 : 1)
        case (.real(let real), .float8): put(real.bitPattern)
        case (.object(let key), _): try encode(.integer(key.rank), as: type)
        case (.text(var text), _): try text.withUTF8 { try encode(UnsafeRawBufferPointer($0), isText: true, as: type) }
        case (.bytes(let data), _): try data.withUnsafeBytes { try encode($0, isText: false, as: type) }
        // A tombstone's column takes values of any type.
        case (.integer(let integer), .bytes): bytes += String(integer).utf8
        case (.real(let real), .bytes): bytes += real.description.utf8
        case (.decimal(let decimal), .bytes): bytes += decimal.description.utf8
        case (_, .float8):
            guard let real = value.double else { throw Self.misfit }
            put(real.bitPattern)
        case (_, .numeric):
            guard let decimal = value.decimal else { throw Self.misfit }
            for word in StoredNumeric.words(of: decimal) { put(word) }
        default: throw Self.misfit
        }
    }

    private mutating func encode(_ content: UnsafeRawBufferPointer, isText: Bool, as type: PostgresType) throws {
        switch type {
        case .text where isText, .varchar where isText: StoredText.append(content, to: &bytes)
        case .bytes: bytes.append(contentsOf: content)
        case .uuid where content.count == 16: bytes.append(contentsOf: content)
        default: throw Self.misfit
        }
    }

    private mutating func put(_ integer: some FixedWidthInteger) {
        withUnsafeBytes(of: integer.bigEndian) { bytes.append(contentsOf: $0) }
    }
}
