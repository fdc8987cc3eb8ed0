import CoreData
import Testing

extension Behaviour {
    /// Each edit starts from the members a, b and c, with d and e outside.
    @Suite struct Proxies {
        private typealias Items = (String) -> [NSManagedObject]

        @Test(arguments: StoreKind.everyWay) func everySetEditReachesTheRelationship(kind: StoreKind) throws {
            let edits: [(String, (NSMutableSet, Items) -> Void)] = [
                ("abcd", { $0.add($1("d")[0]) }),
                ("abc", { $0.add($1("a")[0]) }),
                ("bc", { $0.remove($1("a")[0]) }),
                ("abc", { $0.remove($1("d")[0]) }),
                ("abcde", { $0.addObjects(from: $1("ade")) }),
                ("abcd", { $0.union(Set($1("ad"))) }),
                ("bc", { $0.minus(Set($1("ad"))) }),
                ("a", { $0.intersect(Set($1("ad"))) }),
                ("ad", { $0.setSet(Set($1("ad"))) }),
                ("", { set, _ in set.removeAllObjects() }),
                ("", { set, _ in while let member = set.anyObject() { set.remove(member) } }),
                ("b", { set, _ in set.filter(using: NSPredicate(format: "name == 'b'")) }),
            ]
            try expect(edits, kind, .many) {
                $0.mutableSetValue(forKey: "items")
            } read: {
                $0.allObjects.labels.sorted()
            }
        }

        @Test func anAdaptedCastHasTheMembers() throws {
            try expect([("abc", { (_: NSMutableSet, _: Items) in })], .inMemory, .many) {
                $0.mutableSetValue(forKey: "items")
            } read: {
                Array(_RelationshipSets.plain($0) as? Set<NSManagedObject> ?? []).labels.sorted()
            }
        }

        @Test(arguments: StoreKind.everyWay) func everyOrderedEditReachesTheRelationship(kind: StoreKind) throws {
            func descending(_ left: Any, _ right: Any) -> ComparisonResult {
                [right].labels[0].compare([left].labels[0])
            }
            let firstTwo = NSRange(location: 0, length: 2)
            let edits: [(String, (NSMutableOrderedSet, Items) -> Void)] = [
                ("abcd", { $0.add($1("d")[0]) }),
                ("abc", { $0.add($1("a")[0]) }),
                ("abced", { $0.addObjects(from: $1("ead")) }),
                ("abced", { $0.add($1("ed") as [AnyObject], count: 2) }),
                ("adbc", { $0.insert($1("d")[0], at: 1) }),
                ("abcd", { $0.insert($1("d")[0], at: 3) }),
                ("abc", { $0.insert($1("c")[0], at: 0) }),
                ("daebc", { $0.insert($1("de"), at: [0, 2]) }),
                ("adc", { $0[1] = $1("d")[0] }),
                ("abcd", { $0.setObject($1("d")[0], at: 3) }),
                ("dbc", { $0.replaceObject(at: 0, with: $1("d")[0]) }),
                ("dbe", { $0.replaceObjects(at: [0, 2], with: $1("de")) }),
                ("dec", { $0.replaceObjects(in: firstTwo, with: $1("de") as [AnyObject], count: 2) }),
                ("dc", { $0.replaceObjects(in: firstTwo, with: $1("d") as [AnyObject], count: 1) }),
                ("badc", { $0.replaceObjects(in: firstTwo, with: $1("bad") as [AnyObject], count: 3) }),
                ("cba", { $0.replaceObjects(at: [0, 2], with: $1("ca")) }),
                ("abc", { $0[0] = $1("a")[0] }),
                ("abc", { set, _ in set.exchangeObject(at: 1, withObjectAt: 1) }),
                ("bca", { set, _ in set.moveObjects(at: [0], to: 2) }),
                ("cba", { set, _ in set.exchangeObject(at: 0, withObjectAt: 2) }),
                ("cab", { set, _ in set.moveObjects(at: [0, 1], to: 1) }),
                ("ac", { $0.remove($1("b")[0]) }),
                ("bc", { set, _ in set.removeObject(at: 0) }),
                ("b", { set, _ in set.removeObjects(at: [0, 2]) }),
                ("c", { set, _ in set.removeObjects(in: firstTwo) }),
                ("b", { $0.removeObjects(in: $1("cad")) }),
                ("", { set, _ in set.removeAllObjects() }),
                ("ac", { $0.intersect(NSOrderedSet(array: $1("cad"))) }),
                ("b", { $0.minus(NSOrderedSet(array: $1("cad"))) }),
                ("abced", { $0.union(NSOrderedSet(array: $1("ead"))) }),
                ("ac", { $0.intersectSet(Set($1("cad"))) }),
                ("b", { $0.minusSet(Set($1("cad"))) }),
                ("abcd", { $0.unionSet(Set($1("ad"))) }),
                ("cba", { set, _ in set.sort(comparator: descending) }),
                ("cba", { set, _ in set.sort(options: [], usingComparator: descending) }),
                ("bac", { set, _ in set.sortRange(firstTwo, options: [], usingComparator: descending) }),
                ("cba", { set, _ in set.sort(using: [NSSortDescriptor(key: "name", ascending: false)]) }),
                ("ac", { set, _ in set.filter(using: NSPredicate(format: "name != 'b'")) }),
            ]
            try expect(edits, kind, .ordered) {
                $0.mutableOrderedSetValue(forKey: "items")
            } read: {
                $0.array.labels
            }
        }

