import OpenCoreDataCommandLine
import OpenCoreDataSchema
import OpenCoreDataStorage

/// The ways to print objects. None of them holds more than a batch of values.
enum ObjectFormat: String, CaseIterable {
    case table, jsonl, csv

    func write(_ objects: ObjectReader, to output: Output) throws {
        switch self {
        case .table: try writeTable(objects, to: output)
        case .jsonl: try writeLines(objects, to: output)
        case .csv: try writeRecords(objects, to: output)
        }
    }

    /// Reads everything twice, first for the widths.
    private func writeTable(_ objects: ObjectReader, to output: Output) throws {
        let columns = Columns(objects.properties)
        var table = Table(
            [Table.Column(title: ObjectReader.identifierKey)] + columns.properties.map(Table.Column.init(for:)))
        func row(_ object: ObjectReader.Object) -> [String] { columns.fields(of: object).map { $0?.summary ?? "" } }
        try objects.forEachObject { table.measure(row($0)) }
        try output.write(table.header)
        try objects.forEachObject { try output.write(table.line(row($0))) }
    }

    private func writeLines(_ objects: ObjectReader, to output: Output) throws {
        try objects.forEachObject { object in
            let identifier = (ObjectReader.identifierKey, JSON.string(object.identifier))
            try output.write(line: JSON.object([identifier] + object.fields.map { ($0.name, $0.value.json) }).compact)
        }
    }

    private func writeRecords(_ objects: ObjectReader, to output: Output) throws {
        let columns = Columns(objects.properties)
        let table = try CSV(header: [ObjectReader.identifierKey] + columns.properties.map { $0[0].name }, to: output)
        try objects.forEachObject { try table.write(columns.fields(of: $0).map { $0 ?? .null }) }
    }
}

extension Table.Column {
    /// The column for properties of one name. It is wide enough for a UUID.
    init(for properties: [Property]) {
        let isNumeric = properties.allSatisfy { $0.type.isNumeric && $0.type != .boolean }
        self.init(title: properties[0].name, isNumeric: isNumeric, widthLimit: 40)
    }
}

/// A column for each property name. Sub-entities that use the same name share it.
private struct Columns {
    /// The properties behind each column after the ID's.
    private(set) var properties: [[Property]] = []
    private var positions: [String: Int] = [:]

    init(_ all: [Property]) {
        for property in all {
            if let position = positions[property.name] {
                properties[position].append(property)
            } else {
                positions[property.name] = properties.count
                properties.append([property])
            }
        }
    }

    /// The ID, then a field for each column: nil where the object's entity has no such property.
    func fields(of object: ObjectReader.Object) -> [Field?] {
        var fields = [Field?](repeating: nil, count: properties.count)
        for (name, value) in object.fields {
            if let position = positions[name] { fields[position] = value }
        }
        return [.text(object.identifier)] + fields
    }
}
