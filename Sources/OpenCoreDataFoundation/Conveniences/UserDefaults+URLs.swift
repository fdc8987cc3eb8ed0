import Foundation

extension UserDefaults {
    /// Keeps the whole URL. Foundation's own method keeps only the path, which turns an object ID's URI into a file's.
    public func set(_ url: URL, forKey defaultName: String) {
        guard !url.isFileURL else { return set(Optional(url), forKey: defaultName) }
        // `url(forKey:)` reads such an archive, which is also what Apple's platforms store.
        let archive = trappingErrors {
            try NSKeyedArchiver.archivedData(withRootObject: url, requiringSecureCoding: true)
        }
        set(archive, forKey: defaultName)
    }
}
