import CoreData

/// Ten attributes. All workloads that name no other table use this one.
protocol RecordValues: Values {
    var second: Int64 { get set }
    var third: Int64 { get set }
    var width: Double { get set }
    var height: Double { get set }
    var name: String { get set }
    var city: String { get set }
    var street: String { get set }
}

extension RecordValues {
    var restOfChecksum: Int64 {
        second &+ third &+ Int64(width + height) &+ Int64(name.utf8.count + city.utf8.count + street.utf8.count)
    }

    func fillRest(_ number: Int) {
        (second, third, width, height) = (
            Int64(number % 1000), Int64(-number), Double(number) + 0.5, Double(number % 97) + 0.25
        )
        (name, city, street) = (Sample.text(number), Sample.text(number + 1), Sample.text(number + 2))
    }
}

@objc(Record)
final class Record: NSManagedObject, ManagedValues, RecordValues {
    static let entityName: String = "Record"

    @NSManaged var code: Int64
    @NSManaged var first: Int64
    @NSManaged var note: String
    @NSManaged var second: Int64
    @NSManaged var third: Int64
    @NSManaged var width: Double
    @NSManaged var height: Double
    @NSManaged var name: String
    @NSManaged var city: String
    @NSManaged var street: String
}

final class RawRecord: RawRow, RecordValues {
    static let entity: String = "Record"
    static let restOfColumns: [String] = ["ZSECOND", "ZTHIRD", "ZWIDTH", "ZHEIGHT", "ZNAME", "ZCITY", "ZSTREET"]

    var key: Int64 = 0
    var code: Int64 = 0
    var first: Int64 = 0
    var note: String = ""
    var second: Int64 = 0
    var third: Int64 = 0
    var width: Double = 0
    var height: Double = 0
    var name: String = ""
    var city: String = ""
    var street: String = ""

    func readRest(_ row: some ResultRow) {
        (second, third, width, height) = (row.integer(4), row.integer(5), row.double(6), row.double(7))
        (name, city, street) = (row.text(8), row.text(9), row.text(10))
    }

    func bindRest(to statement: Statement) {
        statement.bind(second, third, width, from: 5)
        statement.bind(height, 8)
        statement.bind(name, city, street, from: 9)
    }
}
