import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension QueryCompiler {
    /// The integer that stands for an object.
    enum ObjectForm {
        /// The column as it is, in which 0 means nil.
        case storedKey
        case primaryKey
        /// The bits of its `ObjectKey`, which sort as primary keys do.
        case wholeKey
    }

    mutating func term(_ operand: Operand, objects form: ObjectForm = .primaryKey) throws -> Term {
        let innerForm = form == .storedKey ? .primaryKey : form
        switch operand {
        case .constant(.object(let key), _):
            return Term(sql: SQL(.value(.integer(form == .wholeKey ? key.bits : key.rank))), kind: .object)
        case .constant(let value, _):
            let term = Term(sql: SQL(.value(value)), kind: ValueKind(of: value))
            return isLong(value) ? exact(term, operand) : term
        case .attribute(let path, let attribute):
            let source = source(at: path)
            let term = Term(sql: cell(attribute, of: source), kind: ValueKind(of: attribute))
            return try attribute.type == .decimal ? withAllDigits(term, of: attribute, in: source) : term
        case .object(let path): return Term(sql: object(at: path, form: form), kind: .object)
        case .aggregate(let aggregate, let members, let argument):
            var result = Term(sql: "COUNT(*)", kind: .integer)
            let select = try subquery(members) { compiler, member in
                if let argument { result = try compiler.reduce(aggregate, argument, over: member, objects: innerForm) }
                return result.sql
            }
            result.sql = memoized("(\(select))", over: members, reading: argument)
            return result
        case .total(let aggregate, let argument):
            return try reduce(aggregate, argument, over: subject, objects: innerForm)
        case .function(let function, let arguments):
            let terms = try arguments.map { exact(try term($0), $0) }
            return try changingCase(of: terms, by: function)
                ?? apply(function, to: terms, result: ValueKind(operand.type))
        case .conditional(let test, let first, let second):
            let test = try condition(test, as: .filter)
            var branches = try [first, second].map { exact(try term($0, objects: innerForm), $0) }
            let kinds = Set(branches.map(\.kind)).subtracting([.natural])
            let isExact = kinds.contains(.decimal) && kinds.allSatisfy { $0.rank == ValueKind.decimal.rank }
            if isExact {
                branches = try branches.map(inExactForm)
            }
            return Term(
                sql: try dialect.choose(branches[0].sql, if: test, else: branches[1].sql),
                kind: isExact ? .decimal : kinds.count > 1 ? .natural : kinds.first ?? .natural, isExact: isExact)
        }
    }

    /// Keeps every digit of a decimal constant that does not meet a column directly.
    func exact(_ term: Term, _ operand: Operand) -> Term {
        guard case .constant(let value, _) = operand, term.kind == .decimal else { return term }
        return Term(sql: SQL(.value(dialect.exactForm(of: value))), kind: .decimal, isExact: true)
    }

    func inExactForm(_ number: Term) throws -> Term {
        try number.isExact ? number : apply(.add, to: [number, Term(sql: "0", kind: .integer)], result: .decimal)
    }

    private func apply(_ function: ScalarFunction, to arguments: [Term], result: ValueKind) throws -> Term {
        // After an overflow the evaluator takes over, which it could not in a transaction that the error has ended.
        if dialect.errorsEndTransactions, connection?.isInTransaction != false { throw BeyondDialect() }
        return Term(
            sql: try dialect.apply(function, to: arguments, result: result),
            kind: Self.computed(result, from: arguments),
            isExact: result == .decimal)
    }

    private mutating func reduce(
        _ aggregate: Aggregate, _ operand: Operand, over rows: Source, objects form: ObjectForm
    ) throws -> Term {
        let argument = exact(try term(operand, objects: form), operand)
        let kind: ValueKind =
            switch aggregate {
            case .count: .integer
            case .standardDeviation: .real
            case .sum, .minimum, .maximum: argument.kind
            case .average, .median: argument.kind == .decimal ? .decimal : .real
            }
        let sql = try dialect.reduce(aggregate, of: argument, anchor: rows.primaryKey)
        return Term(sql: sql, kind: kind, isExact: kind == .decimal)
    }

    /// Arguments of an unknown kind may make an integer function's result fractional, which must not be cut off.
    private static func computed(_ kind: ValueKind, from arguments: [Term]) -> ValueKind {
        kind != .decimal && kind != .text && arguments.contains { $0.kind == .natural } ? .natural : kind
    }

    private mutating func object(at path: Path, form: ObjectForm) -> SQL {
        let holder = source(at: Path(scope: path.scope, hops: path.hops.dropLast()))
        guard let toOne = path.hops.last else {
            guard form == .wholeKey else { return holder.primaryKey }
            return wholeKey(holder.primaryKey, entityNumber: holder.entityNumber, declared: holder.entity)
        }
        let stored = cell(toOne, of: holder)
        switch form {
        case .storedKey: return stored
        case .primaryKey: return "NULLIF(\(stored), 0)"
        case .wholeKey:
            return wholeKey(
                "NULLIF(\(stored), 0)", entityNumber: layout.cell(of: toOne).entityColumn.map(holder.column),
                declared: schema.destination(of: toOne))
        }
    }

    private func wholeKey(_ primaryKey: SQL, entityNumber: SQL?, declared: Entity) -> SQL {
        var entity: SQL = "\(literal: declared.index)"
        if let entityNumber, declared.hasSubentities {
            let cases: [SQL] = declared.subtree.dropFirst().flatMap { entity in
                layout.allNumbers(of: entity).map { "WHEN \(literal: $0) THEN \(literal: entity)" }
            }
            if !cases.isEmpty { entity = "CASE \(entityNumber) \(cases.joined(by: " ")) ELSE \(entity) END" }
        }
        return "(\(primaryKey) * \(literal: ObjectKey(entity: 0, number: 1).bits) + \(entity))"
    }
}
