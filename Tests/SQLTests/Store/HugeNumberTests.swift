import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

struct HugeNumberTests {
    @Test(arguments: [("1e30", Value.real(1e30)), ("-1e30", .real(-1e30)), ("\(Int64.max)", .integer(.max))])
    func anIntegerColumnIsNotClamped(stored: String, expected: Value) throws {
        let fixture = try Fixture()
        try fixture.raw("INSERT INTO ZBOOK (Z_PK, Z_ENT, ZPAGES) VALUES (1, 2, \(stored))")
        #expect(try fixture.row(ObjectKey(entity: 1, number: 1))[fixture.property("Book.pages").slot] == expected)
    }
}
