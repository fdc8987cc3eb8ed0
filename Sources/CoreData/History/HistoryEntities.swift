import Foundation

/// The entities that a history request's fetch request can name.
enum HistoryEntities {
    static let transactionName: String = "Transaction"
    static let changeName: String = "Change"

    static var transaction: NSEntityDescription? { model.entitiesByName[transactionName] }

    static var change: NSEntityDescription? { model.entitiesByName[changeName] }

    /// Unsafe only in name: it is frozen.
    private nonisolated(unsafe) static let model: NSManagedObjectModel = {
        let model = NSManagedObjectModel()
        model.entities = [
            entity(
                transactionName,
                [
                    "author": .stringAttributeType, "bundleID": .stringAttributeType,
                    "contextName": .stringAttributeType, "processID": .stringAttributeType,
                    "storeID": .stringAttributeType, "timestamp": .dateAttributeType,
                    "transactionNumber": .integer64AttributeType,
                ]),
            entity(
                changeName,
                [
                    "changeID": .integer64AttributeType, "changeType": .integer64AttributeType,
                    "changedEntity": .transformableAttributeType, "changedObjectID": .transformableAttributeType,
                ]),
        ]
        precondition((try? model.freeze()) != nil, "The history entities are a valid model.")
        return model
    }()

    static func request(for entity: NSEntityDescription?) -> NSFetchRequest<any NSFetchRequestResult> {
        let request = NSFetchRequest<any NSFetchRequestResult>()
        request.entity = entity
        return request
    }

    private static func entity(_ name: String, _ types: KeyValuePairs<String, NSAttributeType>) -> NSEntityDescription {
        let entity = NSEntityDescription()
        entity.name = name
        entity.properties = types.map { name, type in
            let attribute = NSAttributeDescription()
            (attribute.name, attribute.attributeType) = (name, type)
            return attribute
        }
        return entity
    }
}
