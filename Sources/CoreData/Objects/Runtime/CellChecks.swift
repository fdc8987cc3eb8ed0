import OpenCoreDataSchema
import OpenCoreDataStorage

/// The validation of attributes that a row alone can answer: that a value is there, and that its type can hold it.
struct CellChecks {
    private struct Check {
        let slot: Int
        let type: AttributeType
        let isRequired: Bool
    }

    private let checks: [Check]

    init(_ attributes: [Property]) {
        checks = attributes.map { Check(slot: $0.slot, type: $0.type, isRequired: !$0.definition.isOptional) }
    }

    /// Whether these checks are all the validation that the property needs.
    static func suffice(for property: Property) -> Bool {
        property.kind == .attribute && property.hasCell && property.container == nil
            && property.definition.validationRules.isEmpty
    }

    func accept(_ row: Row, allowingNil: Bool = false) -> Bool {
        checks.allSatisfy { check in
            switch row.kind(at: check.slot) {
            case .null: allowingNil || !check.isRequired
            case .integer: check.type == .integer64 || Value.integer(row.integer(at: check.slot)).fits(check.type)
            case .real:
                Value.real(row.real(at: check.slot)).fits(check.type)
                    && !(check.isRequired && row.real(at: check.slot).isNaN)
            default: true
            }
        }
    }
}
