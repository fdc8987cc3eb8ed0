import Foundation

/// Usage: `Bench [--rounds N] [--scale FACTOR] [--growth] [NAME...]`. With no name, everything runs; the loops
/// only with `--growth`.
@main
enum Bench {
    private struct Options {
        var rounds: Int = 5
        var scale: Double = 1
        /// Whether each workload also runs with ten times the rows, and the loops run too.
        var measuresGrowth: Bool = false
        var names: [String] = []

        func includes(_ name: String) -> Bool { names.isEmpty || names.contains(name) }
    }

    private static var workloads: [Workload] {
        let shapes: [[Workload]] = [
            Shape<Record, RawRecord>().workloads, Shape<Slim, RawSlim>(suffix: "-narrow").workloads,
            Shape<Wide, RawWide>(suffix: "-wide", rows: 50_000).workloads,
            Shape<Small, RawSmall>(suffix: "-scattered", rows: 300_000, isScattered: true).workloads,
            Shape<Record, RawRecord>(suffix: "-large", rows: 1_000_000, isScattered: true).workloads,
        ]
        return shapes.joined() + [
            .batchInsert, .batchUpdate, .batchDelete, .walk, .liveEdit, .merge, .saveOne, .findOrCreate,
            .firstRowsOfController, .firstRowsOfFetch, .mergedModel, .importCSV, .export,
            .modelCreate, .modelFetch, .modelUpdate, .modelLookUp, .serverInsert, .serverFetch, .serverWriters,
        ] + Workload.serverSearches
    }

    private static var loops: [Loop] { Loop.ordered + Loop.contexts }

    static func main() throws {
        let arguments = Array(CommandLine.arguments.dropFirst())
        if arguments.count == 3, arguments[0] == "--probe", let probe = Probe(rawValue: arguments[1]),
            let url = URL(string: arguments[2])
        {
            return print(try probe.run(on: url))
        }
        if arguments.count == 2, arguments[0] == "--save", let url = URL(string: arguments[1]) {
            return try Savers.save(to: url)
        }
        let options = options(in: arguments)
        for workload in workloads where options.includes(workload.name) { try report(workload, options) }
        for loop in loops where options.includes(loop.name) && (options.measuresGrowth || !options.names.isEmpty) {
            try report(loop, options)
        }
        for probe in Probe.allCases where options.includes(probe.rawValue) {
            for size in probe.storeSizes { report(probe.rawValue, try probe.finding(records: size)) }
        }
        for count in [1, 2, 4, 8] where options.includes(Savers.name) {
            report(Savers.name, "\(try Savers.savesPerSecond(processes: count)) a second from \(count) processes")
        }
        if options.includes("startup") { try reportStartup() }
    }

    private static func options(in arguments: [String]) -> Options {
        let known =
            workloads.map(\.name) + loops.map(\.name) + Probe.allCases.map(\.rawValue) + [Savers.name, "startup"]
        var (options, rest) = (Options(), arguments[...])
        while let argument = rest.popFirst() {
            if argument == "--rounds", let rounds = rest.popFirst().flatMap(Int.init), rounds > 0 {
                options.rounds = rounds
            } else if argument == "--scale", let scale = rest.popFirst().flatMap(Double.init), scale >= 0.01 {
                options.scale = scale
            } else if argument == "--growth" {
                options.measuresGrowth = true
            } else if known.contains(argument) {
                options.names.append(argument)
            } else {
                let usage =
                    "Usage: Bench [--rounds N] [--scale FACTOR] [--growth] [NAME...]\nNames: \(known.joined(separator: " "))\n"
                FileHandle.standardError.write(Data(usage.utf8))
                exit(2)
            }
        }
        return options
    }

    private static func report(_ workload: Workload, _ options: Options) throws {
        func ratio(_ value: Double) -> String { value < 0.1 ? "1/\(Int(1 / value))" : String(format: "%.2f×", value) }
        let (baseline, product, tuned) = try workload.measure(scale: options.scale, rounds: options.rounds)
        var line =
            String(format: "%9.3f ms against %9.3f ms  ", product * 1000, baseline * 1000) + ratio(product / baseline)
        let goals = [workload.limit.map(ratio), workload.allowance > 0 ? "\(Int(workload.allowance * 1000)) ms" : nil]
            .compactMap { $0 }
        let isMet = product <= max(baseline * (workload.limit ?? 0), workload.allowance)
        if !goals.isEmpty { line += ", \(isMet ? "within" : "MISSES") \(goals.joined(separator: " or "))" }
        if let tuned { line += String(format: "; with our pragmas %.3f ms, ", tuned * 1000) + ratio(product / tuned) }
        if options.measuresGrowth {
            let large = try workload.measure(scale: options.scale * 10, rounds: options.rounds)
            line += "; grows \(ratio(large.product / product)), and the baseline \(ratio(large.baseline / baseline))"
        }
        report(workload.name, line)
    }

    private static func report(_ loop: Loop, _ options: Options) throws {
        let small = try loop.measure(scale: options.scale, rounds: options.rounds)
        let large = try loop.measure(scale: options.scale * 10, rounds: options.rounds)
        let line = String(format: "%9.3f ms, then %9.3f ms; grows %.2f×", small * 1000, large * 1000, large / small)
        report(loop.name, "\(line), \(large / small <= Loop.limit ? "within" : "MISSES") \(Int(Loop.limit))×")
    }

    private static func reportStartup() throws {
        let store = try Store()
        let path = store.folder.appendingPathComponent("Large.sqlite").path
        // The first run makes the store, and is never the best.
        let runs = try (0..<20).map { _ in (try Program.run("Startup", path).seconds, try Program.run("Empty").seconds)
        }
        let (product, empty) = (runs.map(\.0).min() ?? 0, runs.map(\.1).min() ?? 0)
        report(
            "startup",
            String(format: "%.1f ms beyond the %.1f ms of an empty program", (product - empty) * 1000, empty * 1000))
        withExtendedLifetime(store) {}
    }

    private static func report(_ name: String, _ finding: String) {
        FileHandle.standardOutput.write(
            Data("\(name.padding(toLength: 24, withPad: " ", startingAt: 0)) \(finding)\n".utf8))
    }
}
