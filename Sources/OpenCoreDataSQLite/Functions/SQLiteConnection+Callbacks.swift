import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One call from SQLite to a registered function.
struct FunctionCall {
    fileprivate let context: OpaquePointer?
    fileprivate let arguments: UnsafeMutablePointer<OpaquePointer?>?

    subscript(index: Int) -> SQLiteValue { SQLiteValue(handle: arguments?[index]) }

    func kind(at index: Int) -> ValueKind { ValueKind(rawValue: Int(self[index].integer)) ?? .natural }

    /// The value of one pair of arguments, of which the second is the kind of the first.
    func tagged(_ pair: Int) -> Value { self[2 * pair].value(as: kind(at: 2 * pair + 1)) }

    /// What `make` gave for this argument before, as long as the argument is a constant of the running statement.
    func cached<Item>(forArgument index: Int32, make: () throws -> Item) rethrows -> Item {
        if let known = sqlite3_get_auxdata(context, index) { return Box<Item>.borrow(known).item }
        let item = try make()
        sqlite3_set_auxdata(context, index, Box.retain(item), releaseBox)
        return item
    }

    /// Sets the result, or fails the statement with what `body` throws.
    fileprivate func answer<Payload>(_ body: (Payload) throws -> Value?) {
        let registration = Box<Registration<Payload>>.borrow(sqlite3_user_data(context)).item
        do {
            if let value = try body(registration.payload) { SQLiteDestination.result(context: context).put(value) }
        } catch {
            registration.state.error = registration.state.error ?? error
            sqlite3_result_error(context, "a function failed", -1)
        }
    }

    /// The memory in which SQLite keeps one group's accumulator. It starts as nil.
    fileprivate func accumulatorSlot(creating: Bool) -> UnsafeMutablePointer<UnsafeMutableRawPointer?>? {
        sqlite3_aggregate_context(context, creating ? Int32(MemoryLayout<UnsafeMutableRawPointer?>.size) : 0)?
            .assumingMemoryBound(to: UnsafeMutableRawPointer?.self)
    }
}

/// Carries a Swift value through one of SQLite's `void` pointers.
private final class Box<Item> {
    var item: Item

    private init(_ item: Item) { self.item = item }

    static func retain(_ item: Item) -> UnsafeMutableRawPointer { Unmanaged.passRetained(Box(item)).toOpaque() }

    static func borrow(_ pointer: UnsafeMutableRawPointer) -> Box {
        Unmanaged<Box>.fromOpaque(pointer).takeUnretainedValue()
    }
}

private func releaseBox(_ pointer: UnsafeMutableRawPointer?) {
    if let pointer { Unmanaged<AnyObject>.fromOpaque(pointer).release() }
}

private struct Registration<Payload> {
    let state: CallbackState
    let payload: Payload
}

private typealias Scalar = (FunctionCall) throws -> Value
private typealias Reduction = (aggregate: Aggregate, present: (Value) -> Value)
private typealias Collation = (String, String) -> ComparisonResult

extension SQLiteConnection {
    func addFunction(_ name: String, argumentCount: Int, _ body: @escaping (FunctionCall) throws -> Value) throws {
        let registration = Box.retain(Registration<Scalar>(state: state, payload: body))
        let status = sqlite3_create_function_v2(
            handle, name, Int32(argumentCount), SQLITE_UTF8, registration,
            { context, _, arguments in
                let call = FunctionCall(context: context, arguments: arguments)
                call.answer { (body: Scalar) in try body(call) }
            }, nil, nil, releaseBox)
        try check(status)
    }

    /// The function takes a value and the code of its kind.
    func addAggregate(_ name: String, _ aggregate: Aggregate, present: @escaping (Value) -> Value) throws {
        let registration = Box.retain(Registration<Reduction>(state: state, payload: (aggregate, present)))
        let status = sqlite3_create_function_v2(
            handle, name, 2, SQLITE_UTF8, registration, nil,
            { context, _, arguments in
                let call = FunctionCall(context: context, arguments: arguments)
                guard let slot = call.accumulatorSlot(creating: true) else {
                    return sqlite3_result_error_nomem(context)
                }
                call.answer { (reduction: Reduction) in
                    let accumulator = slot.pointee ?? Box.retain(Accumulator<Value>(reduction.aggregate))
                    slot.pointee = accumulator
                    try Box<Accumulator<Value>>.borrow(accumulator).item.add(call.tagged(0))
                    return nil
                }
            },
            { context in
                let call = FunctionCall(context: context, arguments: nil)
                let accumulator = call.accumulatorSlot(creating: false)?.pointee
                defer { releaseBox(accumulator) }
                call.answer { (reduction: Reduction) in
                    let finished =
                        accumulator.map { Box<Accumulator<Value>>.borrow($0).item }
                        ?? Accumulator<Value>(reduction.aggregate)
                    return reduction.present(try finished.result())
                }
            }, releaseBox)
        try check(status)
    }

    func addCollation(_ name: String, _ compare: @escaping (String, String) -> ComparisonResult) throws {
        let status = sqlite3_create_collation_v2(
            handle, name, SQLITE_UTF8, Box<Collation>.retain(compare),
            { compare, leftCount, left, rightCount, right in
                guard let compare else { return 0 }
                let left = String(decoding: UnsafeRawBufferPointer(start: left, count: Int(leftCount)), as: UTF8.self)
                let right = String(
                    decoding: UnsafeRawBufferPointer(start: right, count: Int(rightCount)), as: UTF8.self)
                return Int32(Box<Collation>.borrow(compare).item(left, right).rawValue)
            }, releaseBox)
        try check(status)
    }
}
