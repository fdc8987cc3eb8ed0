import OpenCoreDataFoundation

extension Value: Aggregable {
    package init(number: Number) {
        switch number {
        case .integer(let integer): self = .integer(integer)
        case .double(let double): self = double.isNaN ? .null : .real(double)
        case .decimal(let decimal): self = .decimal(decimal)
        }
    }

    package var number: Number {
        switch self {
        case .integer(let integer): .integer(integer)
        case .real(let real): .double(real)
        case .decimal(let decimal): Number(decimal)
        default: .undefined
        }
    }

    package func precedes(_ other: Value) -> Bool { compare(other) == .orderedAscending }
}
