/// An entity or a property, which a later version of a model can know by its renaming identifier.
protocol Renameable {
    var ownName: String { get }
    var renamingIdentifier: String? { get }
}

extension Entity: Renameable {
    var ownName: String { name }
    var renamingIdentifier: String? { definition.renamingIdentifier.flatMap { $0.isEmpty ? nil : $0 } }
}

extension Property: Renameable {
    var ownName: String { definition.name }
    var renamingIdentifier: String? { definition.renamingIdentifier.flatMap { $0.isEmpty ? nil : $0 } }
}

extension Array where Element: Renameable {
    /// For each element, the element of the older version that it corresponds to. No older element is matched twice.
    func origins(among older: [Element]) -> [Element?] {
        let keptNames = Set(filter { $0.renamingIdentifier == nil }.map(\.ownName)).intersection(older.map(\.ownName))
        let rules: [(_ new: Element, _ old: Element) -> Bool] = [
            // Renamed before the older version, or not at all.
            { $0.ownName == $1.ownName && $0.renamingIdentifier == $1.renamingIdentifier ?? $1.ownName },
            // Both names are in both versions, so the identifier was copied by mistake.
            { $0.ownName == $1.ownName && $0.renamingIdentifier.map(keptNames.contains) == true },
            { $0.renamingIdentifier != nil && $0.renamingIdentifier == $1.renamingIdentifier },
            { $0.renamingIdentifier == $1.ownName },
            { $0.ownName == $1.ownName },
            // Given its first name back.
            { $0.ownName == $1.renamingIdentifier },
        ]
        var free = older
        var origins = [Element?](repeating: nil, count: count)
        for continues in rules {
            for index in indices where origins[index] == nil {
                origins[index] = free.firstIndex { continues(self[index], $0) }.map { free.remove(at: $0) }
            }
        }
        return origins
    }
}
