import Foundation

/// One kind of work, done by the product and by a baseline.
struct Workload {
    /// Sets up, has the stopwatch time the work, and gives a checksum of the result.
    typealias Side = (Stopwatch) throws -> Int64

    let name: String
    /// The largest ratio of the product's time to the baseline's that is aimed for.
    let limit: Double
    /// Whether the time is that on the wall, because a server does part of the work. Otherwise it is CPU time.
    var usesServer: Bool = false
    /// Is given the factor for the number of rows.
    let make: (Double) throws -> (baseline: Side, product: Side)

    /// The best time of each side, in seconds. The two take turns.
    func measure(scale: Double, rounds: Int) throws -> (baseline: Double, product: Double) {
        let sides = try make(scale)
        let (baseline, product) = (Stopwatch(isOnWall: usesServer), Stopwatch(isOnWall: usesServer))
        for _ in 0..<rounds {
            let (expected, found) = (try sides.baseline(baseline), try sides.product(product))
            guard found == expected else { fatalError("\(name): the checksum is \(found), not \(expected).") }
        }
        return (baseline.best, product.best)
    }
}

final class Stopwatch {
    private(set) var best: Double = .infinity
    private let clock: clockid_t

    init(isOnWall: Bool = false) { clock = isOnWall ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID }

    /// Whatever the body makes is released within its time.
    ///
    /// - Parameter repeats: How many times the body does the work.
    @discardableResult func time<Result>(repeats: Int = 1, _ body: () throws -> Result) rethrows -> Result {
        let start = now
        defer { best = min(best, (now - start) / Double(repeats)) }
        return try body()
    }

    private var now: Double {
        var time = timespec()
        clock_gettime(clock, &time)
        return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
    }
}

extension Double {
    /// This factor of a number of rows.
    func of(_ count: Int) -> Int { Int(self * Double(count)) }
}
