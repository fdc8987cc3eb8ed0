import Foundation

/// Keyed archiving in Apple's layout, with errors in place of traps.
///
/// Linux's own archivers are not used. They trap on a class that is not allowed, on a decimal and on damaged data,
/// and they store values that are merely equal, such as `true` and `1`, as one.
struct KeyedCoding: Sendable {
    /// Coding recurses, and this many levels of objects fit a 512 KB stack in a debug build.
    static let maximumDepth: Int = 64
    /// How many members the repetition of shared collections may add to those that an archive spells out.
    static let sharingLimit: Int = 10_000_000

    let allowedClasses: [AnyClass]
    /// Whether each class must support secure coding and be among those that its container expects.
    let isSecure: Bool

    func data(from value: Any) throws -> Data {
        let data = try ArchiveEncoder(isSecure: isSecure).archive(value)
        // Storing what cannot be read back would lose the value.
        _ = try self.value(from: data)
        return data
    }

    func value(from data: Data) throws -> Any? {
        try ArchiveDecoder(size: data.count, isSecure: isSecure).root(of: data, classes: allowedClasses)
    }
}
