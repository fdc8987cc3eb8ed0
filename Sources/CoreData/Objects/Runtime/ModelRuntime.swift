import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A frozen model with what its objects need at run time. Coordinators with the same model share one.
///
/// Unchecked because the model is frozen before this is made.
final class ModelRuntime: @unchecked Sendable {
    private struct Registration: Sendable {
        weak var runtime: ModelRuntime?
    }

    /// Oldest first. Classes find their entity here when no context is at hand.
    private static let live: Lock<[Registration]> = Lock([])

    /// A model of one entity with no properties, for an object whose class has no entity.
    static let placeholder: ModelRuntime = {
        let (model, entity) = (NSManagedObjectModel(), NSEntityDescription())
        entity.name = "Placeholder"
        model.entities = [entity]
        guard let runtime = try? ModelRuntime.of(model) else {
            preconditionFailure("One empty entity is a valid model.")
        }
        return runtime
    }()

    let model: NSManagedObjectModel
    let schema: Schema
    /// At `Entity.index`.
    let entities: [EntityRuntime]
    /// `Entity.root` of each.
    let roots: [Int]
    private let entitiesByClass: Lock<[ObjectIdentifier: EntityRuntime]> = Lock([:])

    private init(_ model: NSManagedObjectModel) throws {
        let schema = try model.freeze()
        self.model = model
        self.schema = schema
        roots = schema.entities.map(\.root)
        entities = schema.entities.map { EntityRuntime($0, schema: schema, model: model) }
    }

    static func of(_ model: NSManagedObjectModel) throws -> ModelRuntime {
        if let runtime = newestFirst.first(where: { $0.model === model }) { return runtime }
        let runtime = try ModelRuntime(model)
        live.withLock { $0 = $0.filter { $0.runtime != nil } + [Registration(runtime: runtime)] }
        return runtime
    }

    static func entity(describedBy description: NSEntityDescription) throws -> EntityRuntime {
        guard let model = description.model, let name = description.name else {
            throw ErrorCode.general.error("The entity \(description.name ?? "with no name") belongs to no model.")
        }
        let runtime = try of(model)
        return runtime.entities[try runtime.schema.requireEntity(named: name).index]
    }

    static func newestEntity(for type: NSManagedObject.Type) -> EntityRuntime {
        guard let entity = findNewestEntity(for: type) else {
            fatalError("No model in use has an entity of the class \(type). Set up the Core Data stack first.")
        }
        return entity
    }

    static func findNewestEntity(for type: NSManagedObject.Type) -> EntityRuntime? {
        newestFirst.lazy.compactMap { $0.findEntity(for: type) }.first
    }

    func entity(for type: NSManagedObject.Type) -> EntityRuntime {
        guard let entity = findEntity(for: type) else {
            fatalError("The context's model has no entity of the class \(type). Name the class in the model.")
        }
        return entity
    }

    private static var newestFirst: [ModelRuntime] { live.withLock { $0.reversed().compactMap(\.runtime) } }

    /// Of several entities with one class, the one of its name wins, and then the topmost.
    private func findEntity(for type: NSManagedObject.Type) -> EntityRuntime? {
        if let entity = entitiesByClass.withLock({ $0[ObjectIdentifier(type)] }) { return entity }
        guard type != NSManagedObject.self else { return nil }
        ClassRegistry.register(type)
        let candidates = entities.filter { ClassRegistry.name($0.description.managedObjectClassName, means: type) }
        guard let entity = candidates.first(where: { $0.entity.name == "\(type)" }) ?? candidates.first else {
            return nil
        }
        entitiesByClass.withLock { $0[ObjectIdentifier(type)] = entity }
        return entity
    }
}
