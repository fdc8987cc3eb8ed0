import Foundation
import OpenCoreDataFoundation

/// Finds the classes that models name.
///
/// Swift looks a class up only as `Module.Class`, while models also say `.Class`, `Class` and `@objc` names. Adapted
/// source registers all its classes. Others are found in the executable's own module, or once the program has used
/// them with Core Data.
enum ClassRegistry {
    private static let used: Lock<[ObjectIdentifier: (type: NSManagedObject.Type, order: Int)]> = Lock([:])

    /// Changes when a name that meant nothing might now mean something.
    static var version: Int { used.withLock(\.count) + _ObjectiveC.classCount }

    static func register(_ type: NSManagedObject.Type) {
        used.withLock { used in
            if used[ObjectIdentifier(type)] == nil { used[ObjectIdentifier(type)] = (type, used.count) }
        }
    }

    static func `class`(named name: String?) -> NSManagedObject.Type? {
        guard let name, name != "NSManagedObject" else { return NSManagedObject.self }
        if let exact = (_ObjectiveC.class(named: name) ?? lookUp(name)) as? NSManagedObject.Type { return exact }
        let candidates =
            used.withLock { Array($0.values) }.sorted { $0.order < $1.order }.map(\.type)
            + _ObjectiveC.classes.compactMap { $0 as? NSManagedObject.Type }
        let program = String(ProcessInfo.processInfo.processName.map { $0.isLetter || $0.isNumber ? $0 : "_" })
        return candidates.first { String(reflecting: $0) == name } ?? candidates.first { self.name(name, means: $0) }
            ?? lookUp("\(program).\(simpleName(name))") as? NSManagedObject.Type
    }

    /// A module that the model names need not be the one that the class is built in here.
    static func name(_ name: String?, means type: NSManagedObject.Type) -> Bool {
        guard let simple = name.map(simpleName) else { return false }
        return simple == String(describing: type) || simple == _ObjectiveC.name(of: type)
    }

    private static func simpleName(_ name: String) -> String {
        name.split(separator: ".").last.map(String.init) ?? name
    }

    private static func lookUp(_ name: String) -> AnyClass? {
        // Foundation logs a complaint about any other shape of name.
        let parts = name.split(separator: ".", omittingEmptySubsequences: false)
        return parts.count == 2 && !parts.contains("") ? NSClassFromString(name) : nil
    }
}
