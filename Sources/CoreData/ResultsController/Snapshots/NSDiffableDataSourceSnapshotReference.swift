import Foundation

/// The snapshot that a results controller hands to its delegate.
///
///     let snapshot = reference as NSDiffableDataSourceSnapshot<String, NSManagedObjectID>
///
/// With `Int` as the section type, sections are named by their indexes.
public final class NSDiffableDataSourceSnapshotReference: NSObject {
    private var make: (() -> any ErasedSnapshot)?
    /// Made on first use, since a delegate without the snapshot method must not pay for it.
    private(set) lazy var content: any ErasedSnapshot = make.take()?() ?? NSDiffableDataSourceSnapshot<Int, Int>()

    init(_ make: @escaping () -> any ErasedSnapshot) { self.make = make }

    /// The number of sections.
    public var numberOfSections: Int { content.numberOfSections }

    /// The number of items in all sections.
    public var numberOfItems: Int { content.numberOfItems }

    /// The sections in order. A results controller's are their names.
    public var sectionIdentifiers: [Any] { content.erasedSections.map(\.identifier) }

    /// The items of all sections in order. A results controller's are object IDs.
    public var itemIdentifiers: [Any] { content.erasedSections.flatMap(\.items) }

    /// The items whose objects have changed.
    public var reloadedItemIdentifiers: [Any] { content.erasedReloadedItems }

    /// A section's items, or none if there is no such section.
    public func itemIdentifiersInSection(withIdentifier sectionIdentifier: Any) -> [Any] {
        content.erasedSections.first { $0.identifier as? AnyHashable == sectionIdentifier as? AnyHashable }?.items ?? []
    }

    /// The number of a section's items, or 0 if there is no such section.
    public func numberOfItems(inSection sectionIdentifier: Any) -> Int {
        itemIdentifiersInSection(withIdentifier: sectionIdentifier).count
    }
}

protocol ErasedSnapshot {
    var numberOfSections: Int { get }
    var numberOfItems: Int { get }
    var erasedSections: [(identifier: Any, items: [Any])] { get }
    var erasedReloadedItems: [Any] { get }
}

extension NSDiffableDataSourceSnapshot: ErasedSnapshot {
    var erasedSections: [(identifier: Any, items: [Any])] {
        sectionIdentifiers.map { ($0, itemIdentifiers(inSection: $0)) }
    }

    var erasedReloadedItems: [Any] { reloadedItemIdentifiers }
}

// swift-format-ignore: AllPublicDeclarationsHaveDocumentation
/// This is what lets `as` convert between the two types.
extension NSDiffableDataSourceSnapshot: _ObjectiveCBridgeable {
    public func _bridgeToObjectiveC() -> NSDiffableDataSourceSnapshotReference {
        NSDiffableDataSourceSnapshotReference { self }
    }

    public static func _conditionallyBridgeFromObjectiveC(
        _ source: NSDiffableDataSourceSnapshotReference, result: inout Self?
    ) -> Bool {
        result = source.content as? Self ?? Self(converting: source.content)
        return result != nil
    }

    public static func _forceBridgeFromObjectiveC(_ source: NSDiffableDataSourceSnapshotReference, result: inout Self?)
    {
        result = _unconditionallyBridgeFromObjectiveC(source)
    }

    public static func _unconditionallyBridgeFromObjectiveC(_ source: NSDiffableDataSourceSnapshotReference?) -> Self {
        var result: Self?
        guard let source, _conditionallyBridgeFromObjectiveC(source, result: &result), let result else {
            fatalError("The snapshot is not a \(Self.self). A results controller's is of String and NSManagedObjectID.")
        }
        return result
    }

    private init?(converting other: any ErasedSnapshot) {
        self.init()
        for (index, section) in other.erasedSections.enumerated() {
            guard let identifier = section.identifier as? SectionIdentifierType ?? index as? SectionIdentifierType,
                let items = section.items as? [ItemIdentifierType]
            else { return nil }
            appendSections([identifier])
            appendItems(items)
        }
        reloadItems(other.erasedReloadedItems.compactMap { $0 as? ItemIdentifierType })
    }
}
