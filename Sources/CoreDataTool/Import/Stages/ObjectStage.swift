import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Adds or updates the object of each record, with its attributes. Links wait until all objects are there.
struct ObjectStage {
    private let run: ImportRun
    private var matcher: ObjectMatcher
    /// The roots that had no objects, and those of them whose objects can have the keys that the file gives.
    private var freshRoots: Set<Int> = []
    private var keptRoots: Set<Int> = []
    /// By entity.
    private var defaults: [Int: Row] = [:]

    private var schema: Schema { run.schema }

    init(_ run: ImportRun) throws {
        self.run = run
        matcher = ObjectMatcher(names: run.options.keys, survey: run.survey, reader: run.reader)
        for (root, largest) in run.survey.largestNumbers {
            let entity = schema.entities[root]
            guard try run.reader.count(of: [entity]) == 0 else { continue }
            freshRoots.insert(root)
            // The key of a deleted object is never issued again.
            if try run.transaction.reserveKeys(count: Int(largest), for: entity).lowerBound == 1 {
                keptRoots.insert(root)
            }
        }
    }

    mutating func write(_ page: [ImportItem]) throws {
        var matches: [(item: ImportItem, key: ObjectKey?)] = []
        for item in page {
            try run.file.noting {
                let isFresh = freshRoots.contains(item.entity.root)
                matches.append((item, try matcher.match(item, isFresh: isFresh, in: run.file)))
            }
        }
        let stored = try run.reader.rowsByIdentity(for: matches.compactMap(\.key))
        var (changes, keys) = (ChangeSet(), [ObjectKey]())
        let rules = ModelRules(store: run.survey.parser.store)
        for (item, key) in matches {
            let old = key.flatMap { stored[schema.identity(of: $0)] }
            var row = old ?? newRow(for: item)
            let isRestored = old == nil && !row.key.isTemporary && item.isWhole
            if item.entity.definition.isAbstract, old == nil, !isRestored, run.options.validates {
                let name = item.entity.name
                try run.file.note(item.problem("\(name) is abstract. Name a sub-entity with --entity or $entity."))
            }
            try assignAttributes(of: item, to: &row, isNew: old == nil, isRestored: isRestored)
            if !run.needsChecking, run.options.validates {
                run.needsChecking = !rules.breaches(in: row, of: schema.entities[row.key.entity]).isEmpty
            }
            run.isRestored.append(isRestored)
            keys.append(row.key)
            run.isNew.append(old == nil)
            if let old {
                let slots = row.changedSlots(since: old)
                if !slots.isEmpty { changes.updates.append(ChangeSet.Update(row: row, slots: slots)) }
            } else {
                changes.inserts.append(row)
            }
        }
        guard !run.file.hasProblems else { return }
        let assignment = try run.apply(changes, of: page, in: .objects)
        run.keys += keys.map { assignment[$0] }
    }

    private mutating func newRow(for item: ImportItem) -> Row {
        let entity = item.entity
        var row = defaultRow(of: entity)
        let spelt = item.identifier.flatMap { run.survey.key(spelt: $0.text, for: entity) }
        let kept = keptRoots.contains(entity.root) ? spelt?.number : nil
        if spelt != nil, kept == nil { run.hasRenumbered = true }
        row.key = ObjectKey(entity: entity.index, number: kept ?? -1 - Int64(item.ordinal))
        return row
    }

    private mutating func defaultRow(of entity: Entity) -> Row {
        if let row = defaults[entity.index] { return row }
        let room = 24 * entity.cells.count { $0.type.isText }
        var row = Row(
            key: ObjectKey(entity: entity.index, number: -1), cellCount: entity.cells.count, byteCapacity: room)
        for attribute in entity.cells where attribute.kind == .attribute {
            row[attribute.slot] = schema.storedDefault(of: attribute)
        }
        defaults[entity.index] = row
        return row
    }

    private func assignAttributes(of item: ImportItem, to row: inout Row, isNew: Bool, isRestored: Bool) throws {
        var parser = run.survey.parser
        parser.isRestoring = isRestored
        for entry in item.attributes where !entry.path.property.isDerived {
            let (attribute, cell) = (entry.path.property, entry.cell)
            if cell.value.marksUnreadable { run.skippedCount += 1 }
            // A table cannot leave a cell out, so an empty one keeps the default where nil is not allowed.
            if isNew, !isRestored, cell.column != nil, cell.value.isNull, !attribute.definition.isOptional,
                attribute.container == nil, run.options.validates
            {
                continue
            }
            try run.file.noting {
                try cell.locating { try parser.assign(cell.value, to: attribute, in: &row) }
            }
        }
    }
}
