import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A batch skips validation, so these checks keep out what a row could not give back as it was written.
extension Schema {
    /// The attribute that a batch may write under this name.
    package func writableAttribute(named name: String, of entity: Entity) throws -> Property {
        guard let property = entity.property(named: name) else {
            throw ErrorCode.general.error(entity.unknownKeyMessage(name))
        }
        guard property.kind == .attribute, property.isStored, !property.isDerived else { throw unwritable(property) }
        return property
    }

    package func unwritable(_ property: Property) -> NSError {
        let kind = property.kind != .attribute ? kindName(of: property) : property.isStored ? "derived" : "transient"
        return ErrorCode.general.error("A batch request cannot set \(qualifiedName(of: property)), which is \(kind).")
    }

    package func overlap(in entity: Entity) -> NSError {
        ErrorCode.general.error(
            "A batch request cannot set both a composite attribute of \(entity.name) and one of its elements.")
    }

    /// The stored form of a constant.
    package func cell(_ constant: Constant, for attribute: Property) throws -> Value {
        guard let value = Value(constant, for: attribute) else {
            throw mismatch(attribute, given: Binding.kind(of: constant))
        }
        try checkRange(of: value, for: attribute)
        return value
    }

    package func checkRange(of value: Value, for attribute: Property) throws {
        guard !value.isMissingNumber(for: attribute) else { throw missingNumber(attribute) }
        guard !value.fits(attribute.type), let number = value.double else { return }
        let code: ErrorCode = attribute.type == .date ? .invalidDate : number < 0 ? .numberTooSmall : .numberTooLarge
        throw code.error("A value for \(qualifiedName(of: attribute)) is outside the range of \(attribute.type.name).")
    }

    func missingNumber(_ attribute: Property) -> NSError {
        ErrorCode.missingMandatoryProperty.error(
            "\(qualifiedName(of: attribute)) is a required value, and what is not a number would be stored as nil.")
    }

    func mismatch(_ attribute: Property, given: String) -> NSError {
        ErrorCode.general.error(
            "\(qualifiedName(of: attribute)) is of type \(attribute.type.name), and cannot be set to \(given).")
    }
}

extension Property {
    var needsNumber: Bool { hasCell && !definition.isOptional && type.isNumeric }
}

extension Value {
    /// What the attribute holds when it is given the constant, or nil when the types do not fit.
    ///
    /// NaN is kept where a number is required, even a decimal one, so that it can be refused by name.
    package init?(_ constant: Constant, for attribute: Property) {
        let isNaN =
            switch constant {
            case .decimal(let decimal): decimal.isNaN
            case .double(let double): double.isNaN
            default: false
            }
        guard isNaN, attribute.needsNumber else {
            self.init(constant, storedAs: attribute.type)
            return
        }
        self = .real(.nan)
    }

    /// Whether it is NaN in a required number. Stores keep NaN as nil, which would leave the object invalid.
    package func isMissingNumber(for attribute: Property) -> Bool {
        guard case .real(let real) = self else { return false }
        return real.isNaN && attribute.needsNumber
    }

    /// False for a number beyond the range of the type, and for a date that is not a number.
    package func fits(_ type: AttributeType) -> Bool {
        switch (self, type) {
        case (.integer(let integer), .integer16): Int16(exactly: integer) != nil
        case (.integer(let integer), .integer32): Int32(exactly: integer) != nil
        case (.real, .integer16), (.real, .integer32), (.real, .integer64), (.real, .decimal): false
        case (.real(let real), .float): Float(real).isFinite || !real.isFinite
        case (.real(let real), .date): !real.isNaN
        default: true
        }
    }
}
