import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The external files that one transaction adds and gives up.
struct ExternalWrites {
    /// Larger values go to a file.
    private static let inlineLimit: Int = 128 << 10

    /// Nil for a database in memory.
    let folder: ExternalFolder?
    /// An encrypted store keeps every value in its row, since a file would be plain text.
    private let addsFiles: Bool
    private let identifier: String
    private var note: PendingFiles?
    private var added: [String] = []
    private var released: Set<String> = []

    /// - Parameter identifier: The store's UUID, which is written to the transaction's `PendingFiles`.
    init(folder: ExternalFolder?, identifier: String = "", addsFiles: Bool = true) {
        self.folder = folder
        self.identifier = identifier
        self.addsFiles = addsFiles
    }

    mutating func release(_ names: [String]) { released.formUnion(names) }

    /// What to put in the cell. Each file belongs to one cell, so a name that another cell still holds is copied.
    mutating func cell(for value: Value) throws -> Value {
        switch value {
        case .external(let name): return released.remove(name) != nil ? value : try cell(for: .bytes(read(name)))
        case .bytes(let data):
            guard let folder, addsFiles, data.count > Self.inlineLimit else { return .bytes(ExternalCell.inline(data)) }
            let name = UUID().uuidString
            try folder.create()
            try notePending([name], in: folder)
            added.append(name)
            try folder.write(data, named: name)
            return .external(name)
        default: return value
        }
    }

    func read(_ name: String) throws -> Data {
        guard let folder else { throw ErrorCode.fileReadNoSuchFile.error("A store in memory has no external files.") }
        return try folder.read(name)
    }

    mutating func willCommit() throws {
        // Ignore a failure to list the files: deleting must work on a full disk, and at worst a crash leaves unused
        // files.
        if let folder, !released.isEmpty { try? notePending(Array(released), in: folder) }
        if !added.isEmpty { try folder?.synchronize() }
    }

    func didCommit(sparing reads: HeldReads) {
        guard let folder, !released.isEmpty else {
            note?.discard()
            return
        }
        // If another store in the folder cannot be read, the note stays for the next open.
        guard let unneeded = folder.sharers.unneeded(among: released) else { return }
        folder.besideLink?.release(released)
        reads.remove(unneeded, from: folder, note: note)
    }

    func didRollBack() {
        folder?.remove(added)
        note?.discard()
    }

    private mutating func notePending(_ names: [String], in folder: ExternalFolder) throws {
        if note == nil { note = try PendingFiles(in: folder, identifier: identifier) }
        try note?.append(names)
    }
}
