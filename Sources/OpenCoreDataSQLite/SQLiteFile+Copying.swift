import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension SQLiteFile {
    /// Copies a store, as of one moment, to one new file that holds its log and its external values too. The source
    /// may be in use. Nothing is overwritten, and the file appears only when it is whole.
    ///
    /// - Parameters:
    ///   - keys: The source's, and the one that the copy is to have.
    ///   - schema: The store's, to say which value a missing file holds. Without it the model cache serves.
    ///   - skip: If it is given, a value whose file is missing becomes nil, and this gets a sentence about it.
    package static func copy(
        _ source: URL, toNewFile destination: URL, keys: (source: EncryptionKey?, copy: EncryptionKey?),
        schema: Schema?, skip: ((String) -> Void)? = nil, progress: @escaping (Double) throws -> Void
    ) throws {
        try requireVacancy(at: destination)
        let target = StoreFiles(destination)
        let staged = try StagedCopy(of: StoreFiles(source), for: target, options: SQLiteOptions(key: keys.copy))
        staged.skipsMissingFiles = skip != nil
        defer { withExtendedLifetime(staged) {} }
        let external = staged.files.external
        try staged.fill(key: keys.source, schema: schema, progress: progress).rewrite(staged.references) {
            try progress(1)
            return ExternalCell.inline(try external.read($0.name))
        }
        try StoreFiles.synchronize(staged.files.url)
        try target.install(staged.files)
        for (_, message) in staged.skipped { skip?(message) }
    }

    /// Makes an empty file where there is none, so that a store which is made here has the permissions of another.
    package static func reserve(_ url: URL, forCopyOf source: URL) throws {
        let target = StoreFiles(url)
        guard let permissions = StoreFiles(source).permissions else { return }
        target.reserve(with: permissions)
        try target.remove(permissions.deniedRights)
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
