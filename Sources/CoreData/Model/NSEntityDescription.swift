import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Describes one kind of managed object: its name, its class, its properties and its place in an inheritance hierarchy.
///
/// Entities usually come from a model file, and you find them in the model's `entitiesByName`. You can also build them
/// in code. Keep a reference to the model: an entity does not retain its model, its superentity or the destinations of
/// its relationships.
///
/// ```swift
/// let title = NSAttributeDescription()
/// title.name = "title"
/// title.attributeType = .stringAttributeType
/// let book = NSEntityDescription()
/// book.name = "Book"
/// book.properties = [title]
/// let model = NSManagedObjectModel()
/// model.entities = [book]
/// ```
///
/// Edit an entity on one thread, before a coordinator uses its model. From then on any thread may read it, and setting
/// anything but `managedObjectClassName` or `userInfo` stops the program. Call `insertNewObject(forEntityName:into:)`
/// on the context's queue.
///
/// An invalid entity is reported when a store is added. For a name that the model lacks, `entity(forEntityName:in:)`
/// returns nil, and `insertNewObject(forEntityName:into:)` stops the program.
open class NSEntityDescription: NSObject, NSCopying {
    /// The settings that are plain values. Its `parent` stands in while `parent` is nil.
    private var plain = EntityDefinition(name: "") {
        willSet { willEdit() }
    }
    private var className: String?
    private var declared: [NSPropertyDescription] = []
    private var children: [NSEntityDescription] = []
    private weak var parent: NSEntityDescription?
    /// Locked, because one thread may freeze a shared model while another reads it.
    private let table = Lock<PropertyTable?>(nil)

    /// The model whose `entities` were set to include this one.
    weak var listingModel: NSManagedObjectModel?

    /// Values of the app's own. They have no effect on stores.
    open var userInfo: [AnyHashable: Any]? = [:]

    public override init() {}

    /// The model that has this entity. Traps if there is none.
    open var managedObjectModel: NSManagedObjectModel {
        guard let model else { fatalError("The entity \"\(plain.name)\" is in no model, or its model was released.") }
        return model
    }

    /// The name that fetch requests use.
    open var name: String? {
        get { plain.name.isEmpty ? nil : plain.name }
        set { plain.name = newValue ?? "" }
    }

    /// The name of the objects' class. `NSManagedObject` by default.
    open var managedObjectClassName: String! {
        get { className ?? "NSManagedObject" }
        set { className = newValue }
    }

    /// Whether the entity only serves as a parent.
    open var isAbstract: Bool {
        get { plain.isAbstract }
        set { plain.isAbstract = newValue }
    }

    /// What identifies the entity across model versions. Its name by default.
    open var renamingIdentifier: String? {
        get { plain.renamingIdentifier ?? name }
        set { plain.renamingIdentifier = newValue }
    }

    /// Text that changes the version hash, to mark a change of meaning that the structure does not show.
    open var versionHashModifier: String? {
        get { plain.versionHashModifier }
        set { plain.versionHashModifier = newValue }
    }

    /// A digest of everything that affects how the entity's objects are stored.
    open var versionHash: Data {
        let hashes = model?.schema?.entityHashes ?? ModelDefinition(entities: lineage.map(\.definition)).entityHashes
        return hashes[plain.name] ?? Data()
    }

    // MARK: Inheritance

    /// The entity that this one inherits from.
    open var superentity: NSEntityDescription? { parent }

    /// The entities that inherit directly from this one. They belong to its model.
    open var subentities: [NSEntityDescription] {
        get { children }
        set {
            willEdit()
            for child in children { (child.parent, child.plain.parent) = (nil, nil) }
            children = []
            for child in newValue { adopt(child) }
        }
    }

    /// `subentities` by name.
    open var subentitiesByName: [String: NSEntityDescription] { children.byName() }

    /// Whether this is the given entity or inherits from it.
    open func isKindOf(entity: NSEntityDescription) -> Bool { lineage.contains { $0.isEqual(entity) } }

    // MARK: Properties

