/// Which relationships are two sides of one.
extension _Field {
    var destination: _ModelLayout? { relationship?._destination._modelLayout }

    var isToMany: Bool { relationship?._isToMany == true }

    /// The one that this side names with `inverse:`, or that names this side.
    var declaredInverse: _Field? {
        namedInverse ?? destination?.fields.first { $0.namedInverse === self }
    }

    /// Apple's rule is not documented. This one fits the stores that we have seen: each side is the other's only
    /// candidate, and no side has to have a model, unless it is the array of a one-to-many.
    var inferredInverse: _Field? {
        guard let other = soleCandidate, other.soleCandidate === self else { return nil }
        let fits = [(self, other), (other, self)].allSatisfy { $0.isOptional || ($0.isToMany && !$1.isToMany) }
        return fits ? other : nil
    }

    var namedInverse: _Field? {
        settings.inverse.flatMap { destination?.field(for: $0) }.flatMap { $0.relationship == nil ? nil : $0 }
    }

    private var soleCandidate: _Field? {
        let owner = owner
        let candidates = (destination?.ownFields ?? []).filter {
            $0 !== self && $0.destination === owner && $0.declaredInverse == nil
        }
        return candidates.count == 1 ? candidates[0] : nil
    }
}
