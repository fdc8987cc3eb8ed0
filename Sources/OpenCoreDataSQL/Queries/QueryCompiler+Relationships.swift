import OpenCoreDataSchema
import OpenCoreDataStorage

extension QueryCompiler {
    /// The source at the end of a path. Its columns are null where the path leads to no stored object.
    mutating func source(at path: Path) -> Source {
        guard var current = scopes[path.scope] else { preconditionFailure("A path starts in an unknown scope.") }
        for relationship in path.hops {
            let hop = Hop(source: current.number, relationship: relationship)
            if let joined = joins[hop] {
                current = joined
                continue
            }
            let next = makeSource(relationship.destination, in: current.clause)
            let table = layout.table(of: relationship.destination)
            next.clause.sql +=
                " LEFT JOIN \(table) \(next.alias) ON \(next.primaryKey) = \(cell(relationship, of: current))"
            joins[hop] = next
            current = next
        }
        return current
    }

    func cell(_ property: Property, of source: Source) -> SQL {
        restricted(
            dialect.operand(source.column(layout.cell(of: property).column), of: property.type), toHolderOf: property,
            source)
    }

    /// The expression, or null on the rows whose entity does not have the property.
    private func restricted(_ expression: SQL, toHolderOf property: Property, _ source: Source) -> SQL {
        let holders = schema.owner(of: property).subtree
        if holders.contains(source.entity.index) { return expression }
        guard holders.overlaps(source.entity.subtree), let test = entityTest(source, isIn: holders) else {
            return "NULL"
        }
        return "CASE WHEN \(test) THEN \(expression) END"
    }

    /// Nil when every row of the table passes. A row of no known entity counts as the root.
    func entityTest(_ source: Source, isIn entities: some Collection<Int>) -> SQL? {
        let root = schema.root(of: source.entity)
        if root.subtree.count == 1, entities.contains(root.index) { return nil }
        let includesRoot = entities.contains(root.index)
        let numbers: [SQL] = root.subtree.filter { entities.contains($0) != includesRoot }
            .flatMap(layout.allNumbers).map { "\(literal: $0)" }
        if numbers.isEmpty { return includesRoot ? nil : .truth(false) }
        return includesRoot
            ? "COALESCE(\(source.entityNumber), 0) NOT IN (\(numbers))" : "\(source.entityNumber) IN (\(numbers))"
    }

    /// A subquery over the members. `columns` sees their scopes, and is given the source of the last step.
    mutating func subquery(
        _ members: Members, isApproximate: Bool = false, columns: (inout QueryCompiler, Source) throws -> SQL
    ) throws -> SQL {
        // What is assumed of a member's text could not be tested outside.
        let (outerScopes, outerTexts, clause) = (scopes, assumedASCII.take(), FromClause())
        defer { (scopes, assumedASCII) = (outerScopes, outerTexts) }
        var tests: [SQL] = []
        var last: Source?
        for step in members.steps {
            let owner = source(at: step.owner)
            let member = makeSource(step.relationship.destination, in: clause)
            let ownerKey = restricted(owner.primaryKey, toHolderOf: step.relationship, owner)
            let links = try [link(member, through: step.relationship, to: ownerKey)] + destinationTests(member)
            let table: SQL = "\(layout.table(of: member.entity.index)) \(member.alias)"
            clause.sql += last == nil ? table : " JOIN \(table) ON \(links.joined(by: " AND "))"
            if last == nil { tests = links }
            scopes[step.scope] = member
            last = member
        }
        guard let last else { preconditionFailure("Members need at least one step.") }
        if let filter = members.filter {
            tests.append(try isApproximate ? approximation(of: filter) : condition(filter, as: .filter))
        }
        let selected = try columns(&self, last)
        return "SELECT \(selected) FROM \(clause.sql)\(.whereClause(tests))"
    }

    /// Lets the rows that share an owner share the subquery's result, or `folder.items.@count` would take quadratic time.
    mutating func memoized(_ subquery: SQL, over members: Members, reading operand: Operand?) -> SQL {
        guard let owner = members.sharedOwner, members.dependsOnOwnerAlone(reading: operand) else { return subquery }
        memoCount += 1
        return dialect.memoized(subquery, number: memoCount, owner: source(at: owner).primaryKey)
    }

    /// A filter that finds the members by an index and then their owners, instead of testing every owner. Nil when
    /// no index would serve.
    mutating func ownerLookup(_ members: Members) throws -> SQL? {
        guard members.steps.count == 1, let step = members.steps.first, let filter = members.filter,
            isIndexedLookup(filter, in: Path(scope: step.scope))
        else { return nil }
        let owner = source(at: step.owner)
        let (outerScopes, member) = (scopes, makeSource(step.relationship.destination, in: FromClause()))
        defer { scopes = outerScopes }
        scopes[step.scope] = member
        let tests = try [condition(filter, as: .filter)] + destinationTests(member)
        let selects: [SQL] = try directions(of: step.relationship).map { direction in
            let (tables, links) = join(member, to: direction)
            return "SELECT \(links.column(direction.owner.column)) FROM \(tables)\(.whereClause(tests))"
        }
        let ownerKey = restricted(owner.primaryKey, toHolderOf: step.relationship, owner)
        return "\(ownerKey) IN (\(selects.joined(by: " UNION ALL ")))"
    }

