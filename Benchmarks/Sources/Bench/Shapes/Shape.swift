import CoreData

/// A table to work on, and the classes that each side has for its rows.
struct Shape<Object: ManagedValues, Raw: RawRow> {
    /// Ends the names of its workloads.
    var suffix: String = ""
    var rows: Int = Workload.rows
    /// Otherwise the codes rise with the primary keys, and the index is only ever appended to.
    var isScattered: Bool = false

    /// Each number below the count gets another code below it.
    func code(of number: Int, among count: Int) -> Int64 {
        Int64(isScattered ? number * 2_654_435_761 % count : number)
    }

    func raw(_ count: Int) -> some Sequence<Raw> { (0..<count).lazy.map { Raw($0, code: code(of: $0, among: count)) } }

    func store(rows count: Int) throws -> Store {
        let store = try Store()
        Raw.insert(raw(count), into: Database(store.url, isTuned: true))
        return store
    }
}

protocol ManagedValues: NSManagedObject, Values {
    static var entityName: String { get }
}

extension ManagedValues {
    static func request(_ predicate: NSPredicate? = nil, isSorted: Bool = false) -> NSFetchRequest<Self> {
        let request = NSFetchRequest<Self>(entityName: entityName)
        request.predicate = predicate
        if isSorted { request.sortDescriptors = [NSSortDescriptor(key: "code", ascending: true)] }
        return request
    }
}
