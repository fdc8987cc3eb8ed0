import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// The schema of an app's data: its entities, with their configurations and fetch request templates.
///
/// Load a model from an `.xcdatamodeld`, `.xcdatamodel`, `.momd` or `.mom`, or build one in code from
/// `NSEntityDescription` objects. A store records the version hashes of the model that wrote it, and needs a migration
/// before it opens with a model whose hashes differ.
///
/// ```swift
/// let model = try NSManagedObjectModel(validatingContentsOf: modelURL)
/// print(model.entitiesByName.keys.sorted())
/// let container = NSPersistentContainer(name: "Library", managedObjectModel: model)
/// ```
///
/// Edit a model on one thread, before you give it to a coordinator or a container. From then on any thread may read it,
/// and an edit that would affect stores stops the program. Edit a `copy()` instead.
///
/// If a file cannot be read, `init(validatingContentsOf:)`, which is an addition to Apple's API, throws an error that
/// names it. `init(contentsOf:)` returns nil instead, and writes the cause to standard error. A model that was built in
/// code is checked when a coordinator takes it. If it is invalid, adding a store throws the reason.
open class NSManagedObjectModel: NSObject, NSCopying {
    /// Unchecked because it is immutable, and so are the descriptions of a frozen model.
    private struct Frozen: @unchecked Sendable {
        let schema: Schema
        let ordered: [NSEntityDescription]
        let listed: [NSEntityDescription]
        let byName: [String: NSEntityDescription]
    }

    /// What it was loaded or merged from.
    final var files: ModelFiles = ModelFiles()

    /// The class of all objects, whatever the entities name. Set it before the first object is made.
    package final var objectClass: NSManagedObject.Type?

    private var listed: [NSEntityDescription] = []
    private var members: [String: [NSEntityDescription]] = [:]
    /// These two may be set while the model is in use, so they have locks.
    private let lockedTemplates: Lock<[String: NSFetchRequest<any NSFetchRequestResult>]> = Lock([:])
    private let localizations: Lock<[String: String]??> = Lock(nil)
    private let state = Lock<Frozen?>(nil)
    /// Held throughout `freeze()`, which reads `state` on its way.
    private let freezing = NSLock()

    /// An empty model.
    public override init() {}

    /// Combines the current versions of all models in the bundles.
    ///
    /// Nil stands for the main bundle and the resources of this program's targets. If a model cannot be read, this
    /// writes the cause to standard error and gives nil.
    open class func mergedModel(from bundles: [Bundle]?) -> NSManagedObjectModel? {
        let models = Log.failure {
            try ModelLocator(bundles: bundles).models.map(NSManagedObjectModel.init(validatingContentsOf:))
        }
        return models.flatMap { NSManagedObjectModel(byMerging: $0) }
    }

    /// Combines the versions of the bundles' models that together describe a store, or gives nil if none do.
    ///
    /// Nil stands for the main bundle and the resources of this program's targets.
    open class func mergedModel(from bundles: [Bundle]?, forStoreMetadata metadata: [String: Any])
        -> NSManagedObjectModel?
    {
        let versions = ModelLocator(bundles: bundles).models.flatMap { url in
            Log.failure { try ModelFile(at: url).versions } ?? []
        }
        let stored = entityHashes(inStoreMetadata: metadata) ?? [:]
        let models = versions.filter { KnownHashes.of($0).allSatisfy { stored[$0] == $1 } }.compactMap {
            NSManagedObjectModel(contentsOf: $0.url)
        }
        return NSManagedObjectModel(byMerging: models, forStoreMetadata: metadata)
    }

    // MARK: Entities

    /// All entities. The sub-entities of those that are set are included.
    open var entities: [NSEntityDescription] {
        get { frozen?.listed ?? Self.addingDescendants(to: listed) }
        set {
            willEdit()
            for entity in listed { entity.listingModel = nil }
            let all = Self.addingDescendants(to: newValue)
            for entity in all {
                guard entity.model == nil else {
                    fatalError("The entity \(entity.name ?? "") is in another model. Use a copy() of it.")
                }
                entity.thaw()
            }
            listed = newValue
            for entity in listed { entity.listingModel = self }
            let byName = all.byName()
            for entity in all { entity.linkParent(in: byName) }
        }
    }

    /// `entities` by name.
    open var entitiesByName: [String: NSEntityDescription] { frozen?.byName ?? entities.byName() }

    // MARK: Configurations

    /// The names of the configurations, sorted.
    open var configurations: [String] { members.keys.sorted() }

    /// The entities of a configuration, or nil if there is none of that name. A nil name gives all entities.
    open func entities(forConfigurationName configuration: String?) -> [NSEntityDescription]? {
        guard let configuration else { return entities }
        return members[configuration] ?? (configuration == Self.defaultConfigurationName ? entities : nil)
    }

