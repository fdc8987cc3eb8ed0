import CoreData
import Foundation

/// Twelve saved items, numbered from 1, on three shelves, and a context that has loaded none of them.
///
/// Item n has the rank n % 3, the weight n / 2 and the price n / 10, stands on shelf n % 3 and has the tag n % 2.
/// Every fourth item is a book.
struct FetchFixture {
    let stack: GraphStack
    let context: NSManagedObjectContext

    static func run(_ type: String, _ body: (FetchFixture) throws -> Void) throws {
        let stack = try GraphStack(type)
        try stack.withContext { context in
            let fixture = FetchFixture(stack: stack, context: context)
            let shelves = (0..<3).map { fixture.insert("Shelf", ["serial": $0, "name": "shelf \($0)"]) }
            let tags = (0..<2).map { fixture.insert("Tag", ["serial": $0]) }
            for number in 1...12 {
                fixture.insert(
                    number % 4 == 0 ? "Book" : "Item",
                    [
                        "serial": number, "name": "item \(number)", "rank": number % 3, "weight": Double(number) / 2,
                        "price": Decimal(number) / 10, "date": Date(timeIntervalSinceReferenceDate: Double(number)),
                        "shelf": shelves[number % 3], "tags": NSSet(array: [tags[number % 2]]),
                    ])
            }
            try context.save()
        }
        try stack.withContext { try body(FetchFixture(stack: stack, context: $0)) }
    }

    @discardableResult
    func insert(_ entity: String, _ values: [String: Any]) -> NSManagedObject {
        let object = NSEntityDescription.insertNewObject(forEntityName: entity, into: context)
        object.setValuesForKeys(values)
        return object
    }

    func fetch(_ entity: String = "Item", _ configure: (NSFetchRequest<NSManagedObject>) -> Void = { _ in }) throws
        -> [NSManagedObject]
    {
        let request = NSFetchRequest<NSManagedObject>(entityName: entity)
        configure(request)
        return try context.fetch(request)
    }

    func serials(_ configure: (NSFetchRequest<NSManagedObject>) -> Void) throws -> [Int] {
        try fetch("Item", configure).map(\.graphSerial)
    }

    func serials(where format: String, _ arguments: Any?...) throws -> [Int] {
        let predicate = try NSPredicate(validating: format, arguments: arguments)
        return try serials { $0.predicate = predicate }
    }

    /// The message of the error that `body` throws, or an empty one.
    static func failure(_ body: () throws -> Any) -> String {
        do {
            _ = try body()
            return ""
        } catch {
            return error.localizedDescription
        }
    }
}
