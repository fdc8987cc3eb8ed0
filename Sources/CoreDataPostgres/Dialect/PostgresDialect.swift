import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// SQL for PostgreSQL. It leaves to the evaluator whatever the server would answer differently: folding, collation,
/// regular expressions and most functions depend there on its locale and its version.
///
/// A `numeric` keeps every digit, so it is its own exact form.
struct PostgresDialect: SQLDialect {
    /// Integers up to this size convert to a double without loss.
    private static let exactLimit: Double = 9_007_199_254_740_992

    let parameterLimit: Int = 65_535
    let hasRowLocks: Bool = true
    let errorsEndTransactions: Bool = true

    /// Whatever the database's own collation, text is ordered by its bytes.
    func columnType(for type: AttributeType) -> SQL { type.isText ? "text COLLATE ucs_basic" : name(of: type) }

    func operand(_ column: SQL, of type: AttributeType) -> SQL { type == .boolean ? "\(column)::integer" : column }

    func cell(_ value: SQL, of type: AttributeType) -> SQL {
        type == .boolean ? "(\(value) <> 0)" : "CAST(\(value) AS \(name(of: type)))"
    }

    func ordered(_ term: SQL, isAscending: Bool) -> SQL {
        isAscending ? "\(term) NULLS FIRST" : "\(term) DESC NULLS LAST"
    }

    func indexed(_ column: SQL, isAscending: Bool?) -> SQL { ordered(column, isAscending: isAscending ?? true) }

    func reservation(of count: Int, inTable table: String, above used: SQL) -> SQL? {
        let sequence: SQL = "\(bind: .text(Identifier.quoted(StoreTables.sequence(of: table))))::regclass"
        return "SELECT z_reserve(\(sequence), \(bind: .integer(Int64(count))), (\(used)))"
    }

    /// The view also answers a role that has no right to the sequence, with null.
    func lastReservation(inTable table: String) -> SQL? {
        let name = Identifier.stored(StoreTables.sequence(of: table))
        return """
            SELECT last_value FROM pg_sequences WHERE schemaname = current_schema() AND sequencename = \(bind: .text(name))
            """
    }

    /// The server is strict about types and grouping where the evaluator is not, and about doubles that overflow.
    func isTooComplex(_ error: any Error) -> Bool {
        ["42883", "42804", "42725", "42P18", "42803", "42P10", "54001", "54011", "54023", "22003"]
            .contains(PostgresFailure.state(of: error))
    }

    func insertIfAbsent(into target: SQL, rows: SQL) -> SQL { "INSERT INTO \(target) \(rows) ON CONFLICT DO NOTHING" }

    func window(offset: Int, limit: Int?) -> SQL {
        "LIMIT \(bind: limit.map { .integer(Int64(max($0, 0))) } ?? .null) OFFSET \(bind: .integer(Int64(offset)))"
    }

    func isAmong(_ values: [Value]) -> SQL { "= ANY(\(SQL(.set(values))))" }

    func unselective(_ condition: SQL) -> SQL { condition }

    /// Large values stay in their rows.
    func converted(_ cell: SQL, toExternal: Bool) -> SQL { cell }

    // MARK: Comparing

    func checkComparison(of left: Term, with right: Term) throws {
        // Two texts that come from no column would meet in the database's own collation.
        if left.kind == .text, left.sql.constant != nil, right.sql.constant != nil { throw BeyondDialect() }
        // The server converts the integer to a double.
        guard (left.kind, right.kind) == (.integer, .real) || (left.kind, right.kind) == (.real, .integer) else {
            return
        }
        guard [left, right].contains(where: { $0.sql.constant.map(Self.isSmall) == true }) else {
            throw BeyondDialect()
        }
    }

    /// One real among the values makes doubles of them all.
    func checkMembership(of term: Term, in values: [Value]) throws {
        let reals = values.count { if case .real = $0 { true } else { false } }
        guard reals > 0 || term.kind == .real else { return }
        let convertExactly = values.allSatisfy {
            switch $0 {
            case .real: term.kind != .integer || Self.isSmall($0)
            case .integer: term.kind != .decimal && Self.isSmall($0)
            default: term.kind == .real
            }
        }
        if !convertExactly { throw BeyondDialect() }
    }

    /// The server would convert one branch to the type of the other.
    func choose(_ first: SQL, if test: SQL, else second: SQL) throws -> SQL { throw BeyondDialect() }

    func exactForm(of number: Value) -> Value { number.decimal.map(Value.decimal) ?? number }

    func collateExact(_ number: SQL) -> SQL { number }

