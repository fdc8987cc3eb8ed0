import CoreData
import SwiftData

/// Work whose memory is measured, each in a process of its own. It prints its own finding.
enum Probe: String, CaseIterable {
    case objectSize = "object-size"
    case modelSize = "model-size"
    case longImport = "long-import"
    case lightweight = "lightweight-migration"
    case mapping = "mapping-migration"
    case serverSearch = "postgres-memory"

    /// The numbers of records that the store starts with, for one run each.
    var storeSizes: [Int] {
        switch self {
        case .objectSize, .modelSize: [Workload.rows]
        case .longImport: [0]
        case .lightweight: [1_000_000]
        case .mapping: [100_000, 1_000_000]
        case .serverSearch: [50_000, 500_000]
        }
    }

    /// Makes the store, and runs the probe on it in another process.
    func finding(records: Int) throws -> String {
        func run(_ url: URL) throws -> String {
            try Program.run("Bench", "--probe", rawValue, url.absoluteString).output
        }
        if self == .serverSearch { return try withExtendedLifetime(ServerStore(records: records)) { try run($0.url) } }
        return try withExtendedLifetime(self == .modelSize ? Modelled.store(records: records) : Store(records: records))
        { try run($0.url) }
    }

    func run(on url: URL) throws -> String {
        switch self {
        case .objectSize:
            try Store.withContext(at: url) { context in try Self.size { try context.fetch(Record.request()) } }
        case .modelSize:
            try Self.size { [context = try Modelled.context(at: url)] in
                try context.fetch(FetchDescriptor<Modelled.Record>())
            }
        case .longImport: try Store.withContext(at: url, Self.longImport)
        case .lightweight, .mapping: try migrate(url)
        case .serverSearch:
            try Store.withContext(at: url) { context in
                for search in Search.allCases { _ = try search.run(in: context) }
                return
                    "\(try Self.megabytes(atPeak: true)) at the peak for \(try context.count(for: Record.request())) rows"
            }
        }
    }

    private static func size(of fetch: () throws -> [some RecordValues]) throws -> String {
        let before = try Program.residentBytes()
        let records = try fetch()
        let sum = records.reduce(0) { $0 &+ $1.checksum }
        let size = (try Program.residentBytes() - before) / records.count
        // Six numbers and four strings.
        return withExtendedLifetime((records, sum)) { "\(size - (6 * 8 + 4 * 20)) bytes per object beyond its values" }
    }

    private static func longImport(in context: NSManagedObjectContext) throws -> String {
        var sizes: [String] = []
        for batch in 1...2000 {
            for number in 0..<1000 { Record(context: context).fill(batch * 1000 + number) }
            try context.save()
            context.reset()
            if [200, 1000, 2000].contains(batch) { sizes.append("\(try megabytes()) after \(batch * 1000)") }
        }
        return sizes.joined(separator: ", ")
    }

    /// Renames one attribute and drops another, so that the table is written anew.
    private func migrate(_ url: URL) throws -> String {
        guard let next = Store.model.copy() as? NSManagedObjectModel, let record = next.entitiesByName["Record"],
            let city = record.attributesByName["city"]
        else { fatalError("The model has no Record.city.") }
        (city.name, city.renamingIdentifier) = ("town", "city")
        record.properties.removeAll { $0.name == "third" }
        var versions = try ModelVersions([Store.model, next])
        if self == .mapping {
            let mapping = try NSMappingModel.inferredMappingModel(forSourceModel: Store.model, destinationModel: next)
            let name = mapping.entityMappings.first { $0.sourceEntityName == "Record" }?.attributeMappings?.first {
                $0.name == "name"
            }
            name?.valueExpression = NSExpression(format: "uppercase:($source.name)")
            try versions.add(mapping, named: "Upper")
        }
        let stopwatch = Stopwatch()
        try stopwatch.time { try versions.migrateStore(at: url, options: Store.options) }
        let peak = try Self.megabytes(atPeak: true)
        let count = Statement("SELECT count(ZTOWN) FROM ZRECORD", in: Database(url))
        count.step()
        return "\(count.integer(0)) rows in \(String(format: "%.1f", stopwatch.best)) s, \(peak) at the peak"
    }

    private static func megabytes(atPeak: Bool = false) throws -> String {
        "\(try Program.residentBytes(atPeak: atPeak) / 1_000_000) MB"
    }
}
