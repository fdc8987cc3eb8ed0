/// One context's last edit of each many-to-many link, where no other context has come between.
///
/// Its next save must leave the link as that edit did, however old the objects were that it was made on.
struct LastEdits {
    private struct Link: Hashable {
        let owner: Int
        let key: String
        let member: Int

        init(_ owner: Int, _ relationship: LinkGraph.Relationship, _ member: Int) {
            let isSwapped = relationship.name == relationship.inverse && member < owner
            (self.owner, key, self.member) =
                isSwapped ? (member, relationship.name, owner) : (owner, relationship.name, member)
        }

        func exists(in graph: LinkGraph) -> Bool { graph[owner, key].contains(member) }
    }

    private var wanted: [Link: Bool] = [:]
    /// The links that other contexts have changed since this one's last merge.
    private var contested: Set<Link> = []

    mutating func set(_ owner: Int, _ relationship: LinkGraph.Relationship, _ member: Int, isLinked: Bool) {
        let link = Link(owner, relationship, member)
        wanted[link] = relationship.isOneToMany || contested.contains(link) ? nil : isLinked
    }

    mutating func noteSave(from before: LinkGraph, to after: LinkGraph) {
        for relationship in LinkGraph.Relationship.all {
            for owner in before.nodes.union(after.nodes) {
                for member in Set(before[owner, relationship.name]).symmetricDifference(after[owner, relationship.name])
                {
                    contested.insert(Link(owner, relationship, member))
                    wanted[Link(owner, relationship, member)] = nil
                }
            }
        }
    }

    mutating func noteMerge() { contested = [] }

    mutating func forget() { wanted = [:] }

    func lost(in store: LinkGraph) -> [String] {
        wanted.filter { store.nodes.isSuperset(of: [$0.owner, $0.member]) && $0.exists(in: store) != $1 }
            .map { "\($1 ? "link" : "unlink") \($0.owner).\($0.key) \($0.member)" }
    }
}
