import OpenCoreDataFoundation

@testable import CoreData

/// Notes the statements of the SQLite stores that are opened with its options.
final class StatementTrace: Sendable {
    private let log: Lock<[String]> = Lock([])

    func options(pragmas: [String: String] = [:]) -> [String: Any] {
        let trace: @Sendable (String) -> Void = { [self] statement in log.withLock { $0.append(statement) } }
        return [
            NSSQLitePragmasOption: pragmas.merging(["synchronous": "OFF"]) { own, _ in own },
            StoreRequest.traceOption: trace,
        ]
    }

    func statements(startingWith start: String = "", during body: () throws -> Void) rethrows -> [String] {
        log.withLock { $0 = [] }
        try body()
        return log.withLock { $0.filter { $0.hasPrefix(start) } }
    }
}
