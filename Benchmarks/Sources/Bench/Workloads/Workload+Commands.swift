import CoreData

/// The `coredata` command against `sqlite3`, on the same table. Each run is timed whole.
extension Workload {
    static var importCSV: Workload {
        Workload(name: "import", limit: 2, isOnWall: true) { scale in
            let full = try Store(records: scale.of(rows))
            let names = ["code", "first", "second", "third", "width", "height", "name", "city", "street", "note"]
            let (file, list) = (full.folder.appendingPathComponent("Records.csv").path, names.joined(separator: ","))
            try Program.shell("coredata query \(full.url.path) Record --format csv --columns \(list) > \(file)")
            func side(_ command: @escaping (String) -> String) -> Side {
                { stopwatch in
                    let store = try withExtendedLifetime(full) { try Store() }
                    try stopwatch.time { try Program.shell(command(store.url.path)) }
                    return store.checksum
                }
            }
            // Its import fills every column of the table, so its file has Core Data's own three too.
            let whole = full.folder.appendingPathComponent("Table.csv").path
            try Program.shell("sqlite3 -csv \(full.url.path) 'SELECT * FROM ZRECORD' > \(whole)")
            return Sides(
                side { "sqlite3 \($0) '.import --csv \(whole) ZRECORD'" },
                side { "coredata import \($0) \(file) --entity Record" })
        }
    }

    static var export: Workload {
        Workload(name: "export", limit: 1.5, isOnWall: true) { scale in
            let store = try Store(records: scale.of(rows))
            func side(_ command: String) -> Side {
                { stopwatch in
                    let file = store.folder.appendingPathComponent("Records.json")
                    try stopwatch.time { try Program.shell("\(command) > \(file.path)") }
                    return Int64(try Data(contentsOf: file).count { $0 == UInt8(ascii: "\n") })
                }
            }
            return Sides(
                side("sqlite3 -json \(store.url.path) 'SELECT * FROM ZRECORD'"),
                side("coredata export \(store.url.path)"))
        }
    }

    /// The search for a store's model among 100 versions of 20 entities, against the same search at first.
    static var mergedModel: Workload {
        Workload(name: "merged-model", allowance: 0.02) { _ in
            func side(isRepeated: Bool) -> Side {
                { stopwatch in
                    let store = try Store()
                    let bundle = try versions(in: store.folder)
                    let middle = store.folder.appendingPathComponent("M.xcdatamodeld/M 50.xcdatamodel")
                    let metadata = [
                        NSStoreModelVersionHashesKey: try NSManagedObjectModel(validatingContentsOf: middle)
                            .entityVersionHashesByName
                    ]
                    func search() -> Int64 {
                        Int64(
                            NSManagedObjectModel.mergedModel(from: [bundle], forStoreMetadata: metadata)?.entities.count
                                ?? 0)
                    }
                    if isRepeated { _ = search() }
                    return withExtendedLifetime(store) { stopwatch.time(search) }
                }
            }
            return Sides(side(isRepeated: false), side(isRepeated: true))
        }
    }

    private static func versions(in folder: URL) throws -> Bundle {
        for version in 1...100 {
            let attributes = (version..<version + 10).map { #"<attribute name="a\#($0)" attributeType="String"/>"# }
                .joined()
            let entities = (1...20).map { #"<entity name="E\#($0)">\#(attributes)</entity>"# }.joined()
            let place = folder.appendingPathComponent("M.xcdatamodeld/M \(version).xcdatamodel")
            try FileManager.default.createDirectory(at: place, withIntermediateDirectories: true)
            try Data("<model>\(entities)</model>".utf8).write(to: place.appendingPathComponent("contents"))
        }
        guard let bundle = Bundle(url: folder) else { throw CocoaError(.fileReadUnknown) }
        return bundle
    }
}
