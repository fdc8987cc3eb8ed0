import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation
import OpenCoreDataSQLite

/// Where an encryption key comes from: a file, or else the environment. Never an argument, which other users can see.
struct KeySource {
    private static let longestKey: Int = 4096

    private let path: String?
    private let variable: String

    init(_ arguments: Arguments, option: Option = .keyFile, variable: String = "COREDATA_KEY") {
        path = arguments.value(of: option)
        self.variable = variable
    }

    var isGiven: Bool { path != nil || ProcessInfo.processInfo.environment[variable] != nil }

    /// Nil if none is given. Call it once, since the file may be a pipe.
    func read() throws -> EncryptionKey? {
        do {
            // An empty variable is an error too, or a script's slip would leave a new store unencrypted.
            let text = try path.map(Self.text) ?? ProcessInfo.processInfo.environment[variable]
            return try text.map(EncryptionKey.init(passphrase:))
        } catch {
            throw ErrorCode.general.error("\(path ?? variable): \(error.localizedDescription)")
        }
    }

    /// Without the line break that ends it.
    private static func text(of path: String) throws -> String {
        func failure() -> NSError {
            ErrorCode.fileReadUnknown.error("The key cannot be read: \(String(cString: strerror(errno))).")
        }
        // With the C library, which says why a read fails, and waits for the rest of a pipe.
        guard let file = fopen(path, "r") else { throw failure() }
        defer { fclose(file) }
        var bytes = [UInt8](repeating: 0, count: longestKey + 1)
        let count = Int(fread(&bytes, 1, longestKey + 1, file))
        guard ferror(file) == 0 else { throw failure() }
        guard count <= longestKey, var text = String(validating: bytes[..<count], as: UTF8.self) else {
            throw ErrorCode.fileReadCorrupt.error(
                "A key file holds up to \(longestKey) bytes of UTF-8. Write a raw key as x'…' around 64 hex digits.")
        }
        if text.last == "\n" || text.last == "\r\n" { text.removeLast() }
        return text
    }
}

/// The key that a command is to give to a store.
struct NewKey {
    private let source: KeySource
    private let decrypts: Bool

    init(_ arguments: Arguments) throws(UsageError) {
        source = KeySource(arguments, option: .newKeyFile, variable: "COREDATA_NEW_KEY")
        decrypts = arguments.contains(.decrypt)
        guard !decrypts || !source.isGiven else {
            throw UsageError("--decrypt cannot go with --new-key-file or COREDATA_NEW_KEY.")
        }
    }

    var isGiven: Bool { decrypts || source.isGiven }

    /// Nil for no encryption.
    func read(keeping old: EncryptionKey?) throws -> EncryptionKey? { decrypts ? nil : try source.read() ?? old }
}

extension StoreFile {
    /// The store that is a command's first operand.
    init(_ arguments: Arguments) throws { try self.init(path: arguments.operands[0], key: KeySource(arguments).read()) }
}
