import CoreData

/// The properties that the managed class and the baseline's class share, so that both run the same code on them.
protocol RecordValues: AnyObject {
    var code: Int64 { get set }
    var first: Int64 { get set }
    var second: Int64 { get set }
    var third: Int64 { get set }
    var width: Double { get set }
    var height: Double { get set }
    var name: String { get set }
    var city: String { get set }
    var street: String { get set }
    var note: String { get set }
}

extension RecordValues {
    /// Reads every property.
    var checksum: Int64 {
        code &+ first &+ second &+ third &+ Int64(width + height)
            &+ Int64(name.utf8.count + city.utf8.count + street.utf8.count + note.utf8.count)
    }

    /// Sets every property.
    func fill(_ number: Int) {
        (code, first, second, third) = (Int64(number), Int64(number * 7), Int64(number % 1000), Int64(-number))
        (width, height) = (Double(number) + 0.5, Double(number % 97) + 0.25)
        (name, city) = (Sample.text(number), Sample.text(number + 1))
        (street, note) = (Sample.text(number + 2), Sample.text(number + 3))
    }
}

enum Sample {
    /// Made beforehand, so that neither side is timed formatting them.
    private static let texts: [String] = (0..<4096).map { "text number \(10_000_000 + $0)" }

    /// 20 bytes.
    static func text(_ number: Int) -> String { texts[number & 4095] }
}

@objc(Record)
final class Record: NSManagedObject, RecordValues {
    @NSManaged var code: Int64
    @NSManaged var first: Int64
    @NSManaged var second: Int64
    @NSManaged var third: Int64
    @NSManaged var width: Double
    @NSManaged var height: Double
    @NSManaged var name: String
    @NSManaged var city: String
    @NSManaged var street: String
    @NSManaged var note: String

    static func request(_ predicate: NSPredicate? = nil, isSorted: Bool = false) -> NSFetchRequest<Record> {
        let request = NSFetchRequest<Record>(entityName: "Record")
        request.predicate = predicate
        if isSorted { request.sortDescriptors = [NSSortDescriptor(key: "code", ascending: true)] }
        return request
    }
}

@objc(Parent)
final class Parent: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var children: Set<Child>
}

@objc(Child)
final class Child: NSManagedObject {
    @NSManaged var name: String
    @NSManaged var value: Int64
    @NSManaged var parent: Parent?
}

@objc(Shelf)
final class Shelf: NSManagedObject {
    @NSManaged var number: Int64
    @NSManaged var volumes: NSOrderedSet

    var editableVolumes: NSMutableOrderedSet { mutableOrderedSetValue(forKey: "volumes") }
}

@objc(Volume)
final class Volume: NSManagedObject {
    @NSManaged var number: Int64
    @NSManaged var shelf: Shelf?
}
