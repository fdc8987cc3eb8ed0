import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// Stands in for Objective-C's pointer type in validation methods.
public typealias AutoreleasingUnsafeMutablePointer<Pointee> = UnsafeMutablePointer<Pointee>

extension NSManagedObject {
    final func validate(_ value: AutoreleasingUnsafeMutablePointer<AnyObject?>, forKey key: String) throws {
        try checkKey(key)
        guard let property = runtime.entity.property(named: key) else { return }
        try runtime.validators.first { $0.property == property }?.validate(value, of: self)
        var failures = Failures(object: self)
        failures.check(value.pointee, for: property)
        try NSError.throwValidation(failures.errors)
    }

    final func validateProperties() throws {
        fireFault()
        if !runtime.mayHaveValidators, runtime.furtherValidatedProperties.isEmpty, runtime.cellChecks.accept(row) {
            return
        }
        var failures = Failures(object: self)
        for validator in runtime.validators {
            do {
                try validator.validate(self)
            } catch {
                failures.errors.append(error)
            }
        }
        for property in runtime.cellChecks.accept(row)
            ? runtime.furtherValidatedProperties : runtime.validatedProperties
        {
            if property.kind == .toMany {
                validate(toMany: property, &failures)
            } else if isNil(property) {
                // The elements of a composite that is nil as a whole are not missed.
                let isExcused = property.container.map { isNil(runtime.schema.properties[$0]) } ?? false
                if !isExcused { failures.checkMissing(property) }
                continue
            } else if property.kind == .toOne {
                validate(toOne: property, &failures)
            } else if property.hasCell, property.type.isNumeric || property.type == .date {
                failures.checkRange(of: row[property.slot], property)
            }
            if !property.definition.validationRules.isEmpty {
                failures.checkRules(of: property, value: value(of: property))
            }
        }
        try NSError.throwValidation(failures.errors)
    }

    final func validateDeleteRules() throws {
        var failures = Failures(object: self)
        for relationship in runtime.entity.relationships where relationship.relationship?.deleteRule == .deny {
            guard destinations(of: relationship).contains(where: { $0.isLive && $0 !== self && $0.exists }) else {
                continue
            }
            failures.add(.relationshipDeniedDelete, relationship, "denies the deletion while it has a destination")
        }
        try NSError.throwValidation(failures.errors)
    }

    final func isNil(_ property: Property) -> Bool {
        if property.hasCell { return row.kind(at: property.slot) == .null }
        return property.isComposite ? property.elements.allSatisfy(isNil) : box(for: property).value == nil
    }

    /// False for a fault whose row turns out to be gone.
    private var exists: Bool {
        fireFault()
        return isLive
    }

    private func validate(toOne relationship: Property, _ failures: inout Failures) {
        guard case .destination(let destination)? = self[attachment: relationship] else { return }
        let isNew = snapshot.map { !row.hasSameCell(at: relationship.slot, as: $0) } ?? !state.isStored
        if isNew { failures.checkLink(to: destination, relationship) }
    }

    /// An unchanged to-many is not loaded just to count it.
    private func validate(toMany relationship: Property, _ failures: inout Failures) {
        guard case .toMany(let toMany)? = self[attachment: relationship], toMany.isChanged else {
            if !state.isStored { failures.check(count: 0, of: relationship) }
            return
        }
        if relationship.isStored {
            // A deleted member is simply left out, unless its own deletion has been dealt with already.
            for member in toMany.additions where member.change != .deleted || relationship.inverse != nil {
                failures.checkLink(to: member, relationship)
            }
        }
        guard let limits = relationship.relationship, limits.minCount > 0 || limits.maxCount > 0 else { return }
        failures.check(count: destinations(of: relationship).count(where: \.isLive), of: relationship)
    }
}

/// Collects what is wrong with one object.
private struct Failures {
    let object: NSManagedObject
    var errors: [any Error] = []

    mutating func add(_ code: ErrorCode, _ property: Property, _ problem: String, userInfo: [String: Any] = [:]) {
        var userInfo = userInfo
        userInfo[NSValidationObjectErrorKey] = object
        userInfo[NSValidationKeyErrorKey] = property.name
        errors.append(code.error("\(object.runtime.entity.name).\(property.name) \(problem).", userInfo: userInfo))
    }

