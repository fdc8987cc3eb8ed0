import Foundation
import RawPostgres

/// A connection through libpq, with prepared statements and binary values. Any error stops the program.
final class ServerConnection {
    /// Rows to a statement. The number of records must be a multiple of it.
    private static let rowsAtOnce: Int = 50

    private let handle: OpaquePointer?

    init(_ url: URL) {
        handle = PQconnectdb(url.absoluteString)
        if PQstatus(handle) != CONNECTION_OK { fatalError(String(cString: PQerrorMessage(handle))) }
    }

    deinit { PQfinish(handle) }

    func execute(_ text: String) { PQclear(checked(PQexec(handle, text))) }

    func insert(_ records: [RawRecord]) {
        let tuples = (0..<Self.rowsAtOnce).map { row in
            "(3, 1, \((1...11).map { "$\(row * 11 + $0)" }.joined(separator: ", ")))"
        }
        let text = "INSERT INTO ZRECORD (Z_ENT, Z_OPT, \(RawRecord.columns)) VALUES \(tuples.joined(separator: ", "))"
        PQclear(checked(PQprepare(handle, "", text, 0, nil)))
        let formats = [Int32](repeating: 1, count: Self.rowsAtOnce * 11)
        var (bytes, lengths) = ([UInt8](), [Int32]())
        func put(_ word: Int64) {
            withUnsafeBytes(of: word.bigEndian) { bytes.append(contentsOf: $0) }
            lengths.append(8)
        }
        func put(_ text: String) {
            bytes.append(contentsOf: text.utf8)
            lengths.append(Int32(text.utf8.count))
        }
        PQenterPipelineMode(handle)
        for start in stride(from: 0, to: records.count, by: Self.rowsAtOnce) {
            bytes.removeAll(keepingCapacity: true)
            lengths.removeAll(keepingCapacity: true)
            for record in records[start..<start + Self.rowsAtOnce] {
                for word in [record.key, record.code, record.first] { put(word) }
                put(record.note)
                for word in [record.second, record.third] { put(word) }
                for real in [record.width, record.height] { put(Int64(bitPattern: real.bitPattern)) }
                for text in [record.name, record.city, record.street] { put(text) }
            }
            bytes.withUnsafeBytes { buffer in
                var next = buffer.assumingMemoryBound(to: CChar.self).baseAddress
                let values = lengths.map { length in
                    defer { next = next?.advanced(by: Int(length)) }
                    return next
                }
                PQsendQueryPrepared(handle, "", Int32(values.count), values, lengths, formats, 1)
            }
        }
        // All that precedes it is one transaction.
        PQpipelineSync(handle)
        while PQexitPipelineMode(handle) == 0 {
            if let result = PQgetResult(handle) { PQclear(checked(result)) }
        }
    }

    func records() -> [RawRecord] {
        let result = checked(PQexecParams(handle, "SELECT \(RawRecord.columns) FROM ZRECORD", 0, nil, nil, nil, nil, 1))
        defer { PQclear(result) }
        return (0..<PQntuples(result)).map { RawRecord(ServerRow(result: result, index: $0)) }
    }

    private func checked(_ result: OpaquePointer?) -> OpaquePointer? {
        if PQresultStatus(result) == PGRES_FATAL_ERROR { fatalError(String(cString: PQerrorMessage(handle))) }
        return result
    }
}

private struct ServerRow: ResultRow {
    let result: OpaquePointer?
    let index: Int32

    func integer(_ column: Int32) -> Int64 {
        Int64(bigEndian: UnsafeRawPointer(PQgetvalue(result, index, column)).loadUnaligned(as: Int64.self))
    }

    func double(_ column: Int32) -> Double { Double(bitPattern: UInt64(bitPattern: integer(column))) }

    func text(_ column: Int32) -> String {
        let count = Int(PQgetlength(result, index, column))
        return String(
            decoding: UnsafeRawBufferPointer(start: PQgetvalue(result, index, column), count: count), as: UTF8.self)
    }
}
