import CoreData
import Testing

/// Auto-merging contexts edit to-manys, delete, roll back and save. They and the store must follow `ReferenceContext`.
@Suite struct RandomMergeTests {
    @Test(arguments: StoreKind.allCases, (0...4).compactMap(NSMergePolicyType.init))
    func contextsAndStoreFollowTheReference(kind: StoreKind, policy: NSMergePolicyType) {
        func failure(of script: MergeScript) -> (any Error)? {
            do {
                try MergePlayer(script, on: kind).play()
                return nil
            } catch {
                return error
            }
        }
        let scripts = GraphEditor.seeds(kind == .inMemory ? 10 : 4).lazy.map {
            ($0, MergeScript(seed: $0, policy: policy))
        }
        var failures = 0
        for (seed, script) in scripts where failures < 3 {
            guard let error = failure(of: script) else { continue }
            failures += 1
            let smallest = script.shrunk { failure(of: $0) != nil }
            Issue.record("Seed \(seed): \(failure(of: smallest) ?? error)\n\(smallest)")
        }
    }
}
