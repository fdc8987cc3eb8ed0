import Foundation
import OpenCoreDataStorage

/// The cell of an attribute that allows external storage: a prefix byte, then the bytes or a file's name.
enum ExternalCell {
    private static let inlinePrefix: UInt8 = 1
    private static let filePrefix: UInt8 = 2

    static func inline(_ data: Data) -> Data { [inlinePrefix] + data }

    static func reference(to name: String) -> Data { Data([filePrefix] + name.utf8 + [0]) }

    /// A cell with neither prefix is taken as the bytes themselves.
    static func decode(_ cell: UnsafeRawBufferPointer) -> (kind: Row.Kind, content: UnsafeRawBufferPointer) {
        switch cell.first {
        case inlinePrefix: (.bytes, UnsafeRawBufferPointer(rebasing: cell.dropFirst()))
        case filePrefix: (.external, UnsafeRawBufferPointer(rebasing: cell.dropFirst().prefix { $0 != 0 }))
        default: (.bytes, cell)
        }
    }
}
