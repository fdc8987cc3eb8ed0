import Foundation
@_exported import OpenCoreDataFoundation
import Testing

@_exported import class OpenCoreDataFoundation.NSComparisonPredicate
@_exported import class OpenCoreDataFoundation.NSCompoundPredicate
@_exported import class OpenCoreDataFoundation.NSExpression
@_exported import class OpenCoreDataFoundation.NSPredicate
@_exported import class OpenCoreDataFoundation.NSSortDescriptor

/// Stands in for a managed object.
final class Record: NSObject, KeyValueCoding, PredicateIdentity {
    struct ID: PredicateIdentity {
        let predicateIdentity: AnyHashable
    }

    let id: ID = ID(predicateIdentity: UUID())
    private var values: [String: Any?]

    init(_ values: [String: Any?]) { self.values = values }

    var predicateIdentity: AnyHashable { id.predicateIdentity }

    func value(forKey key: String) -> Any? { values[key] ?? nil }
    func setValue(_ value: Any?, forKey key: String) { values[key] = .some(value) }

    func checkKey(_ key: String) throws {
        guard values.keys.contains(key) else { throw ErrorCode.general.error("No key \(key).") }
    }
}

/// The message of the error that a closure throws.
func failure(sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Any?) -> String {
    #expect(throws: NSError.self, sourceLocation: sourceLocation) { _ = try body() }?.localizedDescription ?? ""
}

/// Runs a closure on a stack as small as a secondary thread's on Apple platforms.
func onSmallStack<Result: Sendable>(_ body: @escaping @Sendable () -> Result) async -> Result {
    await withCheckedContinuation { continuation in
        let thread = Thread { continuation.resume(returning: body()) }
        thread.stackSize = 512 * 1024
        thread.start()
    }
}
