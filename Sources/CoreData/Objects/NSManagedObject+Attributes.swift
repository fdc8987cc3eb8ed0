import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

extension NSManagedObject {
    final func attributeValue(_ attribute: Property) -> Any? {
        guard attribute.hasCell else {
            guard attribute.isComposite else { return box(for: attribute).value }
            if let values = attribute.assemble(attributeValue) { return values }
            return self[attachment: attribute] == nil ? nil : [String: Any]()
        }
        guard attribute.type == .transformable || attribute.isExternal else {
            return row[attribute.slot].publicValue(as: attribute.type)
        }
        if case .box(let box)? = self[attachment: attribute] { return box.value }
        guard row.kind(at: attribute.slot) != .null, let value = decode(row[attribute.slot], of: attribute) else {
            return nil
        }
        graph?.readFailures.didRead(attribute, of: self)
        self[attachment: attribute] = .box(ValueBox(value))
        return value
    }

    /// Nil for a value that cannot be read. The context then keeps the error, so that no save builds on that nil.
    final func decode(_ stored: Value, of attribute: Property) -> Any?? {
        let store = origin?.store?.backing
        do {
            do {
                return .some(try stored.publicValue(of: attribute, in: runtime.schema, store: store))
            } catch {
                // Files are read late, so another writer may have replaced or deleted this one since the row was.
                guard case .external = stored, let store else { throw error }
                let current = try store.rows(for: [key.untagged]).first?[attribute.slot] ?? .null
                guard current != stored else { throw error }
                return .some(try current.publicValue(of: attribute, in: runtime.schema, store: store))
            }
        } catch {
            // The file of a deleted object goes with its row, and no save can build on that object.
            if !state.isGone {
                graph?.readFailures.add(error, object: self, attribute: attribute, cell: stored)
            }
            return nil
        }
    }

    final func setAttribute(_ attribute: Property, to value: Any?, isTracked: Bool) {
        guard attribute.type != .composite else { return setComposite(attribute, to: value, isTracked: isTracked) }
        let constant = Constant(value)
        if constant == .null, hidesStoredValue(attribute) { return }
        if isTracked { prepareChange(of: attribute) }
        if attribute.type == .transformable || attribute.type == .undefined || attribute.type == .objectID {
            setBoxed(attribute, to: constant == .null ? nil : value, isTracked: isTracked)
        } else {
            guard let stored = Value(constant, for: attribute) else {
                fatalError(
                    "\(runtime.schema.qualifiedName(of: attribute)) is of type \(attribute.type.name), "
                        + "and cannot be set to a value of type \(value.map { "\(type(of: $0))" } ?? "nil").")
            }
            if attribute.hasCell {
                prepareCellChange()
                row[attribute.slot] = stored
                if attribute.isExternal { self[attachment: attribute] = nil }
            } else {
                setBoxed(attribute, to: stored.publicValue(as: attribute.type), isTracked: isTracked)
            }
        }
        if isTracked { noteChange() } else { noteUntrackedChange() }
    }

    /// Whether the attribute reads as nil though the store has something: text that is no URL, or data for which the
    /// transformer gave nil, which is the only way in which it can fail. Setting nil again must not erase that.
    private func hidesStoredValue(_ attribute: Property) -> Bool {
        guard attribute.hasCell, row.kind(at: attribute.slot) != .null else { return false }
        if case .box(let box)? = self[attachment: attribute] { return box.value == nil }
        return attribute.type == .uri && row[attribute.slot].constant(as: .uri) == .null
    }

    private func setComposite(_ composite: Property, to value: Any?, isTracked: Bool) {
        let values: [String: Any]
        do {
            values = try runtime.schema.elementValues(in: value, of: composite)
        } catch {
            fatalError(error.localizedDescription)
        }
        for element in composite.elements {
            setAttribute(element, to: values[element.definition.name], isTracked: isTracked)
        }
        let isCleared = Constant(value) == .null
        guard !composite.isStored else {
            self[attachment: composite] = !isCleared && isNil(composite) ? .emptyComposite : nil
            return
        }
        if isTracked { prepareChange(of: composite) }
        setBoxed(composite, to: isCleared ? nil : values, isTracked: isTracked)
        if isTracked { noteChange() } else { noteUntrackedChange() }
    }

    private func setBoxed(_ attribute: Property, to value: Any?, isTracked: Bool) {
        let box = box(for: attribute)
        if attribute.hasCell {
            // The bytes are made when the object is saved. Until then the cell only tells nil from not nil.
            box.beginChange()
            prepareCellChange()
            row[attribute.slot] = value == nil ? .null : .bytes(Data())
        } else if isTracked, !state.isAwakening {
            box.beginChange()
        }
        box.value = value
    }

    /// Gives a new object the defaults that a row cannot hold.
    final func applyTransformableDefaults() {
        for attribute in runtime.transformablesWithDefaults where self[attachment: attribute] == nil {
            setBoxed(attribute, to: runtime.schema.defaultValue(of: attribute).publicValue, isTracked: false)
        }
    }

    /// Writes the changed transformables into the row.
    final func encodeTransformables() throws {
        for index in attachments.indices {
            guard case .box(let box)? = attachments[index], box.isChanged, let value = box.value else { continue }
            let attribute = runtime.entity.properties[index]
            guard attribute.hasCell else { continue }
            row[attribute.slot] = .bytes(try attribute.transforming(in: runtime.schema) { try $0.data(from: value) })
        }
    }

    /// Changes a stored attribute to a value in its stored form.
    package final func setCell(_ cell: Value, of attribute: Property) {
        prepareChange(of: attribute)
        prepareCellChange()
        row[attribute.slot] = cell
        self[attachment: attribute] = nil
        noteChange()
    }

    @inline(__always)
    final func prepareChange(of attribute: Property) {
        willChange(attribute)
        keepFormerState { $0.keepValue(of: attribute) }
    }

    @inline(__always)
    final func prepareCellChange() {
        if snapshot == nil, state.isStored { snapshot = row }
    }
}

extension Value {
    /// The value as key-value coding gives it.
    func publicValue(as type: AttributeType) -> Any? {
        switch (self, type) {
        case (.real(let real), .float) where Double(Float(real)) == real: NSNumber(value: Float(real))
        case (.real(let real), .decimal) where real.isNaN: NSDecimalNumber.notANumber
        default: constant(as: type).publicValue
        }
    }

    /// Also reads an external file and decodes a transformable.
    func publicValue(of attribute: Property, in schema: Schema, store: (any ExternalFiles)?) throws -> Any? {
        var value = self
        if case .external(let name) = self {
            guard let store else {
                throw ErrorCode.storeOperation.error(
                    "\(schema.qualifiedName(of: attribute)) cannot be read, because its store was removed.")
            }
            value = .bytes(try store.externalData(named: name))
        }
        guard attribute.type == .transformable, case .bytes(let data) = value else {
            return value.publicValue(as: attribute.type)
        }
        return try attribute.transforming(in: schema) { try $0.value(from: data) }
    }
}

extension Property {
    /// Runs the attribute's transformer, adding the attribute's name to its errors.
    func transforming<Result>(in schema: Schema, _ body: (TransformableCoder) throws -> Result) throws
        -> Result
    {
        do {
            return try body(TransformableCoder(transformerName: attribute?.transformerName))
        } catch {
            throw ErrorCode.general.error(
                "\(schema.qualifiedName(of: self)) cannot be transformed. \(error.localizedDescription)",
                userInfo: [NSUnderlyingErrorKey: error])
        }
    }
}
