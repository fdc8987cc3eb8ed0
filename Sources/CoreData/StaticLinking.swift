import Foundation

/// Keeps these bridging conformances in a program that links Foundation statically. It is never called.
///
/// Only casts use them, so the linker would leave them out. An array would then be no property list, and no store
/// could be created.
package func keepFoundationBridges() -> [NSObject] {
    [[Any]()._bridgeToObjectiveC(), Set<Int>()._bridgeToObjectiveC(), Decimal()._bridgeToObjectiveC()]
}
