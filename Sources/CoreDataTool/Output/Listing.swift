import OpenCoreDataCommandLine

/// Records with the same columns, which can be read again and again.
struct Listing {
    enum Format: String, CaseIterable {
        case table, jsonl, csv
    }

    /// A field for each column: nil where the record has no such property.
    typealias Record = [Field?]

    /// A longer table is read twice, first for its widths, so that memory does not grow with it.
    private static let keptRows: Int = 1000

    let columns: [Table.Column]
    let forEachRecord: (_ body: (Record) throws -> Void) throws -> Void
    /// Whether a table without records is left out, header and all.
    var needsRecords: Bool = false

    func write(as format: Format, to output: Output, log: UnreadableLog) throws {
        switch format {
        case .table: try writeTable(to: output, log: log)
        case .jsonl:
            let keys = columns.map { Array((JSON.string($0.title).compact + ":").utf8) }
            var line: [UInt8] = []
            try forEachRecord { record in
                try log.check(record)
                line.removeAll(keepingCapacity: true)
                line.append(UInt8(ascii: "{"))
                for index in record.indices {
                    guard let field = record[index] else { continue }
                    if line.count > 1 { line.append(UInt8(ascii: ",")) }
                    line += keys[index]
                    field.json.append(to: &line)
                }
                line.append(text: "}\n")
                try output.write(bytes: line)
            }
        case .csv:
            let table = try CSV(header: columns.map(\.title), to: output)
            try forEachRecord { record in
                try log.check(record)
                try table.write(record.map { $0 ?? .null })
            }
        }
    }

    private func writeTable(to output: Output, log: UnreadableLog) throws {
        func row(_ record: Record) -> [String] { record.map { $0?.summary ?? "" } }
        var table = Table(columns, room: output.columns)
        var kept: [[String]]? = []
        try forEachRecord { record in
            try log.check(record)
            let row = row(record)
            table.measure(row)
            kept?.append(row)
            if kept?.count ?? 0 > Self.keptRows { kept = nil }
        }
        if needsRecords, kept?.isEmpty == true { return }
        table.fit()
        try output.write(table.header)
        for row in kept ?? [] { try output.write(table.line(row)) }
        if kept == nil { try forEachRecord { try output.write(table.line(row($0))) } }
        guard case let hidden = table.hiddenTitles, !hidden.isEmpty else { return }
        try output.flush()
        let names = hidden.prefix(5).joined(separator: ", ") + (hidden.count > 5 ? ", …" : "")
        log.messages.note(
            "No room for \(hidden.count.counting("column")): \(names). Choose some with --columns, or see all with --format jsonl."
        )
    }
}
