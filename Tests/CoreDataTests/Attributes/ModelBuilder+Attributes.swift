import CoreData

extension NSAttributeDescription {
    static func element(
        _ name: String, _ type: AttributeType, _ configure: (NSAttributeDescription) -> Void = { _ in }
    ) -> NSAttributeDescription {
        let attribute = NSAttributeDescription()
        (attribute.name, attribute.type, attribute.isOptional) = (name, type, true)
        configure(attribute)
        return attribute
    }

    static func composite(
        _ name: String, _ elements: [NSAttributeDescription], _ configure: (NSAttributeDescription) -> Void = { _ in }
    ) -> NSAttributeDescription {
        let composite = NSCompositeAttributeDescription()
        (composite.name, composite.elements, composite.isOptional) = (name, elements, true)
        configure(composite)
        return composite
    }
}

extension ModelBuilder {
    func add(_ attributes: NSAttributeDescription..., to entity: String = "Item") -> ModelBuilder {
        self.entity(entity) { $0.properties += attributes }
    }

    func derived(
        _ entity: String, _ name: String, _ type: NSAttributeDescription.AttributeType, from format: String,
        _ configure: (NSAttributeDescription) -> Void = { _ in }
    ) -> ModelBuilder {
        let attribute = NSDerivedAttributeDescription()
        (attribute.name, attribute.type, attribute.isOptional) = (name, type, true)
        attribute.derivationExpression = NSExpression(format: format)
        configure(attribute)
        return add(attribute, to: entity)
    }
}
