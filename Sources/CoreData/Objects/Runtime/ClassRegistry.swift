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
        return subclass(named: name) { $0 as? NSManagedObject.Type }
    }

    /// The class of this name among those that `cast` accepts.
    static func subclass<Wanted>(named name: String, _ cast: (AnyClass) -> Wanted?) -> Wanted? {
        if let exact = (_ObjectiveC.class(named: name) ?? lookUp(name)).flatMap(cast) { return exact }
        let known: [AnyClass] = used.withLock { Array($0.values) }.sorted { $0.order < $1.order }.map { $0.type }
        let candidates = (known + _ObjectiveC.classes).filter { cast($0) != nil }
        let program = String(ProcessInfo.processInfo.processName.map { $0.isLetter || $0.isNumber ? $0 : "_" })
        let found: AnyClass? =
            candidates.first { String(reflecting: $0) == name } ?? candidates.first { self.name(name, means: $0) }
        return (found ?? lookUp("\(program).\(simpleName(name))")).flatMap(cast)
    }

    /// A module that the model names need not be the one that the class is built in here.
    static func name(_ name: String?, means type: AnyClass) -> Bool {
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
