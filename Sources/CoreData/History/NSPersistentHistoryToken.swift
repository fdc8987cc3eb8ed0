import Foundation
import OpenCoreDataFoundation

/// A place in the history of one or more stores. Keep it, and fetch what came after it.
///
/// An archive holds the integer `version`, which is 1, and the string `positions`: a JSON object from each store's
/// identifier to a transaction number. Apps store these, so every later version must go on reading this one.
///
/// Unchecked because it is immutable.
public final class NSPersistentHistoryToken: NSObject, NSCopying, NSSecureCoding, @unchecked Sendable {
    private static let version: Int = 1
    private static let versionKey: String = "version"
    private static let positionsKey: String = "positions"

    /// The last transaction that it covers, by store identifier.
    let positions: [String: Int64]

    init(positions: [String: Int64]) { self.positions = positions }

    /// True, so `unarchivedObject(ofClass:from:)` reads a token.
    public static var supportsSecureCoding: Bool { true }

    /// Nil for an archive of another version, or with damaged positions. Apple's archives cannot be read.
    public init?(coder: NSCoder) {
        guard coder.decodeInteger(forKey: Self.versionKey) == Self.version,
            let text = coder.decodeObject(of: NSString.self, forKey: Self.positionsKey),
            let positions = try? JSONDecoder().decode([String: Int64].self, from: Data(text.description.utf8)),
            positions.values.allSatisfy({ $0 >= 0 })
        else { return nil }
        self.positions = positions
    }

    /// Needs a keyed archiver.
    public func encode(with coder: NSCoder) {
        coder.encode(Self.version, forKey: Self.versionKey)
        coder.encode(NSString(string: json), forKey: Self.positionsKey)
    }

    /// Gives the same object, which never changes.
    public func copy(with zone: NSZone? = nil) -> Any { self }

    public override func isEqual(_ object: Any?) -> Bool {
        (object as? NSPersistentHistoryToken)?.positions == positions
    }

    public override var hash: Int { positions.hashValue }

    public override var description: String { "<NSPersistentHistoryToken: \(json)>" }

    private var json: String {
        let encoder = JSONEncoder()
        encoder.outputFormatting = .sortedKeys
        guard let data = try? encoder.encode(positions) else { preconditionFailure("Text and integers are JSON.") }
        return String(decoding: data, as: UTF8.self)
    }
}

extension NSPersistentHistoryToken: Comparable {
    /// Whether the left is behind in a store that both name, and ahead in none.
    public static func < (left: NSPersistentHistoryToken, right: NSPersistentHistoryToken) -> Bool {
        let pairs = left.positions.compactMap { store, number in right.positions[store].map { (number, $0) } }
        return pairs.contains { $0 < $1 } && !pairs.contains { $0 > $1 }
    }
}

extension NSPersistentHistoryToken: PredicateOrdered {
    /// Only this token's stores count, and it is ahead in one that the other does not name.
    package func predicateOrder(against other: Any) -> ComparisonResult? {
        guard let other = other as? NSPersistentHistoryToken else { return nil }
        if positions.contains(where: { $1 > other.positions[$0] ?? 0 }) { return .orderedDescending }
        return self < other ? .orderedAscending : .orderedSame
    }
}
