import Foundation
import OpenCoreDataFoundation

extension SQLiteFile {
    /// Makes the destination a complete copy of the source as of one moment, or leaves it as it was.
    ///
    /// The source may be open and in use. Connections to the destination can no longer save. A store that replaces
    /// itself changes its key, if the two differ.
    ///
    /// - Parameters:
    ///   - isSourceLocked: Whether the caller holds the source's write lock.
    ///   - options: Their key is the destination's.
    ///   - confirm: For a source that was made from the destination, whose connections may then go on. It runs under
    ///     the destination's write lock, and throws if that has changed since.
    package static func replace(
        at destination: URL, withStoreAt source: URL, sourceKey: EncryptionKey? = nil, isSourceLocked: Bool = false,
        options: SQLiteOptions, confirm: (() throws -> Void)? = nil
    ) throws {
        let (target, origin) = (StoreFiles(destination), StoreFiles(source))
        _ = try metadata(at: source, key: sourceKey)
        _ = try Pragmas(options, store: destination)
        guard !isSameFile(source, destination) else {
            if sourceKey != options.key { try KeyChange(at: destination, from: sourceKey, options: options).run() }
            if options.isPrivate { try target.makePrivate() }
            return
        }
        let occupant = try occupant(of: target, options: options)
        try target.requireFolder()
        let staged = try StagedCopy(of: origin, for: target, options: options)
        let copy = try staged.fill(key: sourceKey, isLocked: isSourceLocked)
        try StoreReplacement(of: target, with: staged, copy: copy, options: options, confirm: confirm).run(
            over: occupant)
        if options.isPrivate { try target.makePrivate() }
    }

    /// Whether both lead to one file that exists.
    package static func isSameFile(_ first: URL, _ second: URL) -> Bool {
        StoreFiles(first).status?.isSameFile(as: StoreFiles(second).status) == true
    }
}
