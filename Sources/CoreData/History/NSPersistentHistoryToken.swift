import Foundation
import OpenCoreDataFoundation

/// A place in the history of one or more stores. Keep it, and fetch what came after it.
///
/// An archive holds the integer `version`, which is 1, and the string `positions`: a JSON object from each store's
/// identifier to a transaction number. The string `timestamps`, which older archives lack, has those transactions' times
/// in the same way. Apps store these, so every later version must go on reading this one.
///
/// Unchecked because it is immutable.
open class NSPersistentHistoryToken: NSObject, NSCopying, NSSecureCoding, @unchecked Sendable {
    private static let version: Int = 1
    private static let versionKey: String = "version"
    private static let positionsKey: String = "positions"
    private static let timestampsKey: String = "timestamps"

    /// The last transaction that it covers, by store identifier.
    package final let positions: [String: Int64]

    /// When those transactions were written, or 0 for one that was deleted already. A store that was restored from a
    /// backup gives their numbers to other transactions, and only this tells them apart.
    package final let timestamps: [String: Double]

    /// A token of no store, as tests pass to mocks.
    public override init() { (positions, timestamps) = ([:], [:]) }

    package init(positions: [String: Int64], timestamps: [String: Double]) {
        self.positions = positions
        // JSON has no others, and only a damaged store does.
        self.timestamps = timestamps.filter(\.value.isFinite)
    }

    /// Asks the stores for the timestamps.
    convenience init(positions: [String: Int64], in stores: [NSPersistentStore]) {
        var timestamps: [String: Double] = [:]
        for store in stores {
            guard let number = positions[store.identifier], number > 0, let history = store.history else { continue }
            timestamps[store.identifier] = try? { try history.timestamp(ofTransaction: number) ?? 0 }()
        }
        self.init(positions: positions, timestamps: timestamps)
    }

    /// True, so `unarchivedObject(ofClass:from:)` reads a token.
    public static var supportsSecureCoding: Bool { true }

    /// Nil for an archive of another version, or with damaged positions. Apple's archives cannot be read.
    public required init?(coder: NSCoder) {
        guard coder.decodeInteger(forKey: Self.versionKey) == Self.version,
            let positions: [String: Int64] = Self.decode(Self.positionsKey, from: coder),
            positions.values.allSatisfy({ $0 >= 0 })
        else { return nil }
        self.positions = positions
        timestamps = Self.decode(Self.timestampsKey, from: coder) ?? [:]
    }

    /// Needs a keyed archiver.
    open func encode(with coder: NSCoder) {
        coder.encode(Self.version, forKey: Self.versionKey)
        coder.encode(NSString(string: Self.json(positions)), forKey: Self.positionsKey)
        coder.encode(NSString(string: Self.json(timestamps)), forKey: Self.timestampsKey)
    }

    /// Gives the same object, which never changes.
    open func copy(with zone: NSZone? = nil) -> Any { self }

    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSPersistentHistoryToken, other.positions == positions else { return false }
        return timestamps.allSatisfy { store, time in time == 0 || [nil, 0, time].contains(other.timestamps[store]) }
    }

    open override var hash: Int { positions.hashValue }

    open override var description: String { "<NSPersistentHistoryToken: \(Self.json(positions))>" }

    private static func decode<Value: Decodable>(_ key: String, from coder: NSCoder) -> Value? {
        guard coder.containsValue(forKey: key), let text = coder.decodeObject(of: NSString.self, forKey: key) else {
            return nil
        }
        return try? JSONDecoder().decode(Value.self, from: Data(text.description.utf8))
    }

    private static func json(_ values: [String: some Encodable]) -> String {
        let encoder = JSONEncoder()
        encoder.outputFormatting = .sortedKeys
        guard let data = try? encoder.encode(values) else { preconditionFailure("Text and finite numbers are JSON.") }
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
