import Foundation
import OpenCoreDataFoundation

/// The key of an encrypted store. There can be none in a build without SQLCipher, and printing one shows nothing of it.
package struct EncryptionKey: Equatable, Sendable, CustomStringConvertible, CustomReflectable {
    private static let rawLength: Int = 32

    /// In the form that SQLCipher takes. Never empty, which would mean no encryption.
    let bytes: [UInt8]

    /// SQLCipher derives the key from a passphrase, unless that is `x'…'` around 64 hexadecimal digits.
    package init(passphrase: String) throws {
        #if SQLCipher
            guard !passphrase.isEmpty else { throw ErrorCode.general.error("An encryption key cannot be empty.") }
            bytes = Array(passphrase.utf8)
        #else
            throw ErrorCode.featureUnsupported.error(
                "This build cannot encrypt or read encrypted stores. Enable the package trait SQLCipher.")
        #endif
    }

    package init(raw: Data) throws {
        let digits = raw.map { String(format: "%02x", $0) }.joined()
        try self.init(passphrase: "x'\(digits)'")
        guard raw.count == Self.rawLength else {
            throw ErrorCode.general.error("An encryption key that is data must have \(Self.rawLength) bytes.")
        }
    }

    package var description: String { "<encryption key>" }

    package var customMirror: Mirror { Mirror(self, children: [:]) }
}
