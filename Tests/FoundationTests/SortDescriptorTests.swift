import Foundation
import Testing

struct SortDescriptorTests {
    private struct File {
        let name: String
        var size: Int?
        var isHidden: Bool = false
    }

    private final class ByLength: NSSortDescriptor {
        override func compare(_ object1: Any, to object2: Any) -> ComparisonResult {
            NSNumber(value: "\(object1)".count).compare(NSNumber(value: "\(object2)".count))
        }
    }

    private let files: [File] = [
        File(name: "a10", size: 2), File(name: "B", isHidden: true), File(name: "a9", size: 2),
    ]

    private func names(_ descriptors: NSSortDescriptor...) throws -> [String] {
        try descriptors.sorting(files).map(\.name)
    }

    @Test(arguments: [
        ("compare:", ["B", "a10", "a9"]), ("caseInsensitiveCompare:", ["a10", "a9", "B"]),
        ("localizedStandardCompare:", ["a9", "a10", "B"]),
    ])
    func sortsTextBySelector(selector: String, expected: [String]) throws {
        let descriptor = NSSortDescriptor(key: "name", ascending: true, selector: Selector(selector))
        #expect(try names(descriptor) == expected)
        #expect(try names(#require(descriptor.reversedSortDescriptor as? NSSortDescriptor)) == expected.reversed())
        #expect(NSSortDescriptor(try #require(descriptor.sortKey)) == descriptor)
    }

    @Test func nilSortsFirstAndTiesKeepTheirOrder() throws {
        #expect(try names(NSSortDescriptor(key: "size", ascending: true)) == ["B", "a10", "a9"])
        #expect(try names(NSSortDescriptor(keyPath: \File.size, ascending: false)) == ["a10", "a9", "B"])
        let hiddenLast = NSSortDescriptor(keyPath: \File.isHidden, ascending: true)
        #expect(try names(hiddenLast, NSSortDescriptor(key: "name", ascending: false)) == ["a9", "a10", "B"])
        #expect(hiddenLast.compare(files[1], to: files[0]) == .orderedDescending)
    }

    @Test func codeIsAskedAndHasNoSortKey() throws {
        let subclass = ByLength(key: "self", ascending: true)
        let block = NSSortDescriptor(key: "name", ascending: true, comparator: subclass.compare)
        #expect(try names(block) == ["B", "a9", "a10"])
        #expect(
            try [#require(subclass.reversedSortDescriptor as? NSSortDescriptor)].sorting(["b", "aa"]) == ["aa", "b"])
        #expect(
            [subclass, block, NSSortDescriptor(keyPath: \File.name, ascending: true)].allSatisfy { $0.sortKey == nil })
    }

    @Test func badDescriptorsThrow() {
        #expect(failure { try names(NSSortDescriptor(key: "nmae", ascending: true)) }.contains("\"name\""))
        #expect(
            failure { try names(NSSortDescriptor(key: "name", ascending: true, selector: "mine:")) }.contains("mine:"))
        #expect(failure { try names(NSSortDescriptor(keyPath: \String.count, ascending: true)) }.contains("File"))
    }

    @Test func sortsCollections() {
        let descriptors = [NSSortDescriptor(key: nil, ascending: false)]
        let (array, ordered) = (NSMutableArray(array: [1, 3, 2]), NSMutableOrderedSet(array: [1, 3, 2]))
        #expect(NSSet(array: [1, 3, 2]).sortedArray(using: descriptors) as? [Int] == [3, 2, 1])
        array.sort(using: descriptors)
        ordered.sort(using: descriptors)
        #expect(Array(array) as? [Int] == [3, 2, 1] && ordered.array as? [Int] == [3, 2, 1])
    }
}
