import Combine
import XCTest

final class CombineTests: PantryTestCase {
    func testCombineIsOpenCombine() {
        XCTAssertEqual(String(reflecting: AnyCancellable.self), "OpenCombine.AnyCancellable")
    }

    func testAnObjectPublishesBeforeASetterAndAfterARollback() throws {
        let honey = item("Honey")
        try context.save()
        var seen: [String] = []
        let subscription = honey.objectWillChange.sink { seen.append(honey.name) }
        honey.name = "Jam"
        context.rollback()
        subscription.cancel()
        honey.name = "Salt"
        XCTAssertEqual(seen, ["Honey", "Honey"])
    }
}
