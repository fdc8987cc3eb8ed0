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
        guard let file = FileHandle(forReadingAtPath: path) else {
            throw ErrorCode.fileReadUnknown.error("The key cannot be read: \(String(cString: strerror(errno))).")
        }
        var data = Data()
        while data.count <= longestKey, let piece = try file.read(upToCount: longestKey), !piece.isEmpty {
            data += piece
        }
        guard data.count <= longestKey, var text = String(validating: data, as: UTF8.self) else {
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
