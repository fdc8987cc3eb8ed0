import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// A whole copy of a store as of one moment, with its external files, in a `DraftFolder` of its destination.
final class StagedCopy {
    let files: StoreFiles
    let permissions: FilePermissions
    /// The cells that name a file in the copy's own folder. Where either store is encrypted there are none, since the
    /// values are in the rows.
    private(set) var references: [SQLiteConnection.ExternalReference] = []
    /// Whether a value whose file is missing becomes nil in the copy. Otherwise it is an error.
    var skipsMissingFiles: Bool = false
    /// What was skipped, each with a sentence that names the value.
    private(set) var skipped: [(reference: SQLiteConnection.ExternalReference, message: String)] = []
    private let origin: StoreFiles
    private let target: StoreFiles
    private let options: SQLiteOptions
    private let folder: DraftFolder

    /// - Parameter options: They have the copy's key.
    init(of origin: StoreFiles, for target: StoreFiles, options: SQLiteOptions) throws {
        (self.origin, self.target, self.options) = (origin, target, options)
        permissions = target.permissions(forCopyOf: origin.permissions, options: options) ?? FilePermissions()
        folder = try DraftFolder(for: target)
        files = StoreFiles(folder.url.appendingPathComponent("Copy.sqlite"))
        _ = try permissions.createFile(at: files.path)
    }

    /// Makes the copy, and returns a connection to it.
    ///
    /// - Parameters:
    ///   - isLocked: Whether the caller holds the source's write lock.
    ///   - schema: The source's, if it is not to be taken from its model cache. It is needed only for a missing file.
    /// - Throws: An error if an external file is missing, or if the source could not be locked and has changed.
    func fill(
        key: EncryptionKey?, isLocked: Bool = false, schema: Schema? = nil, progress: ((Double) throws -> Void)? = nil
    ) throws -> SQLiteConnection {
        let copy = try SQLiteConnection(files.url, reportingAs: target.url, access: .create, options: options)
        var options = options.with(key)
        // The pragmas are meant for the destination. Some, such as the page size, may not work with the source's key.
        if key != copy.key { options.pragmas = [:] }
        let pool = ReaderPool(origin, options: options, pragmas: try Pragmas(options, store: origin.url))
        defer { pool.close() }
        let (reader, external) = (try pool.borrow(), origin.external)
        try reader.execute("BEGIN")
        try reader.touch()
        // A file is written before the save that names it, so the folder is there by now if the copy needs it.
        var locker: SQLiteConnection?
        if external.exists, !isLocked, origin.allows(W_OK), origin.isInWritableFolder {
            // A later save could delete files that the copy names, so writers wait until they are linked or read.
            try reader.execute("COMMIT")
            locker = try SQLiteConnection.locking(origin, options: options)
            try reader.execute("BEGIN")
        }
        let named = try reader.externalReferences()
        if key == nil, copy.key == nil {
            // A backup that was made without its folder can still be restored over a store that has the files.
            let (own, former) = (files.external, target.external)
            try require(named, of: reader, schema: schema) {
                try own.adopt($0, from: external) || own.adopt($0, from: former)
            }
            references = named.filter { own.contains($0.name) }
        } else {
            try require(named, of: reader, schema: schema, isPresent: external.contains)
        }
        let copiesRows = key != copy.key || key != nil && !named.isEmpty
        if copiesRows { try copy.rebuild(from: reader, folder: external, progress: progress) }
        try locker.take()?.execute("ROLLBACK")
        if !copiesRows { try copy.load(from: reader, progress: progress) }
        try reader.execute("COMMIT")
        try copy.execute("PRAGMA journal_mode = DELETE")
        try copy.rewrite(skipped.map(\.reference)) { _ in nil }
        return copy
    }

    private func require(
        _ references: [SQLiteConnection.ExternalReference], of reader: SQLiteConnection, schema: Schema?,
        isPresent: (String) throws -> Bool
    ) throws {
        let missing = try references.filter { try !isPresent($0.name) }
        guard !missing.isEmpty else { return }
        let layout = try? (schema ?? reader.cachedModel().map { try Schema($0) }).map {
            try StoreContents(of: reader, schema: $0, options: SQLiteOptions()).layout
        }
        for reference in missing {
            var place = "\(reference.column) of row \(reference.primaryKey) in \(reference.table)"
            if let layout {
                guard let attribute = reference.attribute(in: layout) else { continue }
                place = "\(attribute.name) of \(layout.schema.owner(of: attribute).name)/p\(reference.primaryKey)"
            }
            let message = "The external file \(reference.name) is missing. It holds the \(place)."
            guard skipsMissingFiles else { throw ErrorCode.fileReadNoSuchFile.error(file: origin.url, message) }
            skipped.append((reference, message))
        }
    }
}
