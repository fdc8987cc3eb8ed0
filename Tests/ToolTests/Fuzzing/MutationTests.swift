import Foundation
import OpenCoreDataTestSupport
import Testing

/// A short, seeded run over the entry points that libFuzzer is given.
struct MutationTests {
    @Test(arguments: [(FuzzTarget.predicate, 1000), (.archive, 1000), (.model, 150), (.mapping, 60), (.csv, 200)])
    func damagedInputGivesAResultOrAnError(target: FuzzTarget, count: Int) throws {
        let seeds = try target.seeds()
        try seeds.forEach(target.run)
        let runs = 0..<Rounds.times(count)
        let refused = runs.count { run in
            var random = SeededGenerator(seed: UInt64(run))
            return (try? target.run(random.damage(random.pick(seeds)))) == nil
        }
        #expect(refused > 0 && refused < runs.count)
    }
}