    /// All properties, inherited ones first. Setting it leaves the inherited ones as they are.
    open var properties: [NSPropertyDescription] {
        get { frozenTable?.all ?? lineage.reversed().flatMap(\.ownProperties) }
        set {
            willEdit()
            for property in declared where property.owner === self { property.owner = nil }
            let ancestors = Set(lineage.dropFirst().map(ObjectIdentifier.init))
            declared = newValue.filter { $0.owner.map { !ancestors.contains(ObjectIdentifier($0)) } ?? true }
            for property in declared where property.owner == nil { property.owner = self }
        }
    }

    /// All properties by name, inherited ones included.
    open var propertiesByName: [String: NSPropertyDescription] { frozenTable?.byName ?? properties.byName() }

    /// The attributes by name, inherited ones included.
    open var attributesByName: [String: NSAttributeDescription] { frozenTable?.attributes ?? properties.byName() }

    /// The relationships by name, inherited ones included.
    open var relationshipsByName: [String: NSRelationshipDescription] {
        frozenTable?.relationships ?? properties.byName()
    }

    /// The relationships that lead to the given entity.
    open func relationships(forDestination entity: NSEntityDescription) -> [NSRelationshipDescription] {
        properties.compactMap { $0 as? NSRelationshipDescription }.filter { $0.destinationEntity == entity }
    }

    // MARK: Indexes and constraints

    /// The indexes declared by this entity.
    open var indexes: [NSFetchIndexDescription] {
        get { storedIndexes }
        set { storedIndexes = newValue }
    }

    private var storedIndexes: [NSFetchIndexDescription] = [] {
        willSet { willEdit() }
        didSet {
            for index in oldValue where index.owner === self { index.owner = nil }
            for index in indexes { index.owner = self }
        }
    }

    /// Groups of properties, as names or descriptions, whose values no two objects of the hierarchy may share.
    open var uniquenessConstraints: [[Any]] = [] {
        willSet {
            willEdit()
            guard newValue.joined().allSatisfy({ NSPropertyDescription.name(of: $0) != nil }) else {
                fatalError("The uniqueness constraints of \(plain.name) must hold property names or descriptions.")
            }
        }
    }

    // MARK: Contexts

    /// The entity of this name in the context's model.
    open class func entity(forEntityName entityName: String, in context: NSManagedObjectContext)
        -> NSEntityDescription?
    {
        context.persistentStoreCoordinator?.managedObjectModel.entitiesByName[entityName]
    }

    /// Inserts an object of the class that the model names for the entity. An unknown name stops the program.
    open class func insertNewObject(forEntityName entityName: String, into context: NSManagedObjectContext)
        -> NSManagedObject
    {
        let runtime = context.graph.requiredRuntime
        do {
            let entity = runtime.entities[try runtime.schema.requireEntity(named: entityName).index]
            return entity.objectClass.init(_entity: entity.description, _context: context)
        } catch {
            fatalError(error.localizedDescription)
        }
    }

    // MARK: Copying and comparing

    /// An editable copy that is in no model. It finds its parent and destinations by name once it is in one.
    open func copy(with zone: NSZone? = nil) -> Any {
        let definition = definition
        let copy = NSEntityDescription(definition)
        copy.loadIndexes(of: definition)
        copy.takeUserInfo(from: self)
        return copy
    }

    /// Archives the entity with its whole model. It decodes as a `copy()`.
    open func encode(with coder: NSCoder) { coder.encodeEntity(self) }

    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSEntityDescription else { return false }
        return self === other || plain.name == other.plain.name && comparableDefinition == other.comparableDefinition
    }

    open override var hash: Int { plain.name.hashValue }

    open override var description: String { "<NSEntityDescription \(plain.name)>" }
}

// MARK: - Definitions

extension NSEntityDescription {
    /// The entity without its indexes, which can name inherited properties and so wait for `loadIndexes(of:)`.
    convenience init(_ definition: EntityDefinition) {
        self.init()
        plain = definition
        className = definition.className
        userInfo = definition.userInfo.publicUserInfo
        properties = definition.properties.map(NSPropertyDescription.make)
        uniquenessConstraints = definition.uniquenessConstraints
    }

    func loadIndexes(of definition: EntityDefinition) {
        indexes = definition.indexes.map { NSFetchIndexDescription($0, entity: self) }
    }

