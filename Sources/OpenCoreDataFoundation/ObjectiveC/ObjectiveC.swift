import Foundation

/// What the Objective-C run time would know about a program's classes. Adapted source fills it in at load.
///
/// Like every underscored name, it is for generated code and may change in any release.
public enum _ObjectiveC {
    private struct State {
        var classes: [AnyClass] = []
        var names: [ObjectIdentifier: String] = [:]
        var classesByName: [String: AnyClass] = [:]
        var transformers: [String: () -> ValueTransformer] = [:]
        /// They run when the class is first asked about, so that loading stays quick.
        var descriptions: [ObjectIdentifier: [() -> MemberTable]] = [:]
        var tables: [ObjectIdentifier: MemberTable] = [:]
        var keyPathNames: [AnyKeyPath: String] = [:]
    }

    private static let state: Lock<State> = Lock(State())

    private static var registered: Lock<State> {
        Registrations.finish()
        return state
    }

    /// Runs a module's function that calls the others here, as early as it can.
    public static func load(_ register: @escaping @convention(c) () -> Void) { Registrations.add(register) }

    /// Notes a class, its `@objc(name)` if it has one, and how to make it if it is a value transformer.
    public static func register(
        _ type: AnyClass, name: String? = nil, transformer: (@Sendable () -> ValueTransformer)? = nil
    ) {
        state.withLock { state in
            state.classes.append(type)
            state.transformers[name ?? String(reflecting: type)] = transformer
            guard let name else { return }
            state.names[ObjectIdentifier(type)] = name
            state.classesByName[name] = type
        }
        if let name, type is any NSCoding.Type { NSKeyedUnarchiver.setClass(type, forClassName: name) }
    }

    /// Notes the class that a registered one names as its `classForKeyedArchiver`.
    ///
    /// Foundation's archiver on Linux ignores `setClassName`, and so writes the stand-in's own name.
    public static func register(archivingStandIn standIn: AnyClass, for type: AnyClass) {
        state.withLock { $0.names[ObjectIdentifier(standIn)] = $0.names[ObjectIdentifier(type)] }
        NSKeyedUnarchiver.setClass(type, forClassName: String(reflecting: standIn))
    }

    /// Adds members to a class, when it is first asked about.
    ///
    /// The description is isolated only so that it may name members of the main actor. It runs on any thread, as
    /// Objective-C would call those members. The calling file must import `CoreData` itself: otherwise Swift 6 makes
    /// its closures check for the main queue, and they trap on any other.
    public static func describe<Object>(
        _ type: Object.Type, with description: @escaping @MainActor (_Members<Object>) -> Void
    ) {
        let describe = unsafeBitCast(description, to: (@Sendable (_Members<Object>) -> Void).self)
        state.withLock { state in
            state.tables = [:]
            state.descriptions[ObjectIdentifier(type), default: []].append {
                let members = _Members<Object>()
                describe(members)
                return members.table
            }
        }
    }

    /// Gives back the key path, having noted its dotted keys.
    public static func keyPath<Path: AnyKeyPath>(_ keyPath: Path, named name: String) -> Path {
        state.withLock { if $0.keyPathNames[keyPath] == nil { $0.keyPathNames[keyPath] = name } }
        return keyPath
    }

    /// The registered classes, oldest first.
    package static var classes: [AnyClass] { registered.withLock { $0.classes } }

    package static var classCount: Int { registered.withLock { $0.classes.count } }

    /// The class with this `@objc(name)`.
    package static func `class`(named name: String) -> AnyClass? { registered.withLock { $0.classesByName[name] } }

    /// A class's `@objc(name)`.
    package static func name(of type: AnyClass) -> String? { registered.withLock { $0.names[ObjectIdentifier(type)] } }

    static func makeTransformer(named name: String) -> ValueTransformer? {
        let make = registered.withLock { $0.transformers[name] }
        return make?()
    }

    /// The members of a class, inherited ones included.
    package static func members(of type: AnyClass) -> MemberTable {
        let id = ObjectIdentifier(type)
        if let table = registered.withLock({ $0.tables[id] }) { return table }
        // A subclass inherits the conformance, and leaves the describing to the class that declares it.
        if let generic = type as? any _GenericClass.Type, !(_getSuperclass(type) is any _GenericClass.Type),
            registered.withLock({ $0.descriptions[id] == nil })
        {
            generic._describeGeneric()
        }
        let descriptions = registered.withLock { $0.descriptions[id] ?? [] }
        let inherited = _getSuperclass(type).map(members) ?? MemberTable()
        let table = descriptions.reduce(inherited) { $0.adding($1()) }
        registered.withLock { $0.tables[id] = table }
        return table
    }

    static func requiredMethod(_ selector: Selector, of target: AnyObject) -> MemberTable.Method {
        guard let method = members(of: type(of: target)).method(for: selector) else {
            fatalError(
                "\(type(of: target)) has no method \(selector) that a selector can reach. "
                    + "Mark it @objc, in a file that the plugin adapts.")
        }
        return method
    }

    /// The dotted keys of a key path to an `@NSManaged` or `@objc` property.
    static func name(of keyPath: AnyKeyPath) -> String? {
        let keys = PropertyNames.keys(of: keyPath) { ($0 as? AnyClass).map { members(of: $0).names } }
        return keys.map { $0.isEmpty ? "self" : $0.joined(separator: ".") }
            ?? registered.withLock { $0.keyPathNames[keyPath] }
    }
}

/// `NSClassFromString` for adapted source: it knows `@objc` names too.
public func _NSClassFromString(_ name: String) -> AnyClass? {
    _ObjectiveC.class(named: name) ?? NSClassFromString(name)
}

/// `NSStringFromClass` for adapted source: it knows `@objc` names too, and takes nested classes.
public func _NSStringFromClass(_ type: AnyClass) -> String {
    let full = String(reflecting: type)
    let framework = ["Foundation.", "CoreData.", "OpenCoreDataFoundation."].first(where: full.hasPrefix)
    return _ObjectiveC.name(of: type) ?? String(full.dropFirst(framework?.count ?? 0))
}

extension AnyKeyPath {
    /// The dotted keys of a key path to an `@NSManaged` or `@objc` property of adapted source.
    public var _kvcKeyPathString: String? { _ObjectiveC.name(of: self) }
}

extension AnyKeyPath: @retroactive TextOutputStreamable {
    /// Gives `String(describing:)` the keys, as in `\Item.name`. Swift on Linux would show the getter's address.
    public func write(to target: inout some TextOutputStream) {
        let named = _kvcKeyPathString.map { "\\\(Self.rootType).\($0)" }
        target.write((self as? any CustomStringConvertible)?.description ?? named ?? debugDescription)
    }
}
