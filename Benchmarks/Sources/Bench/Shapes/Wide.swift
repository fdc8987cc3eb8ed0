import CoreData

/// Thirty attributes.
protocol WideValues: Values {
    var count1: Int64 { get set }
    var size1: Double { get set }
    var text1: String { get set }
    var count2: Int64 { get set }
    var size2: Double { get set }
    var text2: String { get set }
    var count3: Int64 { get set }
    var size3: Double { get set }
    var text3: String { get set }
    var count4: Int64 { get set }
    var size4: Double { get set }
    var text4: String { get set }
    var count5: Int64 { get set }
    var size5: Double { get set }
    var text5: String { get set }
    var count6: Int64 { get set }
    var size6: Double { get set }
    var text6: String { get set }
    var count7: Int64 { get set }
    var size7: Double { get set }
    var text7: String { get set }
    var count8: Int64 { get set }
    var size8: Double { get set }
    var text8: String { get set }
    var count9: Int64 { get set }
    var size9: Double { get set }
    var text9: String { get set }
}

extension WideValues {
    var restOfChecksum: Int64 {
        func sum(_ count: Int64, _ size: Double, _ text: String) -> Int64 {
            count &+ Int64(size) &+ Int64(text.utf8.count)
        }
        return sum(count1, size1, text1) &+ sum(count2, size2, text2) &+ sum(count3, size3, text3)
            &+ sum(count4, size4, text4) &+ sum(count5, size5, text5) &+ sum(count6, size6, text6)
            &+ sum(count7, size7, text7) &+ sum(count8, size8, text8) &+ sum(count9, size9, text9)
    }

    func fillRest(_ number: Int) {
        func values(_ number: Int) -> (Int64, Double, String) {
            (Int64(number), Double(number) + 0.5, Sample.text(number))
        }
        (count1, size1, text1) = values(number + 1)
        (count2, size2, text2) = values(number + 2)
        (count3, size3, text3) = values(number + 3)
        (count4, size4, text4) = values(number + 4)
        (count5, size5, text5) = values(number + 5)
        (count6, size6, text6) = values(number + 6)
        (count7, size7, text7) = values(number + 7)
        (count8, size8, text8) = values(number + 8)
        (count9, size9, text9) = values(number + 9)
    }
}

@objc(Wide)
final class Wide: NSManagedObject, ManagedValues, WideValues {
    static let entityName: String = "Wide"

    @NSManaged var code: Int64
    @NSManaged var first: Int64
    @NSManaged var note: String
    @NSManaged var count1: Int64
    @NSManaged var size1: Double
    @NSManaged var text1: String
    @NSManaged var count2: Int64
    @NSManaged var size2: Double
    @NSManaged var text2: String
    @NSManaged var count3: Int64
    @NSManaged var size3: Double
    @NSManaged var text3: String
    @NSManaged var count4: Int64
    @NSManaged var size4: Double
    @NSManaged var text4: String
    @NSManaged var count5: Int64
    @NSManaged var size5: Double
    @NSManaged var text5: String
    @NSManaged var count6: Int64
    @NSManaged var size6: Double
    @NSManaged var text6: String
    @NSManaged var count7: Int64
    @NSManaged var size7: Double
    @NSManaged var text7: String
    @NSManaged var count8: Int64
    @NSManaged var size8: Double
    @NSManaged var text8: String
    @NSManaged var count9: Int64
    @NSManaged var size9: Double
    @NSManaged var text9: String
}

final class RawWide: RawRow, WideValues {
    static let entity: String = "Wide"
    static let restOfColumns: [String] = [
        "ZCOUNT1", "ZSIZE1", "ZTEXT1", "ZCOUNT2", "ZSIZE2", "ZTEXT2", "ZCOUNT3", "ZSIZE3", "ZTEXT3", "ZCOUNT4",
        "ZSIZE4", "ZTEXT4", "ZCOUNT5", "ZSIZE5", "ZTEXT5", "ZCOUNT6", "ZSIZE6", "ZTEXT6", "ZCOUNT7", "ZSIZE7", "ZTEXT7",
        "ZCOUNT8", "ZSIZE8", "ZTEXT8", "ZCOUNT9", "ZSIZE9", "ZTEXT9",
    ]

    var key: Int64 = 0
    var code: Int64 = 0
    var first: Int64 = 0
    var note: String = ""
    var count1: Int64 = 0
    var size1: Double = 0
    var text1: String = ""
    var count2: Int64 = 0
    var size2: Double = 0
    var text2: String = ""
    var count3: Int64 = 0
    var size3: Double = 0
    var text3: String = ""
    var count4: Int64 = 0
    var size4: Double = 0
    var text4: String = ""
    var count5: Int64 = 0
    var size5: Double = 0
    var text5: String = ""
    var count6: Int64 = 0
    var size6: Double = 0
    var text6: String = ""
    var count7: Int64 = 0
    var size7: Double = 0
    var text7: String = ""
    var count8: Int64 = 0
    var size8: Double = 0
    var text8: String = ""
    var count9: Int64 = 0
    var size9: Double = 0
    var text9: String = ""

    func readRest(_ row: some ResultRow) {
        (count1, size1, text1) = (row.integer(4), row.double(5), row.text(6))
        (count2, size2, text2) = (row.integer(7), row.double(8), row.text(9))
        (count3, size3, text3) = (row.integer(10), row.double(11), row.text(12))
        (count4, size4, text4) = (row.integer(13), row.double(14), row.text(15))
        (count5, size5, text5) = (row.integer(16), row.double(17), row.text(18))
        (count6, size6, text6) = (row.integer(19), row.double(20), row.text(21))
        (count7, size7, text7) = (row.integer(22), row.double(23), row.text(24))
        (count8, size8, text8) = (row.integer(25), row.double(26), row.text(27))
        (count9, size9, text9) = (row.integer(28), row.double(29), row.text(30))
    }

    func bindRest(to statement: Statement) {
        statement.bind(count1, size1, text1, from: 5)
        statement.bind(count2, size2, text2, from: 8)
        statement.bind(count3, size3, text3, from: 11)
        statement.bind(count4, size4, text4, from: 14)
        statement.bind(count5, size5, text5, from: 17)
        statement.bind(count6, size6, text6, from: 20)
        statement.bind(count7, size7, text7, from: 23)
        statement.bind(count8, size8, text8, from: 26)
        statement.bind(count9, size9, text9, from: 29)
    }
}
