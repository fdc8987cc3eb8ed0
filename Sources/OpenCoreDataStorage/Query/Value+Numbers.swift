import Foundation
import OpenCoreDataSchema

extension Value {
    /// The zero whose arithmetic is that of the type.
    package static func zero(of type: AttributeType) -> Value {
        type.isInteger ? .integer(0) : type == .decimal ? .decimal(0) : .real(0)
    }

    /// A SQL store keeps such a value as nil.
    package var isNotANumber: Bool {
        switch self {
        case .real(let real): real.isNaN
        case .decimal(let decimal): decimal.isNaN
        default: false
        }
    }
}
