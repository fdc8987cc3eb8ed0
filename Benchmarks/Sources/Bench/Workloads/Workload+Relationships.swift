import CoreData

extension Workload {
    private final class RawParent {
        let key: Int64
        let name: String
        var children: [RawChild] = []

        init(_ row: Statement) { (key, name) = (row.integer(0), row.text(1)) }
    }

    private final class RawChild {
        let key: Int64
        let name: String
        let value: Int64

        init(_ row: Statement) { (key, name, value) = (row.integer(2), row.text(3), row.integer(4)) }
    }

    static var walk: Workload {
        reading("walk", limit: 1.6, store: families) { database, _ in
            let join = Statement(
                """
                SELECT p.Z_PK, p.ZNAME, c.Z_PK, c.ZNAME, c.ZVALUE FROM ZPARENT p \
                LEFT JOIN ZCHILD c ON c.ZPARENT = p.Z_PK ORDER BY p.Z_PK
                """, in: database)
            var parents: [RawParent] = []
            while join.step() {
                if parents.last?.key != join.integer(0) { parents.append(RawParent(join)) }
                parents.last?.children.append(RawChild(join))
            }
            return parents.reduce(0) { sum, parent in
                parent.children.reduce(sum + Int64(parent.name.utf8.count)) {
                    $0 + $1.value + Int64($1.name.utf8.count)
                }
            }
        } product: { context, _ in
            let request = NSFetchRequest<Parent>(entityName: "Parent")
            request.relationshipKeyPathsForPrefetching = ["children"]
            return try context.fetch(request).reduce(0) { sum, parent in
                parent.children.reduce(sum + Int64(parent.name.utf8.count)) {
                    $0 + $1.value + Int64($1.name.utf8.count)
                }
            }
        }
    }

    private static func families(_ scale: Double) throws -> Store {
        let store = try Store()
        try store.withContext { context in
            for number in 0..<scale.of(2000) {
                let parent = Parent(context: context)
                parent.name = Sample.text(number)
                for value in 0..<100 {
                    let child = Child(context: context)
                    (child.name, child.value, child.parent) = (Sample.text(value), Int64(value), parent)
                }
                if number % 100 == 99 { try context.save() }
            }
            try context.save()
        }
        return store
    }
}
