import CoreData
import PantryKit
import XCTest

final class SetCastTests: PantryTestCase {
    private typealias Tags = Set<Tag>

    private func cast<Target>(_ value: Any, to _: Target.Type) -> Target? { value as? Target }

    func testEveryCastOfARelationshipsSetHasItsMembers() {
        let (rice, dry) = (item("Rice"), Tag(context: context))
        rice.addToTags(dry)
        let proxy = rice.mutableSetValue(forKey: "tags")
        let (erased, optional, missing): (Any, NSSet?, NSSet?) = (proxy, proxy, nil)
        var found: [Tags?] = [
            proxy as? Set<Tag>, erased as? Tags, proxy as NSSet as? Tags, missing ?? optional as? Tags,
        ]
        found += [cast(proxy, to: Tags.self), (["tags": erased] as? [String: Tags])?["tags"]]
        if case let tags as Tags = erased { found.append(tags) }
        for case let tags as Tags in [proxy] { found.append(tags) }
        switch (erased, 1) {
        case (let tags as Set<Tag>, _): found.append(tags)
        default: found.append(nil)
        }
        XCTAssertEqual(found, Array(repeating: [dry], count: 9))
        XCTAssertEqual((proxy as Set).count, 1)
        XCTAssertFalse(erased is Set<Item>)
    }

    func testACastToTheMutableSetKeepsItLive() {
        let rice = item("Rice")
        let erased: Any = rice.mutableSetValue(forKey: "tags")
        cast(erased, to: NSMutableSet.self)?.add(Tag(context: context))
        switch erased {
        case let set as NSMutableSet: set.add(Tag(context: context))
        case is Tags: XCTFail("The first case matches.")
        default: break
        }
        XCTAssertEqual(rice.tags.count, 2)
    }
}
