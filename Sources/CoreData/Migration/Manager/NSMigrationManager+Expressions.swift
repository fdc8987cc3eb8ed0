import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

extension NSMigrationManager: MethodReceiver {
    package func call(_ selector: String, with arguments: [Constant]) throws -> Constant? {
        guard let known = ManagerSelector(rawValue: selector), let run else { return nil }
        guard arguments.count == 2, case .string(let name) = arguments[0] else {
            throw ErrorCode.general.error("\(selector) takes a name and one more argument.")
        }
        // A to-one that is nil has no partners, where a policy that passes nil asks for all.
        switch known {
        case .request: return Constant(try run.request(for: name, filter: arguments[1]))
        case .destinations: return Constant(try run.destinations(of: arguments[1].managedObjects(), mapping: name))
        case .relatedDestinations:
            return Constant(try run.destinations(of: arguments[1].managedObjects(), mapping: nil))
        case .sources: return Constant(try run.sources(of: arguments[1].managedObjects(), mapping: name))
        }
    }

    /// Makes the properties of the manager and the mappings readable by key, the first time that it is read.
    static let describeKeys: Void = {
        _ObjectiveC.describe(NSMigrationManager.self) { members in
            members.property("sourceContext", \.sourceContext)
            members.property("destinationContext", \.destinationContext)
            members.property("sourceModel", \.sourceModel)
            members.property("destinationModel", \.destinationModel)
            members.property("mappingModel", \.mappingModel)
            members.property("currentEntityMapping", \.currentEntityMapping)
            members.property("migrationProgress", \.migrationProgress)
        }
        _ObjectiveC.describe(NSEntityMapping.self) { $0.property("name", \.name) }
    }()
}

extension Constant {
    /// The objects of a collection, in order and without its nils, or a single object.
    func managedObjects() throws -> [NSManagedObject] {
        if let members { return try members.flatMap { try $0.managedObjects() } }
        if self == .null { return [] }
        guard let object = publicValue as? NSManagedObject else {
            throw ErrorCode.general.error("Managed objects are needed, but the expression gave \(kindName).")
        }
        return [object]
    }
}
