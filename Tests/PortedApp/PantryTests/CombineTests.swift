import Combine
import XCTest

final class CombineTests: XCTestCase {
    func testCombineIsOpenCombine() {
        XCTAssertEqual(String(reflecting: AnyCancellable.self), "OpenCombine.AnyCancellable")
    }
}
