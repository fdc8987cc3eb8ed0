import Foundation
import OpenCoreDataSchema

/// What happens to the objects at a relationship's destination when its source is deleted.
public enum NSDeleteRule: UInt, Sendable {
    /// They are left as they are, and may still refer to the deleted object.
    case noActionDeleteRule
    /// Their inverse relationship lets go of the deleted object.
    case nullifyDeleteRule
    /// They are deleted too.
    case cascadeDeleteRule
    /// The deletion cannot be saved while any of them remains.
    case denyDeleteRule
}

/// A property that refers to other managed objects.
///
/// A new relationship is an optional to-many that nullifies. Set `maxCount` to 1 for a to-one.
open class NSRelationshipDescription: NSPropertyDescription {
    /// Holds the names that the destination and the inverse had when they were set. They are used once the weak
    /// references are nil.
    private var relationship = RelationshipDefinition(destination: nil, maxCount: 0) {
        willSet { willEdit() }
    }
    // Weak, because relationships form cycles. The model keeps both alive.
    private weak var destination: NSEntityDescription?
    private weak var inverse: NSRelationshipDescription?

    /// The entity of the related objects. Within a model, this is always that model's entity of the name.
    open var destinationEntity: NSEntityDescription? {
        get {
            guard let model = owner?.model, destination?.model !== model else { return destination }
            return destinationName.flatMap { model.entitiesByName[$0] } ?? destination
        }
        set {
            relationship.destination = newValue?.name
            destination = newValue
        }
    }

    /// The relationship that leads back. Set it on both sides.
    open var inverseRelationship: NSRelationshipDescription? {
        get { inverseName.flatMap { destinationEntity?.property(named: $0) as? NSRelationshipDescription } ?? inverse }
        set {
            relationship.inverse = newValue?.name
            inverse = newValue
        }
    }

    /// What deleting an object does to the objects that it refers to.
    open var deleteRule: NSDeleteRule {
        get { NSDeleteRule(rawValue: relationship.deleteRule.rawValue) ?? .nullifyDeleteRule }
        set { relationship.deleteRule = DeleteRule(rawValue: newValue.rawValue) ?? .nullify }
    }

    /// The fewest objects that a to-many may hold when it is saved.
    open var minCount: Int {
        get { relationship.minCount }
        set { relationship.minCount = newValue }
    }

    /// The most objects that it may hold: 1 for a to-one, and 0 for a to-many without a limit.
    open var maxCount: Int {
        get { relationship.maxCount }
        set { relationship.maxCount = newValue }
    }

    /// Whether `maxCount` is anything but 1.
    open var isToMany: Bool { relationship.isToMany }

    /// Whether a to-many keeps its objects in order.
    open var isOrdered: Bool {
        get { relationship.isOrdered }
        set { relationship.isOrdered = newValue }
    }

    override var kind: PropertyDefinition.Kind {
        var relationship = relationship
        (relationship.destination, relationship.inverse) = (destinationName, inverseName)
        return .relationship(relationship)
    }

    override func load(_ definition: PropertyDefinition) {
        super.load(definition)
        if case .relationship(let relationship) = definition.kind { self.relationship = relationship }
    }

    override func makeBlank() -> NSPropertyDescription { NSRelationshipDescription() }

    /// Turns the names of the two ends into references, so that the link survives their renaming.
    func link(in entities: [String: NSEntityDescription]) {
        destination = destinationName.flatMap { entities[$0] }
        inverse = inverseName.flatMap { destination?.property(named: $0) as? NSRelationshipDescription }
    }

    private var destinationName: String? { destination?.name ?? relationship.destination }

    private var inverseName: String? { inverse?.name ?? relationship.inverse }
}