    /// Selects the members of these owners, each followed by its owner's key, its order key and the key that its link
    /// names. The subject is the relationship's destination.
    ///
    /// Where the dialect can miss rows, a link whose owner or member is not found is selected too, with nil for that end.
    package mutating func members(of relationship: Property, owners: [Value], columns: SQL) throws -> SQL {
        let join: SQL = dialect.canMissRows ? "LEFT JOIN" : "JOIN"
        let selects: [SQL] = try directions(of: relationship).enumerated().map { index, direction in
            let links = direction.isJoinTable ? makeSource(subject.entity.index, in: subject.clause) : subject
            let ownerKey = links.column(direction.owner.column)
            let memberKey = direction.isJoinTable ? links.column(direction.member) : subject.primaryKey
            var tables: SQL = "\(layout.table(of: subject.entity.index)) \(subject.alias)"
            var tests: [SQL] = ["\(ownerKey) \(dialect.isIn(owners))"]
            if direction.isJoinTable {
                let isMember = (["\(subject.primaryKey) = \(memberKey)"] + destinationTests(subject)).joined(
                    by: " AND ")
                tables = "\(name: direction.table) \(links.alias) \(join) \(tables) ON \(isMember)"
            } else {
                tests += destinationTests(subject)
            }
            // The members of a deleted owner may still name it.
            let owner = makeSource(relationship.owner, in: subject.clause)
            if index > 0 {
                let mirror = makeSource(relationship.owner, in: subject.clause)
                tests.append(
                    """
                    NOT EXISTS (SELECT 1 FROM \(name: direction.table) \(mirror.alias) \
                    WHERE \(mirror.column(direction.member)) = \(ownerKey) \
                    AND \(mirror.column(direction.owner.column)) = \(memberKey))
                    """)
            }
            let place: SQL = direction.owner.orderColumn.map { "COALESCE(\(links.column($0)), 0)" } ?? "0"
            return """
                SELECT \(columns), \(owner.primaryKey), \(place) AS place, \(memberKey) FROM \(tables) \
                \(join) \(layout.table(of: relationship.owner)) \(owner.alias) \
                ON \(owner.primaryKey) = \(ownerKey)\(.whereClause(tests))
                """
        }
        return selects.joined(by: " UNION ALL ")
    }

    /// The ways to read a to-many from its table: both for a symmetric one, since a link may be stored only once.
    private func directions(of relationship: Property) throws -> [Layout.Membership] {
        let stored = try layout.requireMembership(of: relationship)
        guard stored.form == .symmetric else { return [stored] }
        var mirrored = stored
        (mirrored.owner, mirrored.member) = (Layout.Cell(column: stored.member), stored.owner.column)
        return [stored, mirrored]
    }

    /// The members' table with any join table, and the one of the two that names the owner.
    private mutating func join(_ member: Source, to direction: Layout.Membership) -> (tables: SQL, links: Source) {
        let table: SQL = "\(layout.table(of: member.entity.index)) \(member.alias)"
        guard direction.isJoinTable else { return (table, member) }
        let links = makeSource(member.entity.index, in: member.clause)
        let test: SQL = "\(links.column(direction.member)) = \(member.primaryKey)"
        return ("\(table) JOIN \(name: direction.table) \(links.alias) ON \(test)", links)
    }

    private mutating func link(_ member: Source, through relationship: Property, to ownerKey: SQL) throws -> SQL {
        let directions = try directions(of: relationship)
        guard directions[0].isJoinTable else { return "\(member.column(directions[0].owner.column)) = \(ownerKey)" }
        let selects: [SQL] = directions.map { direction in
            let links = makeSource(member.entity.index, in: member.clause)
            return """
                SELECT \(links.column(direction.member)) FROM \(name: direction.table) \(links.alias) \
                WHERE \(links.column(direction.owner.column)) = \(ownerKey)
                """
        }
        return "\(member.primaryKey) IN (\(selects.joined(by: " UNION ALL ")))"
    }

    private func destinationTests(_ member: Source) -> [SQL] {
        entityTest(member, isIn: member.entity.subtree).map { [dialect.unselective($0)] } ?? []
    }

    private func isIndexedLookup(_ filter: Condition, in member: Path) -> Bool {
        let operand: Operand
        switch filter {
        case .compare(let read, .equal, .constant, let options), .compare(.constant, .equal, let read, let options),
            .member(let read, _, let options):
            guard !options.folds else { return false }
            operand = read
        default: return false
        }
        switch operand {
        case .object(let path): return path.scope == member.scope && path.hops.count <= 1
        case .attribute(let path, let attribute):
            return path == member && attribute.type != .boolean && layout.indexed.contains(attribute)
        default: return false
        }
    }
}

extension Layout {
    func requireMembership(of relationship: Property) throws -> Membership {
        guard let membership = membership(of: relationship) else {
            throw Self.lacks("a place for links", for: schema.qualifiedName(of: relationship))
        }
        return membership
    }
}
