import Foundation

/// A property list value. Unlike Foundation's, it exposes the UIDs that keyed archives are made of, and keeps
/// Booleans, integers and reals apart.
package enum PropertyList: Hashable, Sendable {
    case boolean(Bool)
    case integer(Int64)
    /// Above `Int64.max`.
    case largeInteger(UInt64)
    case real(Double)
    case date(Date)
    case string(String)
    case data(Data)
    case uid(Int)
    case array([PropertyList])
    case dictionary([String: PropertyList])

    static let depthLimit: Int = 64
    package static let binaryMagic: [UInt8] = Array("bplist00".utf8)

    static var tooDeep: FormatError { FormatError("its property list is nested too deeply") }

    package subscript(key: String) -> PropertyList? {
        if case .dictionary(let entries) = self { entries[key] } else { nil }
    }

    package var string: String? {
        if case .string(let string) = self { string } else { nil }
    }
}
