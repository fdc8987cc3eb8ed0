import Foundation
import OpenCoreDataFoundation
import Testing

/// Calls by selector, with methods described as the adapter describes them.
struct SelectorCallTests {
    private final class Target: NSObject {}

    /// What a parameter of this type receives.
    private func received<Value>(_ argument: Any?, as _: Value.Type) throws -> Value? {
        let table = Table<Value>.table
        let method = try #require(table.method(for: Selector("take:")))
        return (try method(Table<Value>(), [argument]) as? [Value])?.first
    }

    private final class Table<Value>: NSObject {
        static var table: MemberTable {
            _ObjectiveC.describe(Table.self) { members in
                members.method("take:error:") { _, arguments in try [arguments[0] as Value] }
            }
            return _ObjectiveC.members(of: Table.self)
        }
    }

    @Test func argumentsAreBridgedToTheDeclaredTypes() throws {
        #expect(try received(Int16(7), as: NSNumber.self) == 7)
        #expect(try received(NSNumber(value: 7), as: NSNumber?.self) == 7)
        #expect(try received(NSNumber(value: 7), as: Int16.self) == 7)
        #expect(try received(Int64(7), as: Double.self) == 7)
        #expect(try received(NSNumber(value: true), as: Bool.self) == true)
        #expect(try received(Decimal(7), as: NSNumber.self)?.intValue == 7)
        #expect(try received(Decimal(7), as: NSDecimalNumber?.self)??.intValue == 7)
        #expect(try received(NSDecimalNumber(value: 7), as: Decimal.self) == 7)
        #expect(try received("a", as: NSString.self) == "a")
        #expect(try received(NSString("a"), as: String?.self) == "a")
        #expect(try received(Date.distantPast, as: NSDate.self) == NSDate(timeInterval: 0, since: .distantPast))
        #expect(try received(Data([1, 2]), as: NSMutableData.self).map { Data(referencing: $0) } == Data([1, 2]))
        let object = Target()
        #expect(try received(object, as: NSObject?.self) == object)
        #expect(try received(NSSet(object: object), as: Set<Target>.self) == [object])
        #expect(try received(Set([object]), as: NSSet.self)?.count == 1)
    }

    @Test func nilIsNilOrEmpty() throws {
        #expect(try received(nil, as: String?.self) == .some(nil))
        #expect(try received(NSNull(), as: NSNumber?.self) == .some(nil))
        #expect(try received(nil, as: String.self) == "")
        #expect(try received(nil, as: Data.self) == Data())
        #expect(try received(nil, as: NSNumber.self)?.intValue == 0)
    }

    @Test func aWrongTypeIsAnErrorWithoutTheValue() throws {
        let error = try #require(throws: NSError.self) { try received("secret", as: NSNumber.self) }
        #expect(error.localizedDescription == "Argument 1 of take:error: is of type NSNumber, and was given String.")
        #expect(failure { try received(nil, as: Target.self) }.contains("is of type Target, and was given nil"))
        #expect(failure { try received(NSNumber(value: 1.5), as: Int.self) }.contains("is of type Int, and was given"))
    }
}
