import Foundation

/// One kind of work, done by the product and by a baseline.
struct Workload {
    /// Sets up, has the stopwatch time the work, and gives a checksum of the result.
    typealias Side = (Stopwatch) throws -> Int64

    struct Sides {
        let baseline: Side
        let product: Side
        /// The baseline again, with the pragmas that the product chooses for itself.
        let tuned: Side?

        init(_ baseline: @escaping Side, _ product: @escaping Side, tuned: Side? = nil) {
            (self.baseline, self.product, self.tuned) = (baseline, product, tuned)
        }
    }

    let name: String
    /// The largest ratio of the product's time to the baseline's that is aimed for.
    var limit: Double?
    /// The seconds that meet the goal whatever the ratio.
    var allowance: Double = 0
    /// Whether the time is that on the wall, because a server, a disk or a process does part of the work. Otherwise it is CPU time.
    var isOnWall: Bool = false
    /// Is given the factor for the number of rows.
    let make: (Double) throws -> Sides

    /// The best time of each side, in seconds. They take turns.
    func measure(scale: Double, rounds: Int) throws -> (baseline: Double, product: Double, tuned: Double?) {
        let sides = try make(scale)
        let runs = ([sides.baseline, sides.product] + [sides.tuned].compactMap { $0 }).map {
            ($0, Stopwatch(isOnWall: isOnWall))
        }
        for _ in 0..<rounds {
            let checksums = try runs.map { try $0($1) }
            guard Set(checksums).count == 1 else { fatalError("\(name): the checksums differ: \(checksums).") }
        }
        return (runs[0].1.best, runs[1].1.best, runs.dropFirst(2).first?.1.best)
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
