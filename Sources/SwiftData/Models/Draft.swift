import CoreData
import OpenCoreDataSchema

/// The values of a model that has not been inserted. They cannot be in a managed object yet, since that needs a schema.
///
/// No code of the app's runs while one of the unchecked properties is being changed.
@usableFromInline
final class Draft: ValueHolder {
    @exclusivity(unchecked) private(set) var layout: _ModelLayout
    /// The attributes that are `_Field.isPlain`, by `_Field.index`, in the form that the row takes.
    @exclusivity(unchecked) private var cells: [Value]
    /// The other attributes.
    private var values: [Int: Any]?
    /// The relationships that have been set, on both of their sides.
    var links: [Int: [Draft]] = [:]
    /// The models of a context that it was linked to when its insertion was taken back.
    var formerLinks: [Int: [any PersistentModel]] = [:]
    /// The links that an initializer made before the model's class was known.
    @exclusivity(unchecked) var postponed: [(field: _Field, models: [any PersistentModel])]?
    @exclusivity(unchecked) var reference: WeakReference = WeakReference()
    weak var group: DraftGroup?
    @exclusivity(unchecked) var extras: Extras?
    @exclusivity(unchecked) var issuedAddress: ObjectAddress?
    /// Where the values went when it was inserted.
    @exclusivity(unchecked) private(set) var object: ModelObject?
    @exclusivity(unchecked) private(set) var context: ModelContext?

    init(_ layout: _ModelLayout) {
        self.layout = layout
        cells = Array(repeating: .null, count: layout.fields.count)
    }

    var address: ObjectAddress {
        let address = issuedAddress ?? ObjectAddress(newFor: layout.name)
        issuedAddress = address
        return address
    }

    func noteAccess(to field: _Field) { registerAccess(to: field) }

    func requiredModel() -> any PersistentModel {
        if let model = reference.target as? any PersistentModel { return model }
        let made = layout.makeModel(_ModelStorage(draft: self, owner: group))
        reference.target = made
        return made
    }

    // MARK: Attributes

    /// Nil while it has not been set.
    subscript(field: _Field) -> Any? {
        get {
            guard field.isPlain, case .cells(let coder)? = field.storage else { return values?[field.index] }
            return try? .some(coder.decode(cells[field.index...field.index]) as Any)
        }
        set {
            if field.isPlain, case .cells(let coder)? = field.storage {
                cells[field.index] = newValue.flatMap { try? coder.cells(of: $0).first } ?? .null
            } else {
                values = values ?? [:]
                values?[field.index] = newValue
            }
        }
    }

    /// The short way for the commonest types, of which the compiler keeps one branch. False if it does not apply.
    @inlinable @inline(__always)
    func setCell<Given>(of field: _Field, to value: Given) -> Bool {
        guard let index = cellIndex(of: field) else { return false }
        switch value {
        case let text as String: setCell(at: index, text: text)
        case let number as Int: setCell(at: index, integer: Int64(number))
        case let number as Int64: setCell(at: index, integer: number)
        case let flag as Bool: setCell(at: index, integer: flag ? 1 : 0)
        case let number as Double: setCell(at: index, real: number)
        case let date as Date: setCell(at: index, real: date.timeIntervalSinceReferenceDate)
        default: return false
        }
        return true
    }

    /// Nil if the draft may be observed, has been inserted, or has yet to get a subclass's cells.
    @usableFromInline func cellIndex(of field: _Field) -> Int? {
        field.isPlain && extras == nil && field.index < cells.count ? field.index : nil
    }

    @usableFromInline func setCell(at index: Int, text: consuming String) { cells[index] = .text(text) }

    @usableFromInline func setCell(at index: Int, integer: Int64) { cells[index] = .integer(integer) }

    @usableFromInline func setCell(at index: Int, real: Double) { cells[index] = .real(real) }

    // MARK: Subclasses

    func postponesLink(to models: [any PersistentModel]) -> Bool {
        layout.parent != nil || models.contains { $0.modelContext?.stack.hasSubclasses(layout) == true }
    }

    func postpone(_ field: _Field, to models: [any PersistentModel]) {
        postponed = (postponed ?? []) + [(field, models)]
        if layout.parent == nil { models.lazy.compactMap(\.modelContext).first?.postponeInsertion(of: self) }
    }

    /// Takes over the values that subclasses' initializers have set.
    func absorb(_ parts: [Draft], as concrete: _ModelLayout) {
        guard object == nil else {
            fatalError("\(concrete.name) is not in the container's schema. List it among the models.")
        }
        layout = concrete
        cells += Array(repeating: .null, count: concrete.fields.count - cells.count)
        for part in parts {
            for field in part.layout.ownFields { self[field] = part[field] }
            postponed = (postponed ?? []) + (part.postponed ?? [])
            for (index, value) in part.extras?.memory ?? [:] { requiredExtras.memory[index] = value }
        }
    }

    // MARK: Inserting

    /// Inserts its attributes alone. Its model finds the object when it is next used.
    @discardableResult
    func makeObject(in context: ModelContext) -> ModelObject {
        let binding = trappingErrors { try context.stack.binding(of: layout) }
        let made = binding.makeObject()
        if let issuedAddress { made.assumeTemporaryNumber(issuedAddress.number) }
        made.setFirstValues(exchange(&cells, with: []), at: binding.plainSlots)
        if let values = values.take() {
            for (index, value) in values { made.write(value, of: layout.fields[index]) }
        }
        if let extras = extras.take() {
            (extras.unstorable, extras.decoded) = (made.extras?.unstorable ?? [:], made.extras?.decoded ?? [:])
            made.extras = extras
        }
        (object, self.context, made.reference) = (made, context, reference)
        context.managed.insert(made)
        // The engine lets a temporary ID outlast the save only if it has handed one out.
        if issuedAddress != nil { _ = made.objectID }
        return made
    }
}
