import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One instance of an entity, whose attributes and relationships a managed object context loads, tracks and saves.
///
/// Use this class directly through key-value coding, or subclass it. A subclass with `@NSManaged` properties needs
/// `CoreDataPlugin` on its target. Setting one side of a relationship updates the inverse at once. A fetched object is
/// usually a fault, which fills in its values when you first use a property.
///
/// ```swift
/// let author = NSEntityDescription.insertNewObject(forEntityName: "Author", into: context)
/// author.setValue("Jane Austen", forKey: "name")
/// let book = NSEntityDescription.insertNewObject(forEntityName: "Book", into: context)
/// book.setValue(author, forKey: "author")
/// try context.save()
/// ```
///
/// Use an object only on its context's queue. Any thread may read `objectID` and `entity`. To work with the object in
/// another context, pass its `objectID` to that context's `existingObject(with:)`.
///
/// Accessors cannot throw. An unknown key or a value of the wrong type stops the program. A value that breaks the
/// model's rules is accepted, and the next save throws a validation error. If a stored value cannot be read, the
/// property gives nil or an empty value, the cause goes to standard error, and the context's saves throw that cause, so
/// that the empty value is never written. A fault whose row has been deleted acts as a deleted object by default.
nonisolated open class NSManagedObject: NSObject, NSFetchRequestResult, _ManagedObjectInitializable {
    // Every accessor uses several of these, so the ones that hold none of the app's objects go without Swift's check of
    // exclusive access. No code of the app's, not even a `deinit`, can run while one of them is being changed.
    final let runtime: EntityRuntime
    @exclusivity(unchecked) final private(set) var key: ObjectKey
    @exclusivity(unchecked) final var row: Row
    /// The stored values, kept from the first change on.
    @exclusivity(unchecked) final var snapshot: Row?
    /// What does not fit a row, by `Property.index`. Empty until something does not.
    final var attachments: [Attachment?] = []
    /// The faults that load together with this one.
    @exclusivity(unchecked) final var batch: FaultBatch?
    @exclusivity(unchecked) final var origin: StoreOrigin?
    final var cachedID: NSManagedObjectID? {
        didSet { if oldValue != nil { PredicateIdentityChanges.note() } }
    }
    /// The graph's identity map. It stores this object's unretained address under `key`. It must be told
    /// when `key` changes, or it keeps a dangling pointer.
    @exclusivity(unchecked) final private(set) var identityMap: IdentityMap?
    /// Nil unless the object is observed, or its class is `Observable` or overrides the methods around a change.
    final var watchers: Watchers?
    @exclusivity(unchecked) final var state: ObjectState = ObjectState()
    /// When an aging fault got its values.
    @exclusivity(unchecked) final var loadTime: UInt32 = 0

    /// Makes an object with the entity's default values, and inserts it if a context is given.
    public init(entity: NSEntityDescription, insertInto context: NSManagedObjectContext?) {
        runtime = EntityRuntime.of(entity, in: context?.graph)
        key = .temporary(entity: runtime.entity.index)
        row = runtime.defaultRow
        super.init()
        if case let traits = runtime.traits(of: Self.self), !traits.isEmpty { watchers = Watchers(traits) }
        context?.insert(self)
    }

    /// Inserts an object of the entity that this class represents in the context's model.
    public required convenience init(context: NSManagedObjectContext) {
        self.init(entity: context.graph.entity(for: Self.self).description, insertInto: context)
    }

    /// Makes an object in no context, as a placeholder. It has properties only if a model in use names its class.
    public override convenience init() {
        let found = ModelRuntime.findNewestEntity(for: Self.self) ?? ModelRuntime.placeholder.entities[0]
        // A description does not keep its model alive.
        defer { withExtendedLifetime(found) {} }
        self.init(entity: found.description, insertInto: nil)
    }

    /// Lets the designated initializer be called on a metatype, which would otherwise force subclasses to mark it
    /// `required`.
    public required convenience init(_entity entity: NSEntityDescription, _context context: NSManagedObjectContext?) {
        self.init(entity: entity, insertInto: context)
    }

    deinit {
        if let identityMap {
            identityMap.remove(self)
            noteRegistration(false)
        }
        if !attachments.isEmpty { ReleaseLoop.release(&attachments) }
    }

    final var graph: ObjectGraph? { identityMap?.graph }

    @inline(__always) final var change: ObjectState.Change { state.change }

    @inline(__always) final var isLive: Bool { state.isLive }

    final var isInaccessible: Bool { state.isInaccessible }

    /// Makes an object that no other thread knows yet a fault for a stored one.
    @inline(__always)
    final func becomeFault(for key: ObjectKey, origin: consuming StoreOrigin?, row: consuming Row) {
        guard identityMap == nil else {
            fatalError("\(Self.self) inserts itself when it is initialized with no context.")
        }
        self.key = key
        self.origin = consume origin
        self.row = consume row
        if !attachments.isEmpty { attachments = [] }
        if cachedID != nil { cachedID = nil }
        state = .storedFault
    }

    /// Takes the object out of its identity map. Only a map that is adding the object may pass itself.
    @inline(__always)
    final func move(to new: IdentityMap?) {
        if (identityMap == nil) != (new == nil) { noteRegistration(new != nil) }
        guard let identityMap else { return self.identityMap = new }
        identityMap.remove(self)
        runtime.identityLock.withLock { _ in self.identityMap = new }
    }

    /// Takes the key that a save gave it, so that `objectID` is permanent from now on.
    ///
    /// - Returns: Whether its former ID was ever asked for.
    @discardableResult final func assume(_ permanent: ObjectKey, origin: StoreOrigin?) -> Bool {
        if identityMap != nil { noteRegistration(false) }
        let former = key
        defer {
            identityMap?.move(self, from: former)
            if identityMap != nil { noteRegistration(true) }
        }
        return runtime.identityLock.withLock { _ in
            defer { if cachedID?.isTemporaryID == true { cachedID = nil } }
            key = permanent
            if let origin { self.origin = origin }
            return cachedID != nil
        }
    }

    /// An incremental store hears which of its objects the contexts hold.
    @inline(__always)
    private func noteRegistration(_ isRegistered: Bool) {
        guard let log = origin?.registrations, !key.isTemporary else { return }
        log.add(NSManagedObjectID(key: key, runtime: runtime, origin: origin), isRegistered: isRegistered)
    }

    /// The entity that this class represents, in the newest model that a coordinator uses. Without one it has no name.
    open class func entity() -> NSEntityDescription {
        if let entity = ModelRuntime.findNewestEntity(for: self) { return entity.description }
        Log.error("No model in use has an entity of the class \(self). Set up the Core Data stack first.")
        return NSEntityDescription()
    }

    /// A request for all objects of this class's entity.
    @_disfavoredOverload
    open class func fetchRequest() -> NSFetchRequest<any NSFetchRequestResult> {
        NSFetchRequest(entityName: ModelRuntime.newestEntity(for: self).entity.name)
    }

    /// The object's concrete entity, in its context's model. Any thread may read it.
    open var entity: NSEntityDescription { runtime.description }

    /// Nil before insertion, after a saved deletion or a reset, and once the context is released.
    open var managedObjectContext: NSManagedObjectContext? {
        runtime.identityLock.withLock { _ in identityMap }?.graph?.hooks as? NSManagedObjectContext
    }

    /// Temporary until the object is saved or `obtainPermanentIDs(for:)` is called.
    open var objectID: NSManagedObjectID {
        runtime.identityLock.withLock { _ in
            if let cachedID { return cachedID }
            let id = NSManagedObjectID(key: key, runtime: runtime, origin: origin)
            cachedID = id
            return id
        }
    }

    /// Whether the next save inserts the object.
    open var isInserted: Bool { change == .inserted }

    /// Whether a setter has been used on the stored object since its last save, even to set the same value.
    open var isUpdated: Bool { change == .updated }

    /// Whether the next save deletes the object. It stays true in that save's `didSave()` and did-save notification.
    open var isDeleted: Bool { change == .deleted || (state.isGone && identityMap != nil) }

    /// Whether the object has yet to be filled. Reading or setting any property fills it.
    open var isFault: Bool { state.isFault }

    /// Whether the object is inserted, updated or deleted.
    open var hasChanges: Bool { change != .none }

    /// Whether a stored property differs from its saved value.
    open var hasPersistentChangedValues: Bool { !changedProperties.isEmpty }

    /// Whether reading the relationship would have to go to the store, or give a fault.
    open func hasFault(forRelationshipNamed key: String) -> Bool {
        let relationship = relationship(named: key)
        guard !isFault else { return true }
        if relationship.kind == .toOne { return destination(of: relationship)?.isFault ?? false }
        return !toMany(for: relationship).isLoaded
    }

    /// The IDs of a relationship's destinations, in order if it has one.
    open func objectIDs(forRelationshipNamed key: String) -> [NSManagedObjectID] {
        destinations(of: relationship(named: key)).map(\.objectID)
    }

    /// 0 for an object that is not a fault.
    open var faultingState: Int { isFault ? 1 : 0 }

    // MARK: Life cycle

    /// Called once, when the object is first inserted and its defaults are in place.
    open func awakeFromInsert() {}

    /// Called when a fault is filled. Changes made here are not tracked.
    open func awakeFromFetch() {}

    /// Called after an undo, a redo, a rollback or a refresh has replaced the object's values.
    open func awake(fromSnapshotEvents flags: NSSnapshotEventType) {}

    /// Called when the object is deleted, while its relationships are intact.
    open func prepareForDeletion() {}

    /// Called before each save of a changed object, and again if a setter changes it meanwhile.
    open func willSave() {}

    /// Called after a save has written the object or its deletion, before the did-save notification.
    open func didSave() {}

    /// Called before a refresh, a merge or a reset drops the values, which can still be read.
    open func willTurnIntoFault() {}

    /// Called after the values are dropped. Unlike on Apple's platforms, releasing the object does not call it.
    open func didTurnIntoFault() {}

    /// After `startTracking()`, comes before each change of the entity's property at this index, or with nil of any.
    @_spi(SwiftData) open func willChangeProperty(at index: Int?) {}

    /// Comes when a save has found that another object has this one's unique values, and has merged it into that one.
    @_spi(SwiftData) open func didMerge(into survivor: NSManagedObject) {}

    // MARK: Validation

    /// Checks every property against the model. A save calls it for each inserted object.
    open func validateForInsert() throws { try validateProperties() }

    /// Checks every property against the model. A save calls it for each updated object.
    open func validateForUpdate() throws { try validateProperties() }

    /// Fails while a relationship with the deny rule has a destination that is not deleted too.
    open func validateForDelete() throws { try validateDeleteRules() }

    /// Checks a value with the class's validation method for the key and the model's rules, without setting it.
    open func validateValue(_ value: AutoreleasingUnsafeMutablePointer<AnyObject?>, forKey key: String) throws {
        try validate(value, forKey: key)
    }

    /// `validateValue(_:forKey:)` of the last key. The others must lead to exactly one object, or the program stops.
    open func validateValue(_ value: AutoreleasingUnsafeMutablePointer<AnyObject?>, forKeyPath keyPath: String) throws {
        let (owner, key) = singleOwner(ofKeyPath: keyPath)
        try owner.validateValue(value, forKey: key)
    }

    // MARK: Key-value coding

    /// The value of a property. Numbers are `NSNumber`s, and to-many relationships are `NSSet`s or `NSOrderedSet`s.
    open func value(forKey key: String) -> Any? {
        if let accessor = customAccessor(forKey: key) { return accessor.get(self) }
        guard let property = runtime.entity.property(named: key) else { return builtInValue(forKey: key) }
        return value(of: property)
    }

    /// Sets a property and keeps its inverse. A value of the wrong type stops the program; one out of range fails
    /// validation.
    open func setValue(_ value: Any?, forKey key: String) {
        if let accessor = customAccessor(forKey: key), let set = accessor.set {
            if value == nil, accessor.isNumber { return setNilValueForKey(key) }
            // The accessor casts the value to its declared type, which may be `Set`.
            return set(self, value is RelationshipSet ? _RelationshipSets.plain(value) : value)
        }
        guard let property = runtime.entity.property(named: key) else {
            // Key-value coding looks for `setDate:`, which it also finds for the key "Date".
            let lowered = key.prefix(1).lowercased() + key.dropFirst()
            let isKnown = runtime.entity.property(named: lowered) != nil
            return isKnown ? setValue(value, forKey: lowered) : setValue(value, forUndefinedKey: key)
        }
        setValue(value, of: property, isTracked: true)
    }

    /// Follows dotted keys, with collection operators such as `employees.@sum.salary`.
    open func value(forKeyPath keyPath: String) -> Any? {
        // An override may answer a key that the model lacks.
        guard keyPath.contains(".") || keyPath == "SELF" else { return value(forKey: keyPath) }
        do {
            return try KeyPathReader.value(forKeyPath: keyPath, of: self)
        } catch {
            fatalError(error.localizedDescription)
        }
    }

    /// Sets the last key on the objects that the others lead to. Nothing is set when they lead to nil.
    ///
    /// The path may end in an element of a composite attribute, whose other elements stay as they are.
    open func setValue(_ value: Any?, forKeyPath keyPath: String) {
        let keys = keyPath.split(separator: ".", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
        guard keys.count == 2 else { return setValue(value, forKey: keyPath) }
        guard property(named: keys[0]).type != .composite else { return setElement(at: keyPath, to: value) }
        for owner in destinations(of: relationship(named: keys[0])) { owner.setValue(value, forKeyPath: keys[1]) }
    }

    /// The values of these keys, with `NSNull` for nil.
    open func dictionaryWithValues(forKeys keys: [String]) -> [String: Any] {
        Dictionary(keys.map { ($0, value(forKey: $0) ?? NSNull()) }) { first, _ in first }
    }

    /// Sets each key to its value, and to nil for `NSNull`.
    open func setValuesForKeys(_ keyedValues: [String: Any]) {
        for (key, value) in keyedValues { setValue(value is NSNull ? nil : value, forKey: key) }
    }

    /// A live view of a to-many relationship: changing it changes the relationship and its inverse.
    ///
    /// Foundation on Linux casts any subclass of `NSSet` to an empty `Set`. The plugin mends such casts. In source that it
    /// does not adapt, use `allObjects` or `value(forKey:)`.
    open func mutableSetValue(forKey key: String) -> NSMutableSet {
        let relationship = relationship(named: key)
        guard relationship.kind == .toMany else {
            fatalError("\(runtime.entity.name).\(key) is not a to-many relationship.")
        }
        willRead(relationship)
        return RelationshipSet(owner: self, relationship: relationship)
    }

    /// A live view of an ordered relationship: changing it changes the relationship and its inverse.
    open func mutableOrderedSetValue(forKey key: String) -> NSMutableOrderedSet {
        let relationship = relationship(named: key)
        guard relationship.isOrdered else {
            fatalError("\(runtime.entity.name).\(key) is not ordered. Use mutableSetValue(forKey:).")
        }
        willRead(relationship)
        return OrderedRelationshipSet(owner: self, relationship: relationship)
    }

    /// `mutableSetValue(forKey:)` of the last key. The others must lead to exactly one object, or the program stops.
    open func mutableSetValue(forKeyPath keyPath: String) -> NSMutableSet {
        let (owner, key) = singleOwner(ofKeyPath: keyPath)
        return owner.mutableSetValue(forKey: key)
    }

    /// `mutableOrderedSetValue(forKey:)` of the last key. The others must lead to exactly one object, or the program
    /// stops.
    open func mutableOrderedSetValue(forKeyPath keyPath: String) -> NSMutableOrderedSet {
        let (owner, key) = singleOwner(ofKeyPath: keyPath)
        return owner.mutableOrderedSetValue(forKey: key)
    }

    /// A live view of an ordered relationship, as an array.
    open func mutableArrayValue(forKey key: String) -> NSMutableArray {
        RelationshipArray(mutableOrderedSetValue(forKey: key))
    }

    /// `mutableArrayValue(forKey:)` of the last key. The others must lead to exactly one object, or the program stops.
    open func mutableArrayValue(forKeyPath keyPath: String) -> NSMutableArray {
        RelationshipArray(mutableOrderedSetValue(forKeyPath: keyPath))
    }

    /// Called when nil is set for an `@objc` property whose type is a number. It stops the program unless overridden.
    open func setNilValueForKey(_ key: String) {
        fatalError("\(Self.self).\(key) is a number, and cannot be set to nil.")
    }

    /// False: a key reaches modelled and `@objc` properties only, whatever an override says.
    open class var accessInstanceVariablesDirectly: Bool { false }

    /// Stops the program. Override it to answer keys that are not in the model.
    open func value(forUndefinedKey key: String) -> Any? { fatalError(runtime.entity.unknownKeyMessage(key)) }

    /// Stops the program. Override it to accept keys that are not in the model.
    open func setValue(_ value: Any?, forUndefinedKey key: String) { fatalError(runtime.entity.unknownKeyMessage(key)) }

    /// The value of a modelled property, without any custom accessor. It fills a fault.
    open func primitiveValue(forKey key: String) -> Any? { value(of: property(named: key)) }

    /// Sets an attribute without marking the object as changed. A relationship is always tracked, with its inverse.
    open func setPrimitiveValue(_ value: Any?, forKey key: String) {
        setValue(value, of: property(named: key), isTracked: false)
    }

    /// The key paths whose changes also count as changes of this key. Managed properties that a getter reads need not be listed.
    open class func keyPathsForValuesAffectingValue(forKey key: String) -> Set<String> { [] }

    /// Fills the object if it is a fault.
    open func willAccessValue(forKey key: String?) {
        fireFault()
        if let key { willRead(key: key) }
    }

    /// Closes `willAccessValue(forKey:)`; there is nothing to undo.
    open func didAccessValue(forKey key: String?) {}

    /// Opens a change through a primitive accessor, keeping the old value for a rollback.
    ///
    /// Every setter calls an override of it, also on the other end of a link. So does an undo.
    open func willChangeValue(forKey key: String) {
        guard watchers?.overrides?.currentKey != key else { return }
        if !state.isAwakening { watchers?.open(key) }
        guard let property = runtime.entity.property(named: key), property.kind == .attribute else { return }
        fireFault()
        keepFormerState { $0.keepValue(of: property) }
        if !property.hasCell, !state.isAwakening { box(for: property).beginChange() }
    }

    /// Closes a change through a primitive accessor, and marks the object as changed.
    ///
    /// Every setter calls an override of it, once both ends of a link agree.
    open func didChangeValue(forKey key: String) {
        guard watchers?.overrides?.currentKey != key else { return }
        if !state.isAwakening { watchers?.willChange(key, of: self) }
        defer { didFinishChange() }
        guard runtime.entity.property(named: key) != nil || !Self.contextShouldIgnoreUnmodeledPropertyChanges else {
            return
        }
        fireFault()
        noteChange()
    }

    /// Opens a change of a to-many's members. Observers hear of it as of any other change of the key.
    open func willChangeValue(
        forKey inKey: String, withSetMutation inMutationKind: NSKeyValueSetMutationKind,
        using inObjects: Set<AnyHashable>
    ) {
        willChangeValue(forKey: inKey)
    }

    /// Closes `willChangeValue(forKey:withSetMutation:using:)`.
    open func didChangeValue(
        forKey inKey: String, withSetMutation inMutationKind: NSKeyValueSetMutationKind,
        using inObjects: Set<AnyHashable>
    ) {
        didChangeValue(forKey: inKey)
    }

    /// Opens a change of an ordered to-many. Observers hear of it as of any other change of the key.
    open func willChange(_ changeKind: NSKeyValueChange, valuesAt indexes: IndexSet, forKey key: String) {
        willChangeValue(forKey: key)
    }

    /// Closes `willChange(_:valuesAt:forKey:)`.
    open func didChange(_ changeKind: NSKeyValueChange, valuesAt indexes: IndexSet, forKey key: String) {
        didChangeValue(forKey: key)
    }

    /// Whether setting a stored `@objc dynamic` property tells observers. The model's properties always do.
    open class func automaticallyNotifiesObservers(forKey key: String) -> Bool { true }

    /// Override it with false, and a change of a property that the model lacks also marks the object as changed.
    open class var contextShouldIgnoreUnmodeledPropertyChanges: Bool { true }

    /// What `setObservationInfo(_:)` was given. Observing keeps its own records elsewhere.
    open func observationInfo() -> UnsafeMutableRawPointer? { watchers?.appInfo }

    /// Keeps a pointer with the object.
    open func setObservationInfo(_ inObservationInfo: UnsafeMutableRawPointer?) {
        requiredWatchers.appInfo = inObservationInfo
    }

    /// The stored properties that differ from their saved values, with their new values and `NSNull` for nil.
    open func changedValues() -> [String: Any] {
        let properties = Set(changedProperties.map(runtime.schema.topLevel))
        return Dictionary(uniqueKeysWithValues: properties.map { ($0.name, value(of: $0) ?? NSNull()) })
    }

    /// The stored properties that have changed since the last objects-did-change notification, with their old values
    /// and `NSNull` for nil. In an observer of that notification, it gives the changes that are being reported.
    open func changedValuesForCurrentEvent() -> [String: Any] { valuesBeforeCurrentEvent }

    /// The values as last fetched or saved, with `NSNull` for nil. Nil for the keys gives all stored properties.
    /// An object that was never saved has none.
    open func committedValues(forKeys keys: [String]?) -> [String: Any] {
        fireFault()
        guard state.isStored else { return [:] }
        let properties = keys?.map(property(named:)) ?? runtime.entity.topLevelProperties.filter(\.isStored)
        return Dictionary(properties.map { ($0.name, committedValue(of: $0) ?? NSNull()) }) { first, _ in first }
    }

    /// The object's address, since it equals only itself.
    open override var hash: Int { Int(bitPattern: ObjectIdentifier(self)) }

    /// Names the object without loading it or showing its values.
    open override var description: String {
        "<\(type(of: self)): entity \(runtime.entity.name), id \(objectID.uriRepresentation())\(isFault ? ", fault" : "")>"
    }
}
