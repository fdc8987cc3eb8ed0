import Foundation
import OpenCoreDataSchema

/// The old and the new ID of each object of a moved store, by turns. They are made on demand, since few ever look.
final class MovedIDs: NSArray {
    private let keys: [[ObjectKey]]
    private let origins: [StoreOrigin]
    private let model: ModelRuntime

    init(old: [ObjectKey], new: [ObjectKey], from source: StoreOrigin, to destination: StoreOrigin, model: ModelRuntime)
    {
        (keys, origins, self.model) = ([old, new], [source, destination], model)
        super.init()
    }

    required init(objects: UnsafePointer<AnyObject>?, count: Int) { fatalError("Only a coordinator lists moved IDs.") }

    required convenience init(arrayLiteral elements: Any...) { fatalError("Only a coordinator lists moved IDs.") }

    required init?(coder: NSCoder) { nil }

    override var count: Int { 2 * keys[0].count }

    override func object(at index: Int) -> Any {
        let key = keys[index % 2][index / 2]
        return NSManagedObjectID(key: key, runtime: model.entities[key.entity], origin: origins[index % 2])
    }
}
