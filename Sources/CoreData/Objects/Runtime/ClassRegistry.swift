import Foundation
import Synchronization

/// Finds the classes that models name.
///
/// Swift looks a class up only as `Module.Class`, while models also say `.Class` and `Class`. Those are found in the
/// executable's own module, and among the classes that the program has used with Core Data.
enum ClassRegistry {
    private static let known: Mutex<[ObjectIdentifier: (type: NSManagedObject.Type, order: Int)]> = Mutex([:])

    /// Changes when a name that meant nothing might now mean something.
    static var version: Int { known.withLock(\.count) }

    static func register(_ type: NSManagedObject.Type) {
        known.withLock { known in
            if known[ObjectIdentifier(type)] == nil { known[ObjectIdentifier(type)] = (type, known.count) }
        }
    }

    static func `class`(named name: String?) -> NSManagedObject.Type? {
        guard let name, name != "NSManagedObject" else { return NSManagedObject.self }
        let simpleName = simpleName(name)
        let candidates = known.withLock { Array($0.values) }.sorted { $0.order < $1.order }.map(\.type)
        let program = String(ProcessInfo.processInfo.processName.map { $0.isLetter || $0.isNumber ? $0 : "_" })
        return candidates.first { String(reflecting: $0) == name } ?? lookUp(name)
            ?? candidates.first { "\($0)" == simpleName } ?? lookUp("\(program).\(simpleName)")
    }

    /// A module that the model names need not be the one that the class is built in here.
    static func name(_ name: String?, means type: NSManagedObject.Type) -> Bool {
        name.map(simpleName) == "\(type)"
    }

    private static func simpleName(_ name: String) -> String { name.components(separatedBy: ".").last ?? name }

    private static func lookUp(_ name: String) -> NSManagedObject.Type? {
        // Foundation logs a complaint about any other shape of name.
        let parts = name.components(separatedBy: ".")
        guard parts.count == 2, !parts.contains("") else { return nil }
        return NSClassFromString(name) as? NSManagedObject.Type
    }
}