    /// Carries over what a definition cannot hold: keys that are not strings, and values as they were given.
    func takeUserInfo(from original: NSEntityDescription) {
        userInfo = original.userInfo
        let originals = original.propertiesByName
        for property in declared { property.userInfo = originals[property.name]?.userInfo }
    }

    var definition: EntityDefinition {
        var definition = plain
        definition.parent = parent?.plain.name ?? plain.parent
        definition.className = className
        definition.properties = ownProperties.map(\.definition)
        definition.indexes = indexes.map(\.definition)
        definition.uniquenessConstraints = uniquenessConstraints.map { $0.compactMap(NSPropertyDescription.name(of:)) }
        definition.userInfo = [String: Constant](userInfo: userInfo)
        return definition
    }

    /// The definition without what equality ignores.
    var comparableDefinition: EntityDefinition {
        var definition = definition
        definition.properties.sort { $0.name < $1.name }
        (definition.className, definition.codeGeneration) = (managedObjectClassName, nil)
        return definition
    }

    /// The properties declared here. Models built in code often repeat a parent's properties in its children, and those
    /// repeats are left out.
    var ownProperties: [NSPropertyDescription] {
        guard parent != nil, !declared.isEmpty else { return declared }
        let inherited: [String: NSPropertyDescription] = lineage.dropFirst().flatMap(\.declared).byName()
        return declared.filter { inherited[$0.name]?.isRepeated(by: $0) != true }
    }

    func property(named name: String) -> NSPropertyDescription? {
        if let frozenTable { return frozenTable.byName[name] }
        return lineage.reversed().lazy.compactMap { $0.declared.first { $0.name == name } }.first
    }
}

// MARK: - Links

extension NSEntityDescription {
    var model: NSManagedObjectModel? { listingModel ?? lineage.lazy.compactMap(\.listingModel).first }

    /// This entity, then its ancestors.
    private var lineage: some Sequence<NSEntityDescription> { sequence(first: self, next: \.parent) }

    /// Joins the parent that a loaded or copied entity knows by name only.
    func linkParent(in entities: [String: NSEntityDescription]) {
        guard parent == nil, let named = plain.parent.flatMap({ entities[$0] }) else { return }
        // A cycle stays unlinked, and is reported when the model is checked.
        if !named.lineage.contains(where: { $0 === self }) { named.adopt(self) }
    }

    private func adopt(_ child: NSEntityDescription) {
        guard !lineage.contains(where: { $0 === child }) else {
            fatalError("The entity \(child.plain.name) cannot inherit from itself.")
        }
        child.plain.parent = plain.name
        child.parent?.children.removeAll { $0 === child }
        child.parent = self
        children.append(child)
    }
}

// MARK: - Freezing

extension NSEntityDescription {
    /// The entity's place in its model's schema. Nil until the model is frozen.
    var compiled: Entity? { frozenTable?.compiled }

    var isFrozen: Bool { frozenTable != nil }

    private var frozenTable: PropertyTable? { table.withLock { $0 } }

    /// The parent must be frozen first.
    func freeze(as compiled: Entity) {
        // One description may have been given to several entities, and each needs its own.
        let own = ownProperties.map { property in
            if property.owner === self { return property }
            let copy = property.duplicate()
            copy.owner = self
            return copy
        }
        let frozen = PropertyTable(compiled: compiled, properties: (parent?.properties ?? []) + own)
        table.withLock { $0 = frozen }
    }

    /// Lets an entity that outlived its frozen model join another.
    func thaw() { table.withLock { $0 = nil } }

    func willEdit() {
        if isFrozen { NSManagedObjectModel.refuseEdit(of: "the entity \(plain.name)") }
    }
}

extension NSPropertyDescription {
    /// The name in an element of the arrays that take property names and descriptions alike.
    static func name(of element: Any) -> String? { element as? String ?? (element as? NSPropertyDescription)?.name }

    /// Whether a sub-entity's property of the same name stores the same kind of value as this one.
    fileprivate func isRepeated(by other: NSPropertyDescription) -> Bool {
        switch (kind, other.kind) {
        case (.attribute(let own), .attribute(let repeated)): own.type == repeated.type
        case (.relationship(let own), .relationship(let repeated)): own.isToMany == repeated.isToMany
        case (.fetched, .fetched): true
        default: false
        }
    }
}