    func compareExact(_ left: Term, _ right: Term) -> SQL { "sign(\(left.sql) - \(right.sql))" }

    // MARK: Text

    func fold(_ text: SQL, options: TextOptions) throws -> SQL { throw BeyondDialect() }

    func collate(_ text: SQL, by collation: TextCollation) throws -> SQL { throw BeyondDialect() }

    func match(_ text: SQL, _ operation: TextOperation, pattern: SQL, options: TextOptions) throws -> SQL {
        guard !options.folds, case .text(let part)? = pattern.constant, StoredText.isFoundExactly(part) else {
            throw BeyondDialect()
        }
        switch operation {
        case .beginsWith: return "starts_with(\(text), \(pattern))"
        case .endsWith: return "right(\(text), char_length(\(pattern))) = \(pattern)"
        case .contains: return "strpos(\(text), \(pattern)) > 0"
        case .like where part.utf8.allSatisfy { $0 > 2 }:
            // A character that is stored as a pair has to count as one.
            let characters: SQL =
                part.unicodeScalars.contains("?") ? "regexp_replace(\(text), chr(1) || '.', chr(1), 'g')" : text
            return "\(characters) LIKE \(bind: .text(WildcardPattern(part).inSQL))"
        case .like, .matches: throw BeyondDialect()
        }
    }

    func isBeyondASCII(_ text: SQL) -> SQL { "octet_length(\(text)) > char_length(\(text))" }

    // MARK: Computing

    /// Integers and doubles are the machine's on both sides. Decimals round differently, and logarithms depend on the
    /// C library.
    func apply(_ function: ScalarFunction, to arguments: [Term], result: ValueKind) throws -> SQL {
        let isWhole = arguments.allSatisfy { $0.kind == .integer }
        guard arguments.allSatisfy({ $0.kind == .integer || $0.kind == .real }), isWhole == (result == .integer) else {
            throw BeyondDialect()
        }
        let numbers: [SQL] = arguments.map { "CAST(\($0.sql) AS \(name(of: isWhole ? .integer64 : .double)))" }
        let (left, right) = (numbers[0], numbers[numbers.count - 1])
        let number: SQL =
            switch function {
            case .add: "\(left) + \(right)"
            case .subtract: "\(left) - \(right)"
            case .multiply: "\(left) * \(right)"
            case .divide: "\(left) / NULLIF(\(right), 0)"
            case .absolute: "abs(\(left))"
            case .floor: isWhole ? left : "floor(\(left))"
            case .ceiling: isWhole ? left : "ceil(\(left))"
            case .truncate: isWhole ? left : "trunc(\(left))"
            case .modulus: "\(left) % NULLIF(\(right), 0)"
            case .bitwiseAnd: "\(left) & \(right)"
            case .bitwiseOr: "\(left) | \(right)"
            case .bitwiseXor: "\(left) # \(right)"
            case .complement: "~ \(left)"
            default: throw BeyondDialect()
            }
        return isWhole ? "(\(number))" : "NULLIF(\(number), 'NaN')"
    }

    /// PostgreSQL assigns an aggregate to the innermost query whose columns it mentions, so the argument always
    /// mentions `anchor`.
    func reduce(_ aggregate: Aggregate, of argument: Term, anchor: SQL) throws -> SQL {
        let anchored: SQL = "CASE WHEN \(anchor) IS NOT NULL THEN \(argument.sql) END"
        switch (aggregate, argument.kind) {
        case (.count, _): return "COUNT(\(anchored))"
        case (.minimum, _): return "MIN(\(anchored))"
        case (.maximum, _): return "MAX(\(anchored))"
        case (.sum, .integer), (.sum, .decimal): return "COALESCE(SUM(\(anchored)), 0)"
        case (.sum, .real): return "NULLIF(COALESCE(SUM(\(anchored)), 0), 'NaN')"
        case (.average, .integer), (.average, .real):
            return "NULLIF(SUM(\(anchored))::float8 / NULLIF(COUNT(\(anchored)), 0), 'NaN')"
        default: throw BeyondDialect()
        }
    }

    private func name(of type: AttributeType) -> SQL {
        switch type {
        case .integer16, .integer32, .integer64, .objectID: "bigint"
        case .boolean: "boolean"
        case .double, .float, .date: "double precision"
        case .decimal: "numeric"
        case .string, .uri: "text"
        case .uuid: "uuid"
        case .binary, .transformable, .undefined, .composite: "bytea"
        }
    }

    private static func isSmall(_ number: Value) -> Bool { number.double.map { abs($0) < exactLimit } ?? false }
}
