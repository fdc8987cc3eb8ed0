import Foundation

// The folders that every app has on Apple's platforms. Linux's Foundation knows no library folder, and names the others
// without making them. Adapted source calls the underscored members in place of Foundation's.

extension URL {
    /// `Library` in the program's own folder under the XDG data home.
    public static var _libraryDirectory: URL {
        NSPersistentContainer.defaultDirectoryURL().appendingPathComponent("Library", isDirectory: true).made()
    }

    /// The user's `Documents`, which is made if it is missing.
    public static var documentsDirectory: URL { userFolder(.documentDirectory) }

    /// The XDG data home, which is made if it is missing.
    public static var applicationSupportDirectory: URL { userFolder(.applicationSupportDirectory) }

    /// The XDG cache home, which is made if it is missing.
    public static var cachesDirectory: URL { userFolder(.cachesDirectory) }

    private static func userFolder(_ directory: FileManager.SearchPathDirectory) -> URL {
        FileManager.default._urls(for: directory, in: .userDomainMask)[0]
    }

    /// If the folder cannot be made, the app's first write into it says why.
    @discardableResult
    fileprivate func made() -> URL {
        try? FileManager.default.createDirectory(
            at: self, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
        return self
    }
}

extension FileManager {
    /// As `urls(for:in:)`, but the user's library, documents, support and cache folders exist.
    public func _urls(for directory: SearchPathDirectory, in domainMask: SearchPathDomainMask) -> [URL] {
        if directory.isUserLibrary(in: domainMask) { return [._libraryDirectory] }
        directory.makeIfExpected(in: domainMask)
        return urls(for: directory, in: domainMask)
    }

    /// As `url(for:in:appropriateFor:create:)`, with the same folders as `_urls(for:in:)`.
    public func _url(
        for directory: SearchPathDirectory, in domain: SearchPathDomainMask, appropriateFor url: URL?, create: Bool
    ) throws -> URL {
        if directory.isUserLibrary(in: domain) { return ._libraryDirectory }
        directory.makeIfExpected(in: domain)
        return try self.url(for: directory, in: domain, appropriateFor: url, create: create)
    }

    /// The folder that the user's programs share under this name: `Group Containers/NAME` in the XDG data home.
    ///
    /// Nil if the identifier is not the name of one folder.
    public func containerURL(forSecurityApplicationGroupIdentifier groupIdentifier: String) -> URL? {
        guard !["", ".", ".."].contains(groupIdentifier), !groupIdentifier.contains("/") else { return nil }
        return NSPersistentContainer.dataHome
            .appendingPathComponent("Group Containers/\(groupIdentifier)", isDirectory: true).made()
    }
}

/// As Foundation's function, with the same folders as `FileManager._urls(for:in:)`.
public func _NSSearchPathForDirectoriesInDomains(
    _ directory: FileManager.SearchPathDirectory, _ domainMask: FileManager.SearchPathDomainMask, _ expandTilde: Bool
) -> [String] {
    if directory.isUserLibrary(in: domainMask) { return [URL._libraryDirectory.path] }
    directory.makeIfExpected(in: domainMask)
    return NSSearchPathForDirectoriesInDomains(directory, domainMask, expandTilde)
}

extension FileManager.SearchPathDirectory {
    fileprivate func isUserLibrary(in domains: FileManager.SearchPathDomainMask) -> Bool {
        self == .libraryDirectory && domains.contains(.userDomainMask)
    }

    fileprivate func makeIfExpected(in domains: FileManager.SearchPathDomainMask) {
        guard [.documentDirectory, .applicationSupportDirectory, .cachesDirectory].contains(self),
            domains.contains(.userDomainMask)
        else { return }
        FileManager.default.urls(for: self, in: .userDomainMask).first?.made()
    }
}
