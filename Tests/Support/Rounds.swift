import Foundation

/// `COREDATA_TEST_ROUNDS`, which asks the random tests for that many times their usual work.
package enum Rounds {
    private static let setting: Int? = ProcessInfo.processInfo.environment["COREDATA_TEST_ROUNDS"].flatMap { Int($0) }

    /// Whether it is set at all, which also turns on the variants that are too slow for every run.
    package static var areRequested: Bool { setting != nil }

    package static func times(_ count: Int) -> Int { count * (setting ?? 1) }
}