    /// Checks a value that the object does not hold.
    mutating func check(_ value: Any?, for property: Property) {
        let constant = Constant(value)
        if property.kind == .toMany {
            check(count: object.members(in: value, of: property).count, of: property)
        } else if constant == .null {
            checkMissing(property)
        } else if property.type == .composite {
            guard let values = try? object.runtime.schema.elementValues(in: value, of: property) else {
                return add(.validation, property, "must be a dictionary of its elements")
            }
            guard values.values.contains(where: { Constant($0) != .null }) else { return checkMissing(property) }
            for element in property.elements { check(values[element.definition.name], for: element) }
        } else if property.kind == .attribute, property.type != .transformable, property.type != .undefined {
            if let stored = Value(constant, for: property) {
                checkRange(of: stored, property)
            } else {
                add(.validation, property, "must be of type \(property.type.name)")
            }
        }
        if constant != .null { checkRules(of: property, value: value) }
    }

    mutating func checkMissing(_ property: Property) {
        // A composite without elements could never have a value.
        guard !property.definition.isOptional, !property.isDerived, !property.isComposite || !property.elements.isEmpty
        else { return }
        add(.missingMandatoryProperty, property, "is a required value")
    }

    mutating func checkLink(to destination: NSManagedObject, _ relationship: Property) {
        if !destination.isLive {
            add(
                .validation, relationship, "refers to a deleted object",
                userInfo: [NSValidationValueErrorKey: destination])
        } else if destination.graph !== object.graph {
            add(.validation, relationship, "refers to an object that is not in the same context")
        }
    }

    mutating func check(count: Int, of property: Property) {
        guard let limits = property.relationship else { return }
        if count < limits.minCount, count > 0 || !property.definition.isOptional {
            add(.relationshipLacksMinimumCount, property, "needs at least \(limits.minCount) objects")
        } else if limits.maxCount > 0, count > limits.maxCount {
            add(.relationshipExceedsMaximumCount, property, "allows at most \(limits.maxCount) objects")
        }
    }

    mutating func checkRange(of value: Value, _ attribute: Property) {
        guard !value.isMissingNumber(for: attribute) else {
            return add(.missingMandatoryProperty, attribute, "is a required value, and NaN would be stored as nil")
        }
        guard !value.fits(attribute.type), let number = value.double else { return }
        guard attribute.type != .date else { return add(.invalidDate, attribute, "is not a valid date") }
        add(
            number < 0 ? .numberTooSmall : .numberTooLarge, attribute, "is outside the range of \(attribute.type.name)",
            userInfo: [NSValidationValueErrorKey: value.publicValue(as: attribute.type) ?? NSNull()])
    }

    mutating func checkRules(of property: Property, value: Any?) {
        // An invalid date has its own failure. Foundation would trap on printing an error that held it.
        guard let value, (value as? Date)?.timeIntervalSinceReferenceDate.isNaN != true else { return }
        for rule in property.definition.validationRules {
            do {
                guard try !rule.predicate.evaluate(with: value) else { continue }
            } catch {
                // The rule's own code and message would tell the user that the value breaks it.
                let cause = "cannot be checked: \(error.localizedDescription)"
                add(.validation, property, cause, userInfo: [NSUnderlyingErrorKey: error])
                continue
            }
            var code = ErrorCode.validation
            var problem = "must satisfy \(rule.predicate.format)"
            switch rule.warning {
            case .integer(let number): code = ErrorCode(rawValue: Int(number)) ?? code
            case .string(let message): problem += ": \(message)"
            default: break
            }
            let details = [
                NSValidationValueErrorKey: value, NSValidationPredicateErrorKey: NSPredicate.make(rule.predicate),
            ]
            add(code, property, problem, userInfo: details)
        }
    }
}

extension NSError {
    /// Throws one failure as itself, and several as a flat list under `NSDetailedErrorsKey`.
    static func throwValidation(_ failures: [any Error]) throws {
        guard failures.count > 1 else { return try failures.first.map { throw $0 } ?? () }
        let errors = failures.flatMap { failure -> [NSError] in
            let error = failure as NSError
            guard error.domain == NSCocoaErrorDomain, error.code == NSValidationMultipleErrorsError else {
                return [error]
            }
            return error.userInfo[NSDetailedErrorsKey] as? [NSError] ?? [error]
        }
        let summary = errors.prefix(3).map(\.localizedDescription).joined(separator: " ")
        throw ErrorCode.multipleErrors.error(
            "\(errors.count) validation errors occurred. \(summary)", userInfo: [NSDetailedErrorsKey: errors])
    }
}
