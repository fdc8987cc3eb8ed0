import Foundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import CoreDataTool

/// Random values go out and come back in. The stores' cells are compared, since two exports could agree on a wrong value.
@Suite struct RandomRoundTripTests {
    private static let pieces: [String] = [
        "=", "+", "-", "@", "＝", "'", "'", "\"", ";", ";", ",", "|", "\t", "\n", "\r", " ", "\u{A0}", "\u{FEFF}",
        "\u{0}",
        "\u{301}", "a", "1", "name", "use", "serial", "Total", "NULL", "{", "[",
    ]

    private static func text(_ random: inout SeededGenerator) -> String {
        (0..<random.below(6)).map { _ in random.pick(pieces) }.joined()
    }

    private static func values(_ random: inout SeededGenerator) -> [String: Value] {
        let (double, float) = (Double(bitPattern: random.next()), Float(bitPattern: UInt32(random.next() >> 32)))
        let values: KeyValuePairs<String, Value> = [
            "name": .text(text(&random)), "use": .text(text(&random)),
            "serial": .integer(Int64(bitPattern: random.next()) >> random.below(64)),
            "weight": double.isNaN ? .null : .real(double), "ratio": float.isNaN ? .null : .real(Double(float)),
            "price": .decimal(Decimal(random.below(2_000_000) - 1_000_000) / 1000),
            "added": .real(.random(in: -1...1, using: &random) * pow(2, Double(random.below(80) - 15))),
            "photo": .bytes(Data((0..<random.below(4)).map { _ in UInt8(random.below(256)) })),
            "size.width": .real(.random(in: -9...9, using: &random)),
        ]
        return Dictionary(uniqueKeysWithValues: values.filter { _ in random.chance(0.6) }.map { ($0, $1) })
    }

    private func cells(_ columns: [String], in path: String) throws -> [[[UInt8]]] {
        let store = try StoreFile(path: path).open(modelPath: nil)
        defer { store.close() }
        let entity = try store.schema.requireEntity(named: "Tool")
        let slots = try columns.map { try #require(entity.property(named: $0)).slot }
        // As bytes, because strings that differ in them can be equal.
        return try store.rows(matching: Query(entity: entity)).map { row in
            slots.map { slot in
                if case .bytes(let data) = row[slot] { [0] + data } else { Array(String(reflecting: row[slot]).utf8) }
            }
        }
    }

    @Test(arguments: ["--format=jsonl", "--format=csv", "name", "name,use", "serial,name", "added,photo,ratio"])
    func everyRowAndEveryBitComesBack(form: String) throws {
        let workspace = try Workspace(entities: Workspace.shop)
        var random = SeededGenerator(seed: 5)
        let lookalikes: [[String: Value]] = [
            [:], ["name": .text("name"), "use": .text("use")], ["name": .text("x;name;use;serial;y")],
            ["name": .text("name|use|serial")], ["ratio": .real(Double(Float(bitPattern: 0x15AE_43FD)))],
        ]
        let objects =
            lookalikes + (0..<300).map { _ in Self.values(&random) } + [["name": .text("Total"), "use": .text("1")]]
        try workspace.insert(objects.map { ("Tool", $0.merging(["count": .integer(0)]) { $1 }) })
        let isWhole = form.hasPrefix("--")
        let text =
            try isWhole
            ? workspace.exported(nil, "--entity=Tool", form)
            : workspace.exported(nil, "--entity=Tool", "--format=csv", "--columns", form)
        let twin = try workspace.emptyCopy()
        try workspace.load(text, "--entity=Tool", into: twin)
        let columns = isWhole ? Set(objects.flatMap(\.keys)).sorted() : form.components(separatedBy: ",")
        let (original, copy) = (try cells(columns, in: workspace.store), try cells(columns, in: twin))
        #expect(copy.count == objects.count)
        #expect(zip(original, copy).enumerated().filter { $1.0 != $1.1 }.map { objects[$0.offset] } == [])
    }

    @Test(arguments: [",", ";", "\t", "|"] as [Unicode.Scalar])
    func noCellIsAFormulaUnderAnySeparator(separator: Unicode.Scalar) {
        var random = SeededGenerator(seed: 6)
        for _ in 0..<1500 {
            let texts = (0..<2).map { _ in Self.text(&random) }
            let line = CSV.record((random.chance(0.2) ? [.number("-5")] : []) + texts.map(Field.text))
            let formulas = Self.spreadsheetCells(of: line, separator: separator).filter { cell in
                cell.first { !$0.properties.isWhitespace }.map("=+-@＝".unicodeScalars.contains) ?? false
            }
            #expect(formulas.isEmpty, "\(line.debugDescription)")
            #expect(
                texts.allSatisfy {
                    FormulaGuard.removing(from: FormulaGuard.adding(to: $0)).utf8.elementsEqual($0.utf8)
                })
        }
    }

    /// Splits as a spreadsheet does: a quote counts only at the start of a cell, and text may follow the closing one.
    private static func spreadsheetCells(of line: String, separator: Unicode.Scalar) -> [[Unicode.Scalar]] {
        var rest = line.unicodeScalars[...]
        var cells: [[Unicode.Scalar]] = []
        while !rest.isEmpty {
            var cell: [Unicode.Scalar] = []
            if rest.first == "\"" {
                rest.removeFirst()
                while let scalar = rest.popFirst(), scalar != "\"" || rest.first == "\"" {
                    cell.append(scalar == "\"" ? rest.removeFirst() : scalar)
                }
            }
            while let scalar = rest.popFirst(), ![separator, "\r", "\n"].contains(scalar) { cell.append(scalar) }
            cells.append(cell)
        }
        return cells
    }
}
