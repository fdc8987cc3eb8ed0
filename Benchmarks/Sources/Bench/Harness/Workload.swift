import Foundation

/// One kind of work, done by the product and by a baseline.
struct Workload {
    /// Sets up, has the stopwatch time the work, and gives a checksum of the result.
    typealias Side = (Stopwatch) throws -> Int64

    let name: String
    /// The largest ratio of the product's time to the baseline's that is aimed for.
    let limit: Double
    /// Is given the factor for the number of rows.
    let make: (Double) throws -> (baseline: Side, product: Side)

    /// The best time of each side, in seconds of CPU time. The two take turns.
    func measure(scale: Double, rounds: Int) throws -> (baseline: Double, product: Double) {
        let sides = try make(scale)
        let (baseline, product) = (Stopwatch(), Stopwatch())
        for _ in 0..<rounds {
            let (expected, found) = (try sides.baseline(baseline), try sides.product(product))
            guard found == expected else { fatalError("\(name): the checksum is \(found), not \(expected).") }
        }
        return (baseline.best, product.best)
    }
}

final class Stopwatch {
    private(set) var best: Double = .infinity

    /// Whatever the body makes is released within its time.
    ///
    /// - Parameter repeats: How many times the body does the work.
    @discardableResult func time<Result>(repeats: Int = 1, _ body: () throws -> Result) rethrows -> Result {
        let start = Self.now
        defer { best = min(best, (Self.now - start) / Double(repeats)) }
        return try body()
    }

    private static var now: Double {
        var time = timespec()
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
        return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
    }
}

extension Double {
    /// This factor of a number of rows.
    func of(_ count: Int) -> Int { Int(self * Double(count)) }
}