        @Test(arguments: StoreKind.everyWay) func aSetFollowsItsRelationshipAndCanBeAssigned(kind: StoreKind) throws {
            try kind.run(.owners()) { scene in
                let (first, second) = (scene.context.add("Owner"), scene.context.add("Owner"))
                let set = first.mutableSetValue(forKey: "items")
                let item = scene.context.add("Item", "a", ["owner": first])
                #expect(set.count == 1 && set.contains(item) && Array(set).labels == ["a"])
                #expect((set.copy() as? NSSet)?.allObjects.labels == ["a"])
                #expect((set.mutableCopy() as? NSSet)?.allObjects.labels == ["a"])
                #expect(set == first.mutableSetValue(forKey: "items") && set != second.mutableSetValue(forKey: "items"))
                second["items"] = set
                #expect(second.labels("items") == ["a"] && set.count == 0)
            }
        }

        @Test(arguments: StoreKind.everyWay) func anOrderedSetOutlivesItsSavedOwner(kind: StoreKind) throws {
            try kind.run(.owners(.ordered)) { scene in
                let list = scene.context.add("Owner", "o").mutableOrderedSetValue(forKey: "items")
                try scene.context.save()
                list.add(scene.context.add("Item", "a"))
                try scene.reopen()
                #expect(try scene.context.one("Owner", "o").labels("items") == ["a"])
            }
        }

        private func expect<Proxy>(
            _ edits: [(String, (Proxy, Items) -> Void)], _ kind: StoreKind, _ shape: ModelBuilder.Shape,
            make: (NSManagedObject) -> Proxy, read: (Proxy) -> [String]
        ) throws {
            try kind.run(.owners(shape)) { scene in
                let owner = scene.context.add("Owner", "o")
                let all = "abcde".map { scene.context.add("Item", String($0)) }
                let items: Items = { $0.flatMap { name in all.filter { $0.label == String(name) } } }
                for (index, (expected, edit)) in edits.enumerated() {
                    owner["items"] = NSOrderedSet(array: items("abc"))
                    try scene.context.save()
                    scene.context.refreshAllObjects()
                    let proxy = make(owner)
                    edit(proxy, items)
                    #expect(read(proxy).joined() == expected, "edit \(index)")
                    #expect(
                        all.filter { $0["owner"] != nil }.labels.joined() == String(expected.sorted()), "edit \(index)")
                    try scene.context.save()
                    let stored = try scene.elsewhere { try $0.one("Owner", "o").labels("items") }
                    #expect(stored.joined() == expected, "edit \(index)")
                }
            }
        }
    }
}
