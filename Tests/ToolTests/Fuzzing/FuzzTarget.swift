import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage

@testable import CoreDataTool
@testable import OpenCoreDataSchema

/// A parser, with the first things that are done to its result. Whatever the bytes, it must return or throw.
///
/// `Scripts/fuzz.sh` builds this folder, without its tests, for libFuzzer.
enum FuzzTarget: String, CaseIterable {
    case predicate, archive, model, mapping, csv

    private static let schema: Result<Schema, any Error> = Result {
        try Schema(ModelDefinition(fileContents: modelXML()))
    }

    func run(_ data: Data) throws {
        switch self {
        case .predicate: try Self.usePredicate(String(decoding: data, as: UTF8.self))
        case .archive: try Self.useArchive(data)
        case .model: try Self.useModel(data)
        case .mapping: try Self.useMapping(data)
        case .csv: try Self.useRecords(data)
        }
    }

    private static func usePredicate(_ format: String) throws {
        let predicate = try PredicateTree(
            parsing: format, arguments: ["name", 2, [1, "a"] as [Any], nil, Date.distantPast])
        _ = try? PredicateTree(parsing: predicate.format)
        _ = try? ArchiveNode(predicate).archived()
        // A regular expression can take any time.
        guard !format.uppercased().contains("MATCHES") else { return }
        let object: [String: Any] = ["name": "Ann", "large": 7, "works": [["name": "Tide", "size": 2.5]]]
        _ = try? predicate.evaluate(with: object, variables: ["NAME": .string("a")])
        let schema = try schema.get()
        for entity in schema.entities where ["Person", "Sample"].contains(entity.name) {
            _ = try? QueryBinder(schema: schema, entity: entity).condition(predicate)
        }
    }

    /// As a store's metadata, and as a transformable value.
    private static func useArchive(_ data: Data) throws {
        _ = DataDecoder.contents(of: data)?.compact
        _ = try? StoreMetadata(stored: [.null, .bytes(data)], type: "SQLite").update(type: "SQLite")
        let coder = TransformableCoder(transformerName: nil)
        if let value = try coder.value(from: data) { _ = try coder.data(from: value) }
    }

    /// As a file, or else as a store's cache.
    private static func useModel(_ data: Data) throws {
        let model = try (try? ModelDefinition(fileContents: data)) ?? ModelDefinition(modelCache: data)
        _ = model.entityHashes
        let schema = try Schema(model)
        _ = try model.archived()
        _ = try Layout(predicting: schema).triggers(for: Derivations(schema))
    }

    /// As a file, or else as the copy of a model in one, which Base64 would hide from a fuzzer.
    private static func useMapping(_ data: Data) throws {
        if let (mapping, _) = try? MappingFile.contents(data) {
            _ = try mapping.archive()
        } else {
            _ = try EditorModelReader.read(.root(of: data)).entityHashes
        }
    }

    /// Each cell is read as each type of attribute.
    private static func useRecords(_ data: Data) throws {
        let text = try SourceText(data, name: "input", encoding: nil)
        let schema = try schema.get()
        let entity = try schema.requireEntity(named: "Sample")
        let attributes = entity.topLevelProperties.filter(\.isStored)
        let isJSON = text.data.first.map("{[".utf8.contains) ?? true
        let table = isJSON ? nil : CSVRecords(text.data) { entity.property(named: $0) != nil }
        let source: any RecordSource = table ?? JSONRecords(data: text.data)
        let styles = [nil] + DateNotation.Style.allCases
        var parser = ValueParser(
            store: try MemoryStore(schema: schema),
            dates: DateNotation(
                style: styles[data.count % styles.count], timeZone: TimeZone(identifier: "Europe/Paris")),
            numbers: NumberNotation())
        var row = Row(key: ObjectKey(entity: entity.index, number: 1), cellCount: entity.cells.count)
        do {
            try source.forEachRecord { record in
                for cell in record.cells {
                    for attribute in attributes {
                        parser.learn(from: cell.value, for: attribute)
                        try? parser.assign(cell.value, to: attribute, in: &row)
                    }
                }
            }
        } catch let problem as InputProblem {
            throw text.failure(text.describe(problem))
        }
    }
}
