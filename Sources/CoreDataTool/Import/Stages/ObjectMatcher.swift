import OpenCoreDataSchema
import OpenCoreDataStorage

/// Finds the stored object that a record updates, by the attributes that `--key` names or by its ID.
struct ObjectMatcher {
    private let names: [String]
    private let survey: Survey
    private let reader: any StoreReader
    /// By entity. They hold what was stored before the import.
    private var indexes: [Int: AttributeIndex] = [:]
    /// Where each key first stood, by entity.
    private var seen: [Int: [[Value]: Int]] = [:]
    private var matched: [ObjectKey: Int] = [:]

    init(names: [String], survey: Survey, reader: any StoreReader) {
        (self.names, self.survey, self.reader) = (names, survey, reader)
    }

    private var isByIdentifier: Bool { names == [ObjectReader.identifierKey] }

    /// - Parameter isFresh: Whether the item's hierarchy had no objects before.
    mutating func match(_ item: ImportItem, isFresh: Bool, in file: ImportFile) throws -> ObjectKey? {
        guard !names.isEmpty else { return nil }
        if isByIdentifier { return isFresh ? nil : try matchIdentifier(of: item) }
        let entries = try keyEntries(of: item)
        let values = try entries.map { entry in
            let value = try entry.cell.locating { try survey.parser.value(entry.cell.value, for: entry.path.property) }
            guard !value.isNull else { throw InputProblem("The key is empty.", in: entry.cell) }
            return value
        }
        func refuseRepeat(of offset: Int?) throws {
            guard let offset else { return }
            throw InputProblem("Line \(file.line(at: offset)) has this key too.", in: entries[0].cell)
        }
        let entity = item.entity
        try refuseRepeat(
            of: seen[entity.index, default: [:]].updateValue(item.offset, forKey: AttributeIndex.comparable(values)))
        if indexes[entity.index] == nil {
            indexes[entity.index] = try AttributeIndex(
                entity: entity, attributes: entries.map(\.path.property), reader: reader)
        }
        guard let key = try entries[0].cell.locating({ try indexes[entity.index]?.key(for: values) }) else {
            return nil
        }
        // Records of an entity and of its sub-entity can reach one object.
        try refuseRepeat(of: matched.updateValue(item.offset, forKey: key))
        return key
    }

    private func matchIdentifier(of item: ImportItem) throws -> ObjectKey? {
        guard let (text, cell) = item.identifier, let key = survey.key(spelt: text, for: item.entity) else {
            return nil
        }
        guard let row = try reader.rows(for: [key]).first, item.entity.subtree.contains(row.key.entity) else {
            throw InputProblem("The store has no \(text.quoted). To add an object, leave its ID empty.", in: cell)
        }
        return row.key
    }

    private func keyEntries(of item: ImportItem) throws -> [ImportItem.Entry] {
        let attributes = names.compactMap(item.entity.property(alike:)).filter(\.canIdentify)
        guard !attributes.isEmpty else {
            throw item.problem("No --key names an attribute of \(item.entity.name). Add one that does.")
        }
        return try attributes.map { attribute in
            guard let entry = item.attributes.first(where: { $0.path.property == attribute }) else {
                throw item.problem("The key \(attribute.name) is missing.")
            }
            return entry
        }
    }
}
