import Foundation

extension NSEntityDescription {
    /// The entity of this name in the context's model.
    public class func entity(forEntityName entityName: String, in context: NSManagedObjectContext)
        -> NSEntityDescription?
    {
        context.persistentStoreCoordinator?.managedObjectModel.entitiesByName[entityName]
    }

    /// Inserts an object of the class that the model names for the entity. An unknown name stops the program.
    public class func insertNewObject(forEntityName entityName: String, into context: NSManagedObjectContext)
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
}
