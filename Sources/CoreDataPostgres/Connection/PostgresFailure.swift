import Foundation
import OpenCoreDataFoundation
import OpenCoreDataStorage

/// Turns what the server says into Core Data's errors. They have its message and SQLSTATE, and not its details, which
/// quote stored values.
enum PostgresFailure {
    static let stateKey: String = "SQLSTATE"
    static let lostConnection: String = "08006"
    static let refusedLogin: String = "28000"
    static let brokenUniqueIndex: String = "23505"

    static func error(state: String, message: String, at address: PostgresAddress) -> NSError {
        let (code, message): (ErrorCode, String) =
            switch state {
            case lostConnection: (.storeOperation, "The server cannot be reached. \(message)")
            case refusedLogin: (.storeOperation, "The server refuses the login. \(message)")
            case "55P03":
                (.timeout, "Another connection held a lock for longer than NSPersistentStoreTimeoutOption allows.")
            case "53100": (.fileWriteOutOfSpace, "The server's disk is full.")
            case "42501", "25006": (.fileWriteNoPermission, "The server refuses: \(message).")
            default: (.storeOperation, "The server reports: \(message).")
            }
        return address.error(code, message, userInfo: [stateKey: state, Outage.userInfoKey: state == lostConnection])
    }

    /// Empty for an error that is not the server's.
    static func state(of error: any Error) -> String { (error as NSError).userInfo[stateKey] as? String ?? "" }

    /// Whether the server ended the transaction to break a deadlock, so that it can succeed if it is run again.
    static func isDeadlock(_ error: any Error) -> Bool { ["40P01", "40001"].contains(state(of: error)) }
}
