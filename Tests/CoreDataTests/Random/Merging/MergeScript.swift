import CoreData
import OpenCoreDataTestSupport

/// What two or three auto-merging contexts do, step by step. A step that does not apply when its turn comes is skipped,
/// so any steps can be left out.
struct MergeScript: CustomStringConvertible {
    enum Action {
        case insert(Int)
        case delete(Int)
        case setRank(Int, to: Int)
        case link(Int, LinkGraph.Relationship, Int, byInverse: Bool)
        case unlink(Int, LinkGraph.Relationship, Int, byInverse: Bool)
        case moveToFront(Int, LinkGraph.Relationship, Int)
        case read(Int, LinkGraph.Relationship)
        /// These two have no model, so only scripts with `mixed` timing have them.
        case refresh(Int, keepingChanges: Bool)
        case undo
        case save, rollback
        /// Lets the waiting merges run.
        case merge
    }

    enum Timing: CaseIterable {
        /// Each save is merged at once. Contexts load only what their edits need.
        case prompt
        /// Merges wait. Contexts have loaded everything, so they edit and save a known, older graph.
        case late
        /// Merges wait, and contexts load as they go. They hold objects of mixed ages, so no model can tell all that
        /// a save will write. Saves must still succeed, with the edits that `LastEdits` vouches for, and all contexts
        /// must come to agree with a consistent store.
        case mixed
    }

    enum Family: CaseIterable {
        case roots, siblings, cousins
    }

    static let initialNodes: Range<Int> = 0..<4

    let policy: NSMergePolicyType
    let timing: Timing
    let family: Family
    let contextCount: Int
    /// The links that the store starts with.
    var links: [(owner: Int, relationship: LinkGraph.Relationship, member: Int)] = []
    var steps: [(context: Int, action: Action)] = []

    /// Few nodes and relationships, so that the contexts often edit the same link.
    init(seed: UInt64, policy: NSMergePolicyType) {
        var random = SeededGenerator(seed: seed * 5 + UInt64(policy.rawValue))
        self.policy = policy
        timing = random.pick([.prompt, .late, .late, .mixed])
        family = timing == .late || random.chance(0.5) ? .roots : random.pick([.siblings, .cousins])
        contextCount = 2 + random.below(2)
        let relationships = (0...random.below(2)).map { _ in random.pick(LinkGraph.Relationship.all) }
        var nodes = Array(Self.initialNodes)
        func pair() -> (Int, LinkGraph.Relationship, Int) {
            (random.chance(0.7) ? random.below(2) : random.pick(nodes), random.pick(relationships), random.pick(nodes))
        }
        links = (0..<4).map { _ in pair() }
        for number in 10..<50 {
            let (owner, relationship, member) = pair()
            let action: Action =
                switch random.below(100) {
                case ..<28: .link(owner, relationship, member, byInverse: random.chance(0.5))
                case ..<46: .unlink(owner, relationship, member, byInverse: random.chance(0.5))
                case ..<53: .moveToFront(owner, relationship, member)
                case ..<59: .setRank(member, to: number)
                case ..<62: .insert(number)
                case ..<66: .delete(member)
                case ..<68 where timing == .mixed: .refresh(member, keepingChanges: random.chance(0.5))
                case ..<70 where timing == .mixed && random.chance(0.7): .undo
                case ..<71: .read(owner, relationship)
                case ..<73: .rollback
                case ..<82: .merge
                default: .save
                }
            if case .insert = action { nodes.append(number) }
            steps.append((random.below(contextCount), action))
        }
    }

    var description: String {
        let setting = "\(contextCount) \(family), \(timing) merges, policy \(policy.rawValue)"
        return ([setting] + links.map { "stored: \($0) \($1) \($2)" } + steps.map { "context \($0): \($1)" })
            .joined(separator: "\n")
    }

    /// The script without the steps and links that it does not need in order to fail.
    func shrunk(while fails: (MergeScript) -> Bool) -> MergeScript {
        var smallest = self
        func trim<Element>(_ list: WritableKeyPath<MergeScript, [Element]>) -> Bool {
            let count = smallest[keyPath: list].count
            for index in (0..<count).reversed() {
                var smaller = smallest
                smaller[keyPath: list].remove(at: index)
                if fails(smaller) { smallest = smaller }
            }
            return smallest[keyPath: list].count < count
        }
        while trim(\.steps) || trim(\.links) {}
        return smallest
    }
}
