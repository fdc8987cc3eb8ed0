import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Takes a store through any number of steps in one transaction of its own, so it ends wholly migrated or as it was.
///
/// Inferred steps run in that transaction. A step that needs other connections works on a store in the
/// `MigrationFolder`, whose tables are then copied in. No file is ever swapped, so the log cannot go astray.
package struct SQLiteMigration {
    /// Is given the part of the work that is done, and stops it by throwing.
    package typealias Progress = (Double) throws -> Void

    /// A step that opens stores is given the key that they all have.
    package enum Step {
        case infer(SchemaDifference)
        /// Reads the store at the first URL, and makes one of this schema at the second.
        case rewrite(Schema, (URL, URL, EncryptionKey?, @escaping Progress) throws -> Void)
        /// Changes the objects of the store at the URL, and has closed it on returning.
        case edit((URL, EncryptionKey?) throws -> Void)
    }

    private let files: StoreFiles
    private let options: SQLiteOptions
    private let connection: SQLiteConnection
    private let folder: MigrationFolder
    /// The store that holds the latest data, unless that is the real one.
    private var copy: StoreFiles?
    private var schema: Schema

    /// Returns false, with nothing done, if the store is not of this schema by the time that it can be locked.
    ///
    /// - Throws: An error that names the cause. The store is then as it was.
    package static func run(
        _ steps: [Step], from schema: Schema, at url: URL, options: SQLiteOptions,
        progress: @escaping Progress = { _ in }
    ) throws -> Bool {
        let files = StoreFiles(url)
        try files.requireContent()
        guard !options.isReadOnly else {
            throw ErrorCode.fileWriteNoPermission.error(file: url, "A read-only store cannot be migrated.")
        }
        let connection = try SQLiteConnection.migrating(files, reportingAs: url, options: options)
        var migration = SQLiteMigration(
            files: files, options: options, connection: connection, folder: MigrationFolder(for: files), schema: schema)
        // With nothing else in it, the log can be emptied afterwards even on a full disk.
        connection.checkpoint()
        defer {
            // The log has grown to the size of the tables, and may hold a commit that failed. A reader can keep it so.
            connection.truncateLog()
            // After a failed commit only the store itself can tell which files it needs.
            connection.sweepMigrationFolder(of: files)
        }
        return try connection.transaction(settling: migration.folder) {
            // Callers retry after false, so return it only if the store really has another version.
            guard let hashes = try connection.metadata().entityHashes else {
                throw ErrorCode.missingSourceModel.error(file: url, "The store's metadata names no version of a model.")
            }
            guard hashes == schema.entityHashes else { return false }
            if options.isPrivate { try files.makePrivate() }
            try migration.run(steps, progress: progress)
            return true
        }
    }

    /// Makes a migrated copy of a store where there is none yet. Returns false, with nothing done, if there is one, or
    /// the source is of another schema.
    package static func copy(
        _ source: URL, key: EncryptionKey?, through difference: SchemaDifference, to destination: URL,
        options: SQLiteOptions, progress: @escaping Progress
    ) throws -> Bool {
        let target = StoreFiles(destination)
        guard !target.isNullDevice, !options.isReadOnly, try !target.hasContent(),
            try SQLiteFile.entityHashes(at: source, key: key) == difference.source.entityHashes
        else { return false }
        try target.requireFolder()
        let folder = MigrationFolder(for: target)
        let place = try folder.makePlace()
        defer { folder.sweep(for: StoreMetadata([:])) }
        try SQLiteFile.replace(at: place.url, withStoreAt: source, sourceKey: key, options: options)
        guard
            try run([.infer(difference)], from: difference.source, at: place.url, options: options, progress: progress)
        else { return false }
        guard try !target.hasContent() else {
            throw ErrorCode.fileWriteFileExists.error(file: destination, "Something else has made this file meanwhile.")
        }
        try SQLiteFile.replace(at: destination, withStoreAt: place.url, sourceKey: options.key, options: options)
        return true
    }

    private mutating func run(_ steps: [Step], progress: @escaping Progress) throws {
        let before = try connection.metadata()
        folder.sweep(for: before, isEncrypted: options.key != nil)
        let old = try Layout(reading: connection.catalog(), schema: schema)
        let formerFiles = try connection.externalNames(in: old)
        let lastOnCopy = steps.lastIndex { if case .infer = $0 { false } else { true } } ?? -1
        var added: Set<String> = []
        for (position, step) in steps.enumerated() {
            let report: Progress = { try progress((Double(position) + min($0, 1)) / Double(steps.count)) }
            try report(0)
            try run(step, isInPlace: position > lastOnCopy, progress: report)
            if position == lastOnCopy { added = try takeInCopy(replacing: old, files: formerFiles, before: before) }
        }
        try connection.setFormerVersions(before.formerVersions(onceOf: schema, lineage: options.lineage))
        let needed = try connection.externalNames(in: Layout(reading: connection.catalog(), schema: schema))
        try folder.note(
            added: added, before: before, released: formerFiles.union(added).subtracting(needed),
            after: connection.metadata())
        try connection.execute("PRAGMA incremental_vacuum")
        try progress(1)
    }

    private mutating func run(_ step: Step, isInPlace: Bool, progress: @escaping Progress) throws {
        switch step {
        case .infer(let difference) where isInPlace:
            try connection.migrate(difference, progress: progress)
            schema = difference.destination
        case .infer(let difference):
            let other = try SQLiteConnection.migrating(writableCopy(), reportingAs: files.url, options: options)
            try other.transaction(forWriting: true) { try other.migrate(difference, progress: progress) }
            schema = difference.destination
        case .rewrite(let destination, let make):
            let place = try folder.makePlace()
            try make((copy ?? files).url, place.url, options.key, progress)
            if let copy { folder.remove(copy) }
            (copy, schema) = (place, destination)
        case .edit(let edit):
            try edit(writableCopy().url, options.key)
        }
    }

    private mutating func writableCopy() throws -> StoreFiles {
        if let copy { return copy }
        let place = try folder.makePlace()
        if let permissions = files.permissions { place.reserve(with: permissions) }
        let other = try SQLiteConnection(place.url, reportingAs: files.url, access: .create, options: options)
        // SQLite does not copy from a connection that is writing.
        try other.load(from: SQLiteConnection(files.url, access: .readOnly, options: options))
        let (external, own) = (files.external, place.external)
        for name in try other.externalNames() { try own.adopt(name, from: external) }
        copy = place
        return place
    }

    /// Returns the external files that the store has gained.
    private mutating func takeInCopy(replacing old: Layout, files former: Set<String>, before: StoreMetadata) throws
        -> Set<String>
    {
        guard let place = copy.take() else { return [] }
        defer { folder.remove(place) }
        let other = try SQLiteConnection(place.url, reportingAs: files.url, access: .readWrite, options: options)
        let layout = try StoreContents(of: other, schema: schema, options: SQLiteOptions()).layout
        let added = try other.externalNames(in: layout).subtracting(former).subtracting(files.external.names())
        try folder.note(added: added, before: before, released: [], after: other.metadata())
        for name in added { try files.external.adopt(name, from: place.external) }
        if !added.isEmpty { try files.external.synchronize() }
        try connection.replaceContents(of: old, with: other, layout: layout)
        return added
    }
}