    /// Names a set of the model's entities, so that a store can be given just those.
    open func setEntities(_ entities: [NSEntityDescription], forConfigurationName configuration: String) {
        willEdit()
        members[configuration] = entities
    }

    /// What a store reports as its configuration when it was given none.
    static let defaultConfigurationName: String = "PF_DEFAULT_CONFIGURATION_NAME"

    // MARK: Fetch request templates

    private var templates: [String: NSFetchRequest<any NSFetchRequestResult>] {
        get { lockedTemplates.withLock { $0 } }
        set { lockedTemplates.withLock { $0 = newValue } }
    }

    /// The stored requests by name.
    open var fetchRequestTemplatesByName: [String: NSFetchRequest<any NSFetchRequestResult>] { templates }

    /// The stored request itself. To run or change it, use `fetchRequestFromTemplate(withName:substitutionVariables:)`.
    open func fetchRequestTemplate(forName name: String) -> NSFetchRequest<any NSFetchRequestResult>? {
        templates[name]
    }

    /// Stores a request under a name, or removes it when given nil.
    open func setFetchRequestTemplate(
        _ fetchRequestTemplate: NSFetchRequest<any NSFetchRequestResult>?, forName name: String
    ) {
        lockedTemplates.withLock { $0[name] = fetchRequestTemplate }
    }

    /// A copy of a stored request, with values in place of its predicate's `$variables`. Use `NSNull` for nil.
    open func fetchRequestFromTemplate(
        withName name: String, substitutionVariables variables: [String: Any]
    ) -> NSFetchRequest<any NSFetchRequestResult>? {
        guard let settings = templates[name]?.settings.copy() else { return nil }
        settings.predicate = settings.predicate?.withSubstitutionVariables(variables)
        settings.havingPredicate = settings.havingPredicate?.withSubstitutionVariables(variables)
        return NSFetchRequest(sharing: settings)
    }

    // MARK: Versions

    /// Labels of the app's own for this version. New stores record them.
    open var versionIdentifiers: Set<AnyHashable> = [] {
        willSet { willEdit() }
    }

    /// The `versionHash` of each entity.
    open var entityVersionHashesByName: [String: Data] { schema?.entityHashes ?? definition.entityHashes }

    /// A digest of all the entities' version hashes, in base64.
    open var versionChecksum: String { entityVersionHashesByName.versionChecksum }

    /// Whether a store with this metadata opens without migration.
    ///
    /// With a configuration that the model declares, only its entities are compared. Any other name stands for all.
    open func isConfiguration(withName configuration: String?, compatibleWithStoreMetadata metadata: [String: Any])
        -> Bool
    {
        guard let stored = Self.entityHashes(inStoreMetadata: metadata) else { return false }
        let hashes = entityVersionHashesByName
        guard let entities = configuration.flatMap({ members[$0] }) else { return stored == hashes }
        return entities.compactMap(\.name).allSatisfy { stored[$0] == hashes[$0] }
    }

    /// The `versionChecksum` of each version of an `.xcdatamodeld` or `.momd`, by the version's name.
    open class func checksumsForVersionedModel(at modelURL: URL) throws -> [String: String] {
        let versions = try ModelFile(at: modelURL).versions.filter { !$0.isXcode3Binary }
        return Dictionary(try versions.map { ($0.name, try $0.load().entityHashes.versionChecksum) }) { first, _ in
            first
        }
    }

    /// Names for people, under keys such as `Entity/Book` and `Property/title/Entity/Book`.
    ///
    /// At first it is the table `NAMEModel.strings` of the bundle that holds the model `NAME`, if there is one. The
    /// messages of errors do not use it.
    open var localizationDictionary: [String: String]? {
        get {
            localizations.withLock { known in
                if known == nil { known = .some(files.localizations) }
                return known ?? nil
            }
        }
        set { localizations.withLock { $0 = .some(newValue) } }
    }

    // MARK: Copying and comparing

    /// An editable copy with descriptions of its own.
    open func copy(with zone: NSZone? = nil) -> Any { NSManagedObjectModel(definition, madeFrom: [self]) }

    /// Archives what a `.mom` file holds.
    open func encode(with coder: NSCoder) { coder.encodeNested(definition.archived) }

    open override func isEqual(_ object: Any?) -> Bool {
        guard let other = object as? NSManagedObjectModel else { return false }
        return self === other || comparableDefinition == other.comparableDefinition
    }

    open override var hash: Int { Set(entitiesByName.keys).hashValue }

    open override var description: String {
        "<NSManagedObjectModel \(entitiesByName.keys.sorted().joined(separator: ", "))>"
    }

