/// How large a value is once each of its shared parts is spelt out wherever it is used.
///
/// Sharing lets a small file stand for a tree too deep to release, or too wide to compare.
struct Extent {
    static let leaf: Extent = Extent(height: 0, count: 1)

    private(set) var height: Int = 0
    private(set) var count: Int = 0

    /// That of a container whose members have this one.
    var enclosed: Extent { Extent(height: height + 1, count: count + 1) }

    mutating func include(_ member: Extent) {
        height = max(height, member.height)
        count += member.count
    }
}
