import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A property that holds one value, such as a string or a date.
open class NSAttributeDescription: NSPropertyDescription {
    final var attribute = AttributeDefinition(type: .undefined) {
        willSet { willEdit() }
    }

    /// The composite attribute that has this one as an element.
    weak var container: NSCompositeAttributeDescription?

    /// The type of the values. A stored attribute must be given one.
    open var attributeType: NSAttributeType {
        get { NSAttributeType(attribute.type) }
        set { attribute.type = newValue.schemaType }
    }

    /// The name of the values' class. By default it follows from the type.
    open var attributeValueClassName: String? {
        get { attribute.valueClassName ?? attribute.type.valueClassName }
        set { attribute.valueClassName = newValue }
    }

    /// The value that a new object starts with.
    open var defaultValue: Any? {
        get { attribute.defaultValue.publicValue }
        set { attribute.defaultValue = Constant(newValue) }
    }

    /// The name of the `ValueTransformer` that turns a transformable value into bytes. Nil means keyed archiving.
    open var valueTransformerName: String? {
        get { attribute.transformerName }
        set { attribute.transformerName = newValue }
    }

    /// Whether a store may keep a large binary or transformable value in a file of its own.
    open var allowsExternalBinaryDataStorage: Bool {
        get { attribute.allowsExternalStorage }
        set { attribute.allowsExternalStorage = newValue }
    }

    /// Whether persistent history is to keep the value of a deleted object. It is part of the version hash.
    open var preservesValueInHistoryOnDeletion: Bool {
        get { attribute.isPreservedOnDeletion }
        set { attribute.isPreservedOnDeletion = newValue }
    }

    /// Whether CloudKit encrypts the value when the model is used on Apple's platforms.
    open var allowsCloudEncryption: Bool {
        get { attribute.allowsCloudEncryption }
        set { attribute.allowsCloudEncryption = newValue }
    }

    override var kind: PropertyDefinition.Kind { .attribute(attribute) }

    override var isFrozen: Bool { super.isFrozen || container?.isFrozen == true }

    override func load(_ definition: PropertyDefinition) {
        super.load(definition)
        if case .attribute(let attribute) = definition.kind { self.attribute = attribute }
    }

    override func makeBlank() -> NSPropertyDescription { NSAttributeDescription() }
}

/// An attribute whose value the store computes from other properties, whenever a save or a batch request changes them.
///
/// An object shows the new value once it is refreshed. A value that the app sets is not stored.
open class NSDerivedAttributeDescription: NSAttributeDescription {
    /// What computes the value, such as `owner.name`, `canonical:(name)`, `items.@count`, `items.price.@sum` or `now()`.
    open var derivationExpression: NSExpression? {
        get { attribute.derivation.map { NSExpression.make($0) } }
        set { attribute.derivation = newValue?.tree }
    }

    override func makeBlank() -> NSPropertyDescription { NSDerivedAttributeDescription() }
}

/// An attribute that groups other attributes. Its value is a `[String: Any]` of the elements that are not nil.
///
/// Key paths such as `location.latitude` reach the elements, in key-value coding and in requests.
open class NSCompositeAttributeDescription: NSAttributeDescription {
    public override init() {
        super.init()
        attribute.type = .composite
    }

    /// The attributes in the group, which may be composite themselves.
    open var elements: [NSAttributeDescription] {
        get { storedElements }
        set { storedElements = newValue }
    }

    private var storedElements: [NSAttributeDescription] = [] {
        willSet {
            willEdit()
            let enclosing = Array(sequence(first: self, next: \.container))
            guard !newValue.contains(where: { element in enclosing.contains { $0 === element } }) else {
                fatalError("The composite attribute \"\(name)\" cannot contain itself.")
            }
        }
        didSet {
            for element in oldValue where element.container === self { element.container = nil }
            for element in elements { element.container = self }
        }
    }

    override var kind: PropertyDefinition.Kind {
        var attribute = attribute
        attribute.elements = elements.map(\.definition)
        return .attribute(attribute)
    }

    override func load(_ definition: PropertyDefinition) {
        super.load(definition)
        elements = attribute.elements.compactMap { NSPropertyDescription.make($0) as? NSAttributeDescription }
    }

    override func makeBlank() -> NSPropertyDescription { NSCompositeAttributeDescription() }
}