    private static func addingDescendants(to entities: [NSEntityDescription]) -> [NSEntityDescription] {
        var seen: Set<ObjectIdentifier> = []
        var all = entities.filter { seen.insert(ObjectIdentifier($0)).inserted }
        var next = 0
        while next < all.count {
            all += all[next].subentities.filter { seen.insert(ObjectIdentifier($0)).inserted }
            next += 1
        }
        return all
    }
}

// MARK: - Definitions

extension NSManagedObjectModel {
    /// - Parameter originals: The models that the definition came from. They supply what it cannot hold.
    package convenience init(_ definition: ModelDefinition, madeFrom originals: [NSManagedObjectModel] = []) {
        self.init()
        entities = definition.entities.map(NSEntityDescription.init)
        let byName = entitiesByName
        for (entity, source) in zip(listed, definition.entities) {
            entity.loadIndexes(of: source)
            for property in entity.ownProperties {
                (property as? NSRelationshipDescription)?.link(in: byName)
                (property as? NSFetchedPropertyDescription)?.fetchRequest?.settings.link(in: byName)
            }
        }
        members = definition.configurations.mapValues { $0.compactMap { byName[$0] } }
        templates = definition.fetchTemplates.mapValues { NSFetchRequest(sharing: FetchSettings($0)) }
        versionIdentifiers = Set(definition.versionIdentifiers)
        files = ModelFiles(originals.flatMap(\.files.parts))
        // Reversed, so that the first model with a name wins.
        for original in originals.reversed() {
            for (name, entity) in original.entitiesByName { byName[name]?.takeUserInfo(from: entity) }
            for (name, template) in original.templates {
                templates[name] = NSFetchRequest(sharing: template.settings.copy())
            }
        }
        for template in templates.values { template.settings.link(in: byName) }
    }

    /// The model as it is now, unchecked.
    var definition: ModelDefinition {
        var definition = ModelDefinition(entities: entities.map(\.definition))
        definition.configurations = members.mapValues { $0.map { $0.name ?? "" } }
        definition.fetchTemplates = templates.mapValues(\.settings.definition)
        definition.versionIdentifiers = versionIdentifiers.map { "\($0.base)" }.sorted()
        return definition
    }

    private var comparableDefinition: ModelDefinition {
        var definition = definition
        definition.entities = entities.map(\.comparableDefinition).sorted { $0.name < $1.name }
        definition.configurations = definition.configurations.mapValues { $0.sorted() }
        return definition
    }
}

// MARK: - Freezing

extension NSManagedObjectModel {
    /// The checked model. Nil until `freeze()` succeeds.
    var schema: Schema? { frozen?.schema }

    /// The descriptions, indexed like `Schema.entities`. Empty until `freeze()` succeeds.
    var orderedEntities: [NSEntityDescription] { frozen?.ordered ?? [] }

    private var frozen: Frozen? { state.withLock { $0 } }

    /// Checks the model and ends its editing. Any thread may call this, and all get the same schema.
    ///
    /// - Throws: An error naming what makes the model unusable. The model then stays editable.
    @discardableResult
    package func freeze() throws -> Schema {
        try freezing.withLock {
            if let schema { return schema }
            let schema = try Schema(definition)
            let all = entities
            let byName = all.byName()
            try checkOwnership(of: all, byName: byName)
            let ordered = schema.entities.compactMap { byName[$0.name] }
            for (entity, compiled) in zip(ordered, schema.entities) { entity.freeze(as: compiled) }
            let frozen = Frozen(schema: schema, ordered: ordered, listed: all, byName: byName)
            state.withLock { $0 = frozen }
            return schema
        }
    }

    /// A definition links by name, so it cannot show that a description belongs elsewhere.
    private func checkOwnership(of entities: [NSEntityDescription], byName: [String: NSEntityDescription]) throws {
        func failure(_ cause: String) -> NSError { ErrorCode.general.error("The model is not valid: \(cause).") }
        for (entity, name) in entities.map({ ($0, $0.name ?? "") }) {
            guard entity.model === self else { throw failure("\(name) belongs to another model") }
            let isLinked = entity.superentity.map { $0.model === self } ?? (entity.definition.parent == nil)
            guard isLinked else { throw failure("\(name) is not among the subentities of its parent in this model") }
        }
        for (configuration, entities) in members {
            guard let stray = entities.first(where: { byName[$0.name ?? ""] !== $0 }) else { continue }
            throw failure("the configuration \(configuration) lists \(stray.name ?? ""), which is not in the model")
        }
    }

    private func willEdit() {
        if frozen != nil { Self.refuseEdit(of: "the model") }
    }

    static func refuseEdit(of subject: String) -> Never {
        fatalError("Cannot change \(subject): a coordinator is using the model. Edit a copy() of the model instead.")
    }
}
