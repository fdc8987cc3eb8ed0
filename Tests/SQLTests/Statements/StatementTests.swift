import OpenCoreDataSQL
import OpenCoreDataSQLite
import OpenCoreDataSchema
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

struct StatementTests {
    private let layout: Layout
    private let author: Entity
    private let book: Entity

    init() throws {
        layout = try Layout(predicting: .library())
        (author, book) = (layout.schema.entities[0], layout.schema.entities[1])
    }

    @Test func valuesAreBoundAndEachHopIsJoinedOnce() throws {
        let path = Path(hops: [try #require(book.property(named: "author"))])
        let name = Operand.attribute(path, try #require(author.property(named: "name")))
        var query = Query(entity: book, condition: equals(name, .text("'; --")))
        query.orderings = [Ordering(name, isAscending: false)]
        query.limit = 5
        var compiler = QueryCompiler(for: book, layout: layout, dialect: SQLiteDialect())
        let sql = try compiler.keys(query)
        #expect(
            sql.text == """
                SELECT t0."Z_PK", t0."Z_ENT" FROM "ZBOOK" t0 LEFT JOIN "ZAUTHOR" t1 ON t1."Z_PK" = t0."ZAUTHOR" \
                WHERE t1."ZNAME" = ? ORDER BY t1."ZNAME" DESC, t0."Z_PK" LIMIT ? OFFSET ?
                """)
        #expect(sql.bindings == [.value(.text("'; --")), .value(.integer(5)), .value(.integer(0))])
    }

    @Test func anInsertionTakesSeveralRows() {
        let statement = layout.insertion(of: author, rowCount: 2)
        #expect(
            statement.text == """
                INSERT INTO "ZAUTHOR" ("Z_PK", "Z_ENT", "Z_OPT", "ZNAME", "ZFAVORITE", "Z2_FAVORITE") \
                VALUES (?, 1, ? + 1, ?, ?, ?), (?, 1, ? + 1, ?, ?, ?)
                """)
        #expect(
            statement.parameters == [.primaryKey, .version, .cell(slot: 0), .cell(slot: 1), .entityNumber(slot: 1)])
    }

    @Test func anUpdateChecksTheVersion() {
        #expect(
            layout.update(of: author, writing: [author.cells[0]]).text == """
                UPDATE "ZAUTHOR" SET "Z_OPT" = ? + 1, "ZNAME" = ? \
                WHERE "ZAUTHOR"."Z_PK" = ? AND COALESCE("ZAUTHOR"."Z_OPT", 1) = ?
                """)
    }

    @Test func quotesInANameAreDoubled() {
        #expect(SQL(name: "a\"b").text == "\"a\"\"b\"")
        #expect(SQL(name: "a\"\u{301}b").text == "\"a\"\"\u{301}b\"")
    }

    @Test(
        arguments: [
            ([0, 0, 0], [2048, 3072, 4096]), ([2048, 3072, 0], [2048, 3072, 4096]),
            ([2048, 0, 3072], [2048, 2560, 3072]),
            ([4096, 2048, 3072], [1024, 2048, 3072]), ([1, 0, 2, 3], [1, 1025, 2049, 3073]),
            ([.max, 0], [2048, 3072]),
        ] as [([Int64], [Int64])])
    func orderKeysAreSparseAndKeptWherePossible(current: [Int64], expected: [Int64]) {
        #expect(OrderKeys.assign(current) == expected)
    }

    @Test func orderKeysRiseAfterAnyMoves() {
        var random = SeededGenerator(seed: 1)
        var (keys, changed) = ([Int64](), 0)
        for _ in 0..<600 {
            let moved = keys.count > 2 && random.chance(0.3) ? keys.remove(at: random.below(keys.count)) : 0
            keys.insert(moved, at: random.pick([0, keys.count / 2, random.below(keys.count + 1)]))
            let assigned = OrderKeys.assign(keys)
            #expect(zip([0] + assigned, assigned).allSatisfy(<))
            changed += zip(keys, assigned).count(where: !=)
            keys = assigned
        }
        #expect(changed < 600 * 10)
    }
}
