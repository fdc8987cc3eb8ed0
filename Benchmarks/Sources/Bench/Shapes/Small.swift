import CoreData

/// Five attributes.
protocol SmallValues: Values {
    var width: Double { get set }
    var name: String { get set }
}

extension SmallValues {
    var restOfChecksum: Int64 { Int64(width) &+ Int64(name.utf8.count) }

    func fillRest(_ number: Int) { (width, name) = (Double(number) + 0.5, Sample.text(number)) }
}

@objc(Small)
final class Small: NSManagedObject, ManagedValues, SmallValues {
    static let entityName: String = "Small"

    @NSManaged var code: Int64
    @NSManaged var first: Int64
    @NSManaged var note: String
    @NSManaged var width: Double
    @NSManaged var name: String
}

final class RawSmall: RawRow, SmallValues {
    static let entity: String = "Small"
    static let restOfColumns: [String] = ["ZWIDTH", "ZNAME"]

    var key: Int64 = 0
    var code: Int64 = 0
    var first: Int64 = 0
    var note: String = ""
    var width: Double = 0
    var name: String = ""

    func readRest(_ row: some ResultRow) { (width, name) = (row.double(4), row.text(5)) }

    func bindRest(to statement: Statement) {
        statement.bind(width, 5)
        statement.bind(name, 6)
    }
}
