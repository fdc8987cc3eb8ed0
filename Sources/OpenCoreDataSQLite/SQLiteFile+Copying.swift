import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

extension SQLiteFile {
    /// Copies a store, as of one moment, to one new file that holds its log and its external values too. The source
    /// may be in use. Nothing is overwritten, and the file appears only when it is whole.
    ///
    /// - Parameters:
    ///   - keys: The source's, and the one that the copy is to have.
    ///   - schema: Is asked for only if the store has a folder of external values.
    package static func copy(
        _ source: URL, toNewFile destination: URL, keys: (source: EncryptionKey?, copy: EncryptionKey?),
        schema: () throws -> Schema, progress: @escaping (Double) throws -> Void
    ) throws {
        let (origin, target, options) = (StoreFiles(source), StoreFiles(destination), SQLiteOptions(key: keys.copy))
        try requireVacancy(at: destination)
        let folder = target.makeScratch().url
        guard mkdir(folder.path, 0o700) == 0 else { throw StoreFiles.systemError(target.path, "created") }
        defer { try? FileManager.default.removeItem(at: folder) }
        let staged = StoreFiles(folder.appendingPathComponent("Copy.sqlite"))
        do {
            let copy = try SQLiteConnection(staged.url, reportingAs: destination, access: .create, options: options)
            try snapshot(origin, into: copy, options: options.with(keys.source), progress: progress) {
                _ = try staged.external.adopt($0, from: origin.external)
            }
            try copy.execute("PRAGMA journal_mode = DELETE")
            if origin.external.exists {
                let layout = try StoreContents(of: copy, schema: schema(), options: options).layout
                try copy.moveIntoRows(staged.external, layout: layout, source: source) { try progress(1) }
            }
        }
        // The copy of a private store is private. A file system without modes is no reason to fail.
        var status = stat()
        if stat(origin.path, &status) == 0 { chmod(staged.path, status.st_mode & 0o666 | 0o600) }
        try StoreFiles.synchronize(staged.url)
        try target.install(staged)
    }

    /// - Throws: An error unless a new store can be made here.
    package static func requireVacancy(at url: URL) throws {
        let files = StoreFiles(url)
        guard try !files.checkLocation() else {
            throw ErrorCode.fileWriteFileExists.error(file: url, "The file exists already.")
        }
        try files.requireFolder()
    }
}

extension SQLiteConnection {
    /// Puts each external value in the cell that names its file.
    fileprivate func moveIntoRows(_ folder: ExternalFolder, layout: Layout, source: URL, check: () throws -> Void)
        throws
    {
        try transaction(forWriting: true) {
            for property in layout.schema.properties where property.isExternal && property.hasCell {
                let (table, column) = (layout.table(of: property.owner), SQL(name: layout.cell(of: property).column))
                let cells = try values(
                    "SELECT Z_PK, \(column) FROM \(table) WHERE SUBSTR(\(column), 1, 1) = x'02'",
                    as: [.integer, .external])
                for cell in cells {
                    guard case (.integer(let key), .external(let name)) = (cell[0], cell[1]) else { continue }
                    try check()
                    let data: Data
                    do {
                        data = try folder.read(name)
                    } catch let error as NSError where error.code == ErrorCode.fileReadNoSuchFile.rawValue {
                        throw ErrorCode.fileReadNoSuchFile.error(
                            file: source,
                            "The external file \(name) is missing. It holds the \(property.name) of "
                                + "\(layout.schema.owner(of: property).name)/p\(key).")
                    }
                    let content = Value.bytes(ExternalCell.inline(data))
                    try execute("UPDATE \(table) SET \(column) = \(bind: content) WHERE Z_PK = \(bind: cell[0])")
                }
            }
        }
    }
}
