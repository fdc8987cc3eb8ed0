import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The functions and collations that `SQLiteDialect` names. Each runs the code that evaluation in memory runs.
enum SQLiteFunctions {
    /// Core Data's triggers report their changes through these, and fail when they are missing.
    private static let triggerFunctions: [String] = [
        "NSCoreDataDATriggerUpdatedAffectedObjectValue", "NSCoreDataDATriggerInsertUpdatedAffectedObjectValue",
        "NSCoreDataTriggerUpdateAffectedObjectValue",
    ]

    static func register(on connection: SQLiteConnection) throws {
        for name in triggerFunctions { try connection.addFunction(name, argumentCount: -1) { _ in .null } }
        try registerText(on: connection)
        try registerNumbers(on: connection)
        try registerMemos(on: connection)
        try connection.addDigitsFunction()
    }

    private static func registerMemos(on connection: SQLiteConnection) throws {
        let state = connection.state
        try connection.addFunction("cd_recall", argumentCount: 2) { state.memos[$0.memoKey] ?? .null }
        try connection.addFunction("cd_remember", argumentCount: 3) { call in
            // With this many owners most have few members, so forgetting them costs little.
            if state.memos.count >= 1 << 16 { state.memos.removeAll(keepingCapacity: true) }
            let result = call[2].value(as: .natural)
            state.memos[call.memoKey] = result
            return result
        }
    }

    private static func registerText(on connection: SQLiteConnection) throws {
        try connection.addFunction("cd_fold", argumentCount: 2) { call in
            call[0].isNull ? .null : .text(call.options(at: 1).fold(call[0].text))
        }
        try connection.addFunction("cd_match", argumentCount: 4) { call in
            guard !call[0].isNull, !call[1].isNull, let operation = TextOperation(rawValue: Int(call[2].integer)) else {
                return .null
            }
            let matcher = try call.cached(forArgument: 1) {
                try TextMatcher(operation, pattern: call[1].text, options: call.options(at: 3))
            }
            return .integer(try matcher.matches(call[0].text) ? 1 : 0)
        }
        for collation in TextCollation.allCases where collation != .binary {
            try connection.addCollation(SQLiteDialect.name(of: collation), collation.compare)
        }
    }

    private static func registerNumbers(on connection: SQLiteConnection) throws {
        for function in ScalarFunction.allCases {
            let count = function.argumentCount
            try connection.addFunction(SQLiteDialect.name(of: function), argumentCount: 2 * count + 1) { call in
                let result = try function.apply((0..<count).map(call.tagged))
                return call.kind(at: 2 * count) == .decimal ? SQLiteDialect().exactForm(of: result) : result
            }
        }
        for aggregate in Aggregate.allCases where aggregate != .count {
            for isDecimal in [false, true] {
                let isExact = isDecimal && aggregate.resultType(of: .decimal) == .decimal
                try connection.addAggregate(SQLiteDialect.name(of: aggregate, isDecimal: isDecimal), aggregate) {
                    isExact ? SQLiteDialect().exactForm(of: $0) : $0
                }
            }
        }
        try connection.addFunction("cd_compare", argumentCount: 4) { call in
            let (left, right) = (call.tagged(0), call.tagged(1))
            return left.isNull || right.isNull ? .null : .integer(Int64(left.compare(right).rawValue))
        }
        try connection.addCollation("cd_decimal") { left, right in
            Value.decimal(Decimal(string: left) ?? 0).compare(.decimal(Decimal(string: right) ?? 0))
        }
    }
}

extension FunctionCall {
    fileprivate var memoKey: CallbackState.MemoKey { .init(subquery: self[0].integer, owner: self[1].integer) }

    fileprivate func options(at index: Int) -> TextOptions {
        TextOptions(rawValue: UInt(truncatingIfNeeded: self[index].integer))
    }
}
