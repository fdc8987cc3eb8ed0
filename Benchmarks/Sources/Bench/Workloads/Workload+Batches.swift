import CoreData

extension Workload {
    static var batchInsert: Workload {
        writing("batch-insert", limit: 1.3, startsEmpty: true) { database, count in
            RawRecord.insert((0..<count).lazy.map { RawRecord($0) }, into: database)
        } product: { context, count in
            var numbers = (0..<count).makeIterator()
            let request = NSBatchInsertRequest(entityName: "Record") { (object: NSManagedObject) in
                guard let number = numbers.next(), let record = object as? Record else { return true }
                record.fill(number)
                return false
            }
            try context.execute(request)
        }
    }

    static var batchUpdate: Workload {
        writing("batch-update", limit: 1.3) { database, count in
            database.execute(
                "UPDATE ZRECORD SET ZFIRST = 1, ZNOTE = '\(Sample.text(0))', Z_OPT = Z_OPT + 1 WHERE ZCODE < \(count / 2)"
            )
        } product: { context, count in
            let request = NSBatchUpdateRequest(entityName: "Record")
            request.predicate = NSPredicate(format: "code < %d", count / 2)
            request.propertiesToUpdate = ["first": 1, "note": Sample.text(0)]
            try context.execute(request)
        }
    }

    static var batchDelete: Workload {
        writing("batch-delete", limit: 1.3) { database, count in
            database.execute("DELETE FROM ZRECORD WHERE ZCODE < \(count / 2)")
        } product: { context, count in
            let request = NSFetchRequest<NSFetchRequestResult>(entityName: "Record")
            request.predicate = NSPredicate(format: "code < %d", count / 2)
            try context.execute(NSBatchDeleteRequest(fetchRequest: request))
        }
    }
}
