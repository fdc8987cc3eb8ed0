import Foundation
import OpenCoreDataFoundation

/// The state of a store's files when a connection that takes no locks was opened.
///
/// Nothing keeps a writer from changing the files under such a connection, which would then mix pages of two moments. So
/// each statement ends by checking that they are as they were.
struct UnlockedView {
    private let files: StoreFiles
    private let status: StoreFiles.Status?
    private let logStatus: StoreFiles.Status?

    init(of files: StoreFiles) { (self.files, status, logStatus) = (files, files.status, files.logStatus) }

    var readsLog: Bool { logStatus?.size ?? 0 > 0 }

    /// What to add to the file's URI.
    var query: String { readsLog ? "?vfs=unix-none" : "?immutable=1" }

    /// Whether nothing has been saved since.
    var isNewest: Bool { files.status == status && files.logStatus == logStatus }

    /// The error to throw if the files have changed under the connection. Saves that exist only in a newly created log
    /// do not count.
    var errorIfChanged: NSError? {
        guard readsLog ? !isNewest : files.status != status else { return nil }
        return ErrorCode.storeOperation.error(
            file: files.url,
            "The store was changed while it was being read, and this user cannot lock it. Try again, or read it as its "
                + "owner.", userInfo: [SQLiteFailure.codeKey: Int(SQLiteFailure.staleSnapshot)])
    }
}
