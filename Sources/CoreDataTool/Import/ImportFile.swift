import Foundation
import OpenCoreDataFoundation

/// The file that is being imported. Each stage reads it anew, a page at a time, and notes its problems here.
final class ImportFile {
    private typealias Page = (items: [ImportItem], byteCount: Int)

    private static let pageRecords: Int = 1024
    private static let pageBytes: Int = 1 << 20
    private static let problemLimit: Int = 10

    let text: SourceText
    /// Nil for JSON.
    let table: CSVRecords?
    private let binder: RecordBinder
    private let tally: Tally
    private var problems: [InputProblem] = []

    init(_ text: SourceText, binder: RecordBinder, tally: Tally) throws {
        (self.text, self.binder, self.tally) = (text, binder, tally)
        let suffix = URL(fileURLWithPath: text.name).pathExtension.lowercased()
        let first = text.data.first { $0 > UInt8(ascii: " ") }
        let looksLikeJSON = first.map("{[".utf8.contains) ?? true
        if ["json", "jsonl", "ndjson"].contains(suffix) || looksLikeJSON && !["csv", "tsv"].contains(suffix) {
            table = nil
            return
        }
        guard first != nil else { throw text.failure("The file is empty.") }
        let names = binder.columnNames
        table = CSVRecords(text.data) { names.contains(ColumnPath.simplified($0)) }
        guard table != nil else {
            throw text.failure(
                "No header was found. Put a row of property names above the data, and check --entity and --encoding.")
        }
    }

    var hasProblems: Bool { !problems.isEmpty }

    /// - Parameter isAlone: Whether the record of this ordinal must have a page to itself.
    /// - Throws: An error that lists the problems, if there were any.
    func forEachPage(
        _ label: String, isAlone: @escaping @Sendable (Int) -> Bool = { _ in false },
        _ body: ([ImportItem]) throws -> Void
    ) throws {
        try tally.start(label, total: text.data.count)
        let source: any RecordSource = table ?? JSONRecords(data: text.data)
        let pages: ReadAhead<Page>.Producer = { [binder] yield in
            var (binder, items, ordinal, start, end) = (binder, [ImportItem](), 0, 0, 0)
            func flush() throws {
                try yield((items, byteCount: end - start))
                (items, start) = ([], end)
            }
            try source.forEachRecord { record in
                items.append(try binder.item(for: record, ordinal: ordinal))
                end = record.span.upperBound
                if items.count == Self.pageRecords || end - start > Self.pageBytes || isAlone(ordinal) { try flush() }
                ordinal += 1
            }
            try flush()
        }
        try noting {
            try ReadAhead.forEach(from: pages) { page in
                if !page.items.isEmpty { try body(page.items) }
                try tally.advance(by: page.byteCount)
            }
        }
        try requireNoProblems()
    }

    /// Notes a problem that `body` throws, so that one run can report several.
    func noting(_ body: () throws -> Void) throws {
        do {
            try body()
        } catch let problem as InputProblem {
            try note(problem)
        }
    }

    func note(_ problem: InputProblem) throws {
        problems.append(problem)
        if problems.count == Self.problemLimit { try requireNoProblems() }
    }

    func requireNoProblems() throws {
        guard hasProblems else { return }
        let more = problems.count < Self.problemLimit ? "" : " There may be more problems."
        let lines = problems.sorted { $0.offset < $1.offset }.map(text.describe)
        throw ErrorCode.validation.error((["Nothing was imported.\(more)"] + lines).joined(separator: "\n"))
    }

    func line(at offset: Int) -> Int { text.position(of: offset).line }
}
