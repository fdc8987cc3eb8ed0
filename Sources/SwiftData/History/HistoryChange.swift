import CoreData
import OpenCoreDataSchema

/// What one transaction did to one model.
public enum HistoryChange: Sendable {
    case insert(any HistoryInsert)
    case update(any HistoryUpdate)
    case delete(any HistoryDelete)

    init<Model: PersistentModel>(_ change: NSPersistentHistoryChange, of _: Model.Type, in transaction: Int64) {
        let entry = _HistoryEntry(
            change: change.changeID, transaction: transaction, model: PersistentIdentifier(change.changedObjectID))
        switch change.changeType {
        case .insert: self = .insert(DefaultHistoryInsert<Model>(_entry: entry))
        case .update:
            let names = Set((change.updatedProperties ?? []).map(\.name))
            self = .update(
                DefaultHistoryUpdate<Model>(
                    _entry: entry, fields: Model._modelLayout.fields.filter { names.contains($0.name) }))
        case .delete:
            self = .delete(DefaultHistoryDelete<Model>(_entry: entry, tombstone: HistoryTombstone(change)))
        }
    }

    /// The model may have been deleted, by this change or a later one.
    public var changedPersistentIdentifier: PersistentIdentifier {
        switch self {
        case .insert(let change): change.changedPersistentIdentifier
        case .update(let change): change.changedPersistentIdentifier
        case .delete(let change): change.changedPersistentIdentifier
        }
    }
}

/// What all three kinds of change have.
public protocol _HistoryChange: Sendable {
    var _entry: _HistoryEntry { get }
}

/// The numbers of a change, and its model.
public struct _HistoryEntry: Sendable {
    let change: Int64
    let transaction: Int64
    let model: PersistentIdentifier
}

extension _HistoryChange {
    /// It rises with each change of a store.
    public var changeIdentifier: Int64 { _entry.change }
    /// That of its transaction.
    public var transactionIdentifier: Int64 { _entry.transaction }
    /// The model may have been deleted, by this change or a later one.
    public var changedPersistentIdentifier: PersistentIdentifier { _entry.model }
}

/// An insertion. Cast it to `DefaultHistoryInsert` to ask for one class.
public protocol HistoryInsert<Model>: _HistoryChange {
    associatedtype Model: PersistentModel
}

/// An update. Cast it to `DefaultHistoryUpdate` to ask for one class.
public protocol HistoryUpdate<Model>: _HistoryChange {
    associatedtype Model: PersistentModel

    /// The properties that it changed.
    var updatedAttributes: [PartialKeyPath<Model>] { get }
}

/// A deletion. Cast it to `DefaultHistoryDelete` to ask for one class.
public protocol HistoryDelete<Model>: _HistoryChange {
    associatedtype Model: PersistentModel

    /// The values that were kept.
    var tombstone: HistoryTombstone<Model> { get }
}

/// The insertion of a model of one class.
public struct DefaultHistoryInsert<Model: PersistentModel>: HistoryInsert {
    /// For the protocol's own use.
    public let _entry: _HistoryEntry
}

/// The update of a model of one class.
public struct DefaultHistoryUpdate<Model: PersistentModel>: HistoryUpdate {
    /// For the protocol's own use.
    public let _entry: _HistoryEntry
    let fields: [_Field]

    /// The properties that it changed. An inherited one is reached through a cast to its own class.
    public var updatedAttributes: [PartialKeyPath<Model>] {
        fields.compactMap { field in
            func inherited<Owner: PersistentModel>(_: Owner.Type) -> PartialKeyPath<Model>? {
                (\Model.[as: Superclass<Owner>()] as PartialKeyPath<Model>).appending(path: field.keyPath)
            }
            return field.keyPath as? PartialKeyPath<Model> ?? inherited(field.owner.type)
        }
    }
}

/// The deletion of a model of one class.
public struct DefaultHistoryDelete<Model: PersistentModel>: HistoryDelete {
    /// For the protocol's own use.
    public let _entry: _HistoryEntry
    /// The values that were kept.
    public let tombstone: HistoryTombstone<Model>
}

/// A deleted model's values of the properties that are marked `.preserveValueOnDeletion`.
///
/// Unchecked because the values are copies that nothing changes.
public struct HistoryTombstone<Model: PersistentModel>: Sequence, @unchecked Sendable {
    /// By `_Field.index`.
    private var values: [Int: Any] = [:]

    init(_ change: NSPersistentHistoryChange) {
        for field in Model._modelLayout.fields {
            guard let kept = change.tombstone?[field.name] else { continue }
            values[field.index] = field.storage?.value(fromKept: kept, of: field)
        }
    }

    /// Nil if the value was nil, or was not kept.
    public subscript(keyPath: PartialKeyPath<Model>) -> Any? {
        Model._modelLayout.field(for: keyPath).flatMap { values[$0.index] }
    }

    /// The values, in the order of their properties.
    public func makeIterator() -> some IteratorProtocol<Any> {
        values.sorted { $0.key < $1.key }.map(\.value).makeIterator()
    }
}

private struct Superclass<Owner>: Hashable {}

extension PersistentModel {
    fileprivate subscript<Owner>(as _: Superclass<Owner>) -> Owner { cast(self) }
}

extension AttributeStorage {
    /// Decodes what key-value coding gave. Nil if that is no value of the type any more.
    fileprivate func value(fromKept kept: Any, of field: _Field) -> Any? {
        func cells(_ value: Any?, _ definition: PropertyDefinition) -> [Value] {
            guard case .attribute(let attribute) = definition.kind else { return [] }
            guard attribute.type == .composite else {
                return [Value(Constant(value), storedAs: attribute.type) ?? .null]
            }
            return attribute.elements.flatMap { cells((value as? [String: Any])?[$0.name], $0) }
        }
        switch self {
        case .cells(let coder), .archive(let coder):
            let stored = cells(kept, coder.definition(named: field.name, isOptional: false))
            return (try? coder.decode(stored[...]) as Any).flatMap(flattened)
        case .transformer: return kept
        }
    }
}
