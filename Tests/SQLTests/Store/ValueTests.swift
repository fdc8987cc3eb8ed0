import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

struct ValueTests {
    private let fixture: Fixture

    init() throws { fixture = try Fixture() }

    @Test(
        arguments: [
            ("title", [.text("a"), .text("a\0b"), .text(""), .text("007"), .text("é"), .text("e\u{301}")]),
            ("digest", [.bytes(Data()), .bytes(Data([0])), .bytes(Data([0, 1]))]),
            ("pages", [.integer(.min), .integer(.max), .integer(1 << 53), .integer(1 << 53 + 1), .integer(0)]),
            ("published", [.real(0.000_123), .real(-63_114_076_800), .real(63_113_904_000), .real(7e8 + 1e-7)]),
            ("weight", [.real(.infinity), .real(-.infinity), .real(2), .real(.leastNonzeroMagnitude)]),
            ("uuid", [.bytes(Data(1...16)), .bytes(Data(count: 16))]),
        ] as [(String, [Value])])
    func valuesStayWholeAndDistinct(name: String, values: [Value]) throws {
        let (property, operand) = (try fixture.property("Book.\(name)"), try fixture.attribute("Book.\(name)"))
        let rows = try (values + [.null]).map { try fixture.newRow("Book", [name: $0]) }
        let keys = try fixture.save(inserts: rows)
        for (row, key) in zip(rows, keys) { #expect(try fixture.row(key).hasSameCell(at: property.slot, as: row)) }
        for (value, key) in zip(values, keys) {
            #expect(try fixture.find("Book", equals(operand, value)) == [key.number])
            let padding = (0..<20).flatMap {
                [.real(Double($0) + 0.5), .text("x\($0)"), .bytes(Data([9, $0]))] as [Value]
            }
            #expect(try fixture.find("Book", .member(operand, Set(padding + [value]), [])) == [key.number])
        }
        #expect(try fixture.find("Book", .isNil(operand)) == [Int64(keys.count)])
    }

    @Test func notANumberBecomesNilInADoubleAndStaysInADecimal() throws {
        let key = try fixture.insert("Book", [["weight": .real(.nan), "price": .decimal(.nan)]])[0]
        #expect(try fixture.value("Book.weight", of: key) == .null)
        #expect(try fixture.value("Book.price", of: key).isNotANumber)
    }

    @Test func decimalsKeepEveryDigit() throws {
        let written = [
            "0.1", "10", "9", "1234567.89012345", "9007199254740993", "0.12345678901234567", "1e-30", "1e40",
        ]
        let keys = try fixture.insert("Book", "price", written.map(decimal))
        #expect(try keys.map { try fixture.value("Book.price", of: $0) } == written.map(decimal))
        let price = try fixture.attribute("Book.price")
        for (text, key) in zip(written, keys) {
            #expect(try fixture.find("Book", equals(price, decimal(text))) == [key.number])
        }
        let sorted = try fixture.store.keys(matching: fixture.query("Book", by: Ordering(price)))
        #expect(sorted.map(\.number) == [7, 1, 6, 3, 2, 4, 5, 8])
    }

    @Test func decimalArithmeticIsExact() throws {
        try fixture.insert("Book", "price", ["0.1", "0.2", "9", "10"].map(decimal))
        let price = try fixture.attribute("Book.price")
        #expect(try fixture.project("Book", .total(.sum, price), groups: []) == [[decimal("19.3")]])
        let tripled = Operand.function(.multiply, [price, constant(.integer(3))])
        #expect(try fixture.find("Book", equals(tripled, decimal("0.3"))) == [1])
        #expect(try fixture.find("Book", .member(tripled, [decimal("0.6"), .integer(30)], [])) == [2, 4])
        let nudged = Operand.function(.add, [price, constant(try decimal("1e-20"))])
        #expect(try fixture.find("Book", .compare(nudged, .greater, price, [])) == [1, 2, 3, 4])
        let negated = Operand.function(.multiply, [price, constant(.integer(-1))])
        #expect(
            try fixture.store.keys(matching: fixture.query("Book", by: Ordering(negated))).map(\.number) == [
                4, 3, 2, 1,
            ])
    }

    @Test func anOverflowIsTheSameErrorAsInMemory() throws {
        try fixture.insert("Book", "pages", [.integer(.max), .integer(1)])
        let pages = try fixture.attribute("Book.pages")
        let expected = try failure { try ScalarFunction.add.apply([.integer(.max), .integer(.max)]) }
        let thrown = try failure { try fixture.project("Book", .function(.add, [pages, pages])) }
        #expect((thrown.code, thrown.localizedDescription) == (expected.code, expected.localizedDescription))
        let sum = try failure { try fixture.project("Book", .total(.sum, pages), groups: []) }
        #expect(sum.localizedDescription.contains("sum"))
        #expect(try fixture.find("Book") == [1, 2])
    }

    @Test func valuesOfAnotherTypeAreNotConvertedToMatch() throws {
        try fixture.insert("Book", [["title": .text("5"), "pages": .integer(5)]])
        let (title, pages) = (try fixture.attribute("Book.title"), try fixture.attribute("Book.pages"))
        let tests: [Condition] = [
            equals(title, .integer(5)), equals(pages, .text("5")), .compare(title, .equal, pages, []),
            .member(title, [.integer(5)], []), .member(pages, [.text("5")], []),
        ]
        for test in tests {
            #expect(try fixture.find("Book", test) == [])
            #expect(try fixture.find("Book", .not(test)) == [1])
        }
    }

    @Test func cellsOfTheWrongStorageClassAreConverted() throws {
        let uuid = UUID()
        try fixture.raw(
            """
            INSERT INTO ZBOOK (Z_PK, Z_ENT, ZPAGES, ZPUBLISHED, ZPRICE, ZTITLE, ZUUID, ZDIGEST, ZSCAN, ZAUTHOR) \
            VALUES (1, 2, 2.5, 7, 'none', x'6869', '\(uuid)', 'hi', x'', 0)
            """)
        let row = try fixture.row(ObjectKey(entity: 1, number: 1))
        let expected = try fixture.newRow(
            "Book",
            [
                "pages": .integer(2), "published": .real(7), "title": .text("hi"), "digest": .bytes(Data("hi".utf8)),
                "uuid": .bytes(withUnsafeBytes(of: uuid.uuid) { Data($0) }), "scan": .bytes(Data()),
            ])
        #expect(row.changedSlots(since: expected) == [])
        try fixture.update(row.key, ["pages": .integer(3)])
        #expect(try fixture.row(row.key).version == 2)
    }

    @Test func aKeyOutOfRangeIsAnError() throws {
        try fixture.raw("INSERT INTO ZTAG (Z_PK, Z_ENT) VALUES (\(Int64.max), 4)")
        #expect(try failure { try fixture.find("Tag") }.code == 259)
        #expect(try failure { try fixture.insert("Tag", count: 1) }.code == 134030)
    }
}
