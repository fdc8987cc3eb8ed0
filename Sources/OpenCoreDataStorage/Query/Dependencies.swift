import OpenCoreDataSchema

/// What a query reads from other objects than the fetched one, so that a context can tell which of its unsaved changes
/// could alter the result.
package struct Dependencies {
    /// The properties read at the end of each chain of relationships. A chain with none is read for its members alone.
    package private(set) var reads: [[Property]: Set<Property>] = [:]
    /// The properties that it reads from the fetched object itself.
    package private(set) var ownReads: Set<Property> = []
    /// Whether any attribute that it reads, of any object, is derived.
    package private(set) var readsDerivedValues: Bool = false
    private var routes: [Int: [Property]] = [:]

    package init(_ query: Query) {
        if let condition = query.condition { add(condition) }
        for ordering in query.orderings { add(ordering.operand) }
    }

    /// True for the objects that reach one of the keys along the route.
    package static func condition(reaching keys: some Sequence<ObjectKey>, along route: [Property]) -> Condition {
        var steps: [Members.Step] = []
        var path = Path()
        for relationship in route {
            if relationship.kind == .toOne {
                path.hops.append(relationship)
            } else {
                steps.append(Members.Step(owner: path, relationship: relationship, scope: steps.count + 1))
                path = Path(scope: steps.count)
            }
        }
        let test = Condition.member(.object(path), Set(keys.map(Value.object)), [])
        return steps.isEmpty ? test : .exists(Members(steps: steps, filter: test))
    }

    private mutating func add(_ condition: Condition) {
        switch condition {
        case .constant: break
        case .and(let parts), .or(let parts): for part in parts { add(part) }
        case .not(let inner), .isTrue(let inner): add(inner)
        case .isNil(let operand), .member(let operand, _, _): add(operand)
        case .compare(let left, _, let right, _), .match(let left, _, let right, _):
            add(left)
            add(right)
        case .exists(let members): add(members)
        case .isEntity(let path, _): reach(follow(path.hops, from: path.scope))
        }
    }

    private mutating func add(_ operand: Operand) {
        switch operand {
        case .constant: break
        case .attribute(let path, let attribute): follow(path.hops + [attribute], from: path.scope)
        case .object(let path): follow(path.hops, from: path.scope)
        case .aggregate(_, let members, let operand):
            add(members)
            if let operand { add(operand) }
        case .total(_, let operand): add(operand)
        case .function(_, let arguments): for argument in arguments { add(argument) }
        case .conditional(let condition, let first, let second):
            add(condition)
            add(first)
            add(second)
        }
    }

    private mutating func add(_ members: Members) {
        for step in members.steps {
            let route = follow(step.owner.hops + [step.relationship], from: step.owner.scope)
            routes[step.scope] = route
            reach(route)
        }
        if let filter = members.filter { add(filter) }
    }

    @discardableResult
    private mutating func follow(_ properties: [Property], from scope: Int) -> [Property] {
        var route = routes[scope] ?? []
        for property in properties {
            if property.isDerived { readsDerivedValues = true }
            if route.isEmpty { ownReads.insert(property) } else { reads[route, default: []].insert(property) }
            route.append(property)
        }
        return route
    }

    private mutating func reach(_ route: [Property]) {
        if !route.isEmpty, reads[route] == nil { reads[route] = [] }
    }
}
