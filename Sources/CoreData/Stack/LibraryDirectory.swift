import Foundation

// What adapted source calls in place of Foundation's directory look-ups, which know no library directory on Linux.

extension URL {
    /// `Library` in the program's own folder under the XDG data home.
    public static var _libraryDirectory: URL {
        let directory = NSPersistentContainer.defaultDirectoryURL().appendingPathComponent("Library", isDirectory: true)
        // Apps take for granted that it exists. If it cannot be made, their first write into it says why.
        try? FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
        return directory
    }
}

extension FileManager {
    /// As `urls(for:in:)`, with `URL._libraryDirectory` for the user's library.
    public func _urls(for directory: SearchPathDirectory, in domainMask: SearchPathDomainMask) -> [URL] {
        directory.isUserLibrary(in: domainMask) ? [._libraryDirectory] : urls(for: directory, in: domainMask)
    }

    /// As `url(for:in:appropriateFor:create:)`, with `URL._libraryDirectory` for the user's library.
    public func _url(
        for directory: SearchPathDirectory, in domain: SearchPathDomainMask, appropriateFor url: URL?, create: Bool
    ) throws -> URL {
        guard !directory.isUserLibrary(in: domain) else { return ._libraryDirectory }
        return try self.url(for: directory, in: domain, appropriateFor: url, create: create)
    }
}

/// As Foundation's function, with `URL._libraryDirectory` for the user's library.
public func _NSSearchPathForDirectoriesInDomains(
    _ directory: FileManager.SearchPathDirectory, _ domainMask: FileManager.SearchPathDomainMask, _ expandTilde: Bool
) -> [String] {
    guard !directory.isUserLibrary(in: domainMask) else { return [URL._libraryDirectory.path] }
    return NSSearchPathForDirectoriesInDomains(directory, domainMask, expandTilde)
}

extension FileManager.SearchPathDirectory {
    fileprivate func isUserLibrary(in domains: FileManager.SearchPathDomainMask) -> Bool {
        self == .libraryDirectory && domains.contains(.userDomainMask)
    }
}
