import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The version hashes of the model files that have been searched, so that the next search reads only those that fit.
enum KnownHashes {
    private static let known: Lock<[String: (status: FileStatus, hashes: [String: Data])]> = Lock([:])

    /// Empty for a file that cannot be read, which the search then tries to load, and reports.
    static func of(_ version: ModelFile.Version) -> [String: Data] {
        guard let file = version.source, let status = try? file.status() else { return [:] }
        let path = file.path
        if let entry = known.withLock({ $0[path] }), entry.status == status { return entry.hashes }
        guard let hashes = try? Schema(version.load()).entityHashes else { return [:] }
        known.withLock { $0[path] = (status, hashes) }
        return hashes
    }
}
