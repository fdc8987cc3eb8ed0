import CoreData

/// Three attributes.
protocol SlimValues: Values {
}

extension SlimValues {
    var restOfChecksum: Int64 { 0 }

    func fillRest(_ number: Int) {}
}

@objc(Slim)
final class Slim: NSManagedObject, ManagedValues, SlimValues {
    static let entityName: String = "Slim"

    @NSManaged var code: Int64
    @NSManaged var first: Int64
    @NSManaged var note: String
}

final class RawSlim: RawRow, SlimValues {
    static let entity: String = "Slim"
    static let restOfColumns: [String] = []

    var key: Int64 = 0
    var code: Int64 = 0
    var first: Int64 = 0
    var note: String = ""

    func readRest(_ row: some ResultRow) {}

    func bindRest(to statement: Statement) {}
}
