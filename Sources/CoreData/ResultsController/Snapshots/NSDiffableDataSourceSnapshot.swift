/// Sections and items by their identifiers. On Apple's platforms it comes from UIKit or AppKit.
///
/// As there, identifiers must be unique, and naming one that is not in the snapshot stops the program.
public struct NSDiffableDataSourceSnapshot<SectionIdentifierType: Hashable, ItemIdentifierType: Hashable> {
    /// The sections in order.
    public private(set) var sectionIdentifiers: [SectionIdentifierType] = []
    /// The sections that were marked by `reloadSections(_:)`.
    public private(set) var reloadedSectionIdentifiers: [SectionIdentifierType] = []
    /// The items that were marked by `reloadItems(_:)`.
    public private(set) var reloadedItemIdentifiers: [ItemIdentifierType] = []
    /// The items that were marked by `reconfigureItems(_:)`.
    public private(set) var reconfiguredItemIdentifiers: [ItemIdentifierType] = []
    private var items: [SectionIdentifierType: [ItemIdentifierType]] = [:]
    private var homes: [ItemIdentifierType: SectionIdentifierType] = [:]

    /// A snapshot with no sections.
    public init() {}

    /// The number of sections.
    public var numberOfSections: Int { sectionIdentifiers.count }

    /// The number of items in all sections.
    public var numberOfItems: Int { homes.count }

    /// The items of all sections in order. It takes linear time.
    public var itemIdentifiers: [ItemIdentifierType] { sectionIdentifiers.flatMap(itemIdentifiers(inSection:)) }

    /// The number of a section's items.
    public func numberOfItems(inSection identifier: SectionIdentifierType) -> Int {
        itemIdentifiers(inSection: identifier).count
    }

    /// A section's items in order.
    public func itemIdentifiers(inSection identifier: SectionIdentifierType) -> [ItemIdentifierType] {
        Self.required(items[identifier])
    }

    /// Nil for an item that is not in the snapshot.
    public func sectionIdentifier(containingItem identifier: ItemIdentifierType) -> SectionIdentifierType? {
        homes[identifier]
    }

    /// Nil for a section that is not in the snapshot.
    public func indexOfSection(_ identifier: SectionIdentifierType) -> Int? {
        sectionIdentifiers.firstIndex(of: identifier)
    }

    /// The position among the items of all sections.
    public func indexOfItem(_ identifier: ItemIdentifierType) -> Int? {
        guard let home = homes[identifier], let index = items[home]?.firstIndex(of: identifier) else { return nil }
        return sectionIdentifiers.prefix { $0 != home }.reduce(index) { $0 + numberOfItems(inSection: $1) }
    }

    // MARK: Sections

    /// Adds empty sections at the end.
    public mutating func appendSections(_ identifiers: [SectionIdentifierType]) {
        insert(sections: identifiers, at: numberOfSections)
    }

    /// Adds empty sections before another.
    public mutating func insertSections(
        _ identifiers: [SectionIdentifierType], beforeSection toIdentifier: SectionIdentifierType
    ) {
        insert(sections: identifiers, at: Self.required(indexOfSection(toIdentifier)))
    }

    /// Adds empty sections after another.
    public mutating func insertSections(
        _ identifiers: [SectionIdentifierType], afterSection toIdentifier: SectionIdentifierType
    ) {
        insert(sections: identifiers, at: Self.required(indexOfSection(toIdentifier)) + 1)
    }

    /// Removes sections with their items. Unknown ones are ignored.
    public mutating func deleteSections(_ identifiers: [SectionIdentifierType]) {
        deleteItems(identifiers.flatMap { items.removeValue(forKey: $0) ?? [] })
        sectionIdentifiers.removeAll(where: Set(identifiers).contains)
        reloadedSectionIdentifiers.removeAll(where: Set(identifiers).contains)
    }

    /// Puts a section, with its items, before another.
    public mutating func moveSection(
        _ identifier: SectionIdentifierType, beforeSection toIdentifier: SectionIdentifierType
    ) {
        sectionIdentifiers.remove(at: Self.required(indexOfSection(identifier)))
        sectionIdentifiers.insert(identifier, at: Self.required(indexOfSection(toIdentifier)))
    }

    /// Puts a section, with its items, after another.
    public mutating func moveSection(
        _ identifier: SectionIdentifierType, afterSection toIdentifier: SectionIdentifierType
    ) {
        sectionIdentifiers.remove(at: Self.required(indexOfSection(identifier)))
        sectionIdentifiers.insert(identifier, at: Self.required(indexOfSection(toIdentifier)) + 1)
    }

    /// Marks sections whose content has changed.
    public mutating func reloadSections(_ identifiers: [SectionIdentifierType]) {
        for identifier in identifiers { _ = Self.required(items[identifier]) }
        reloadedSectionIdentifiers += identifiers
    }

    // MARK: Items

    /// Without a section, the items go to the last one.
    public mutating func appendItems(
        _ identifiers: [ItemIdentifierType], toSection sectionIdentifier: SectionIdentifierType? = nil
    ) {
        let section = Self.required(sectionIdentifier ?? sectionIdentifiers.last)
        insert(identifiers, in: section, at: numberOfItems(inSection: section))
    }

    /// Adds items before another, in that one's section.
    public mutating func insertItems(
        _ identifiers: [ItemIdentifierType], beforeItem beforeIdentifier: ItemIdentifierType
    ) {
        let (section, index) = position(of: beforeIdentifier)
        insert(identifiers, in: section, at: index)
    }

    /// Adds items after another, in that one's section.
    public mutating func insertItems(_ identifiers: [ItemIdentifierType], afterItem afterIdentifier: ItemIdentifierType)
    {
        let (section, index) = position(of: afterIdentifier)
        insert(identifiers, in: section, at: index + 1)
    }

    /// Removes items, and leaves their sections. Unknown ones are ignored.
    public mutating func deleteItems(_ identifiers: [ItemIdentifierType]) {
        remove(identifiers)
        reloadedItemIdentifiers.removeAll(where: Set(identifiers).contains)
        reconfiguredItemIdentifiers.removeAll(where: Set(identifiers).contains)
    }

    /// Removes the sections too.
    public mutating func deleteAllItems() { self = Self() }

    /// Puts an item before another, in that one's section.
    public mutating func moveItem(_ identifier: ItemIdentifierType, beforeItem toIdentifier: ItemIdentifierType) {
        remove(required([identifier]))
        insertItems([identifier], beforeItem: toIdentifier)
    }

    /// Puts an item after another, in that one's section.
    public mutating func moveItem(_ identifier: ItemIdentifierType, afterItem toIdentifier: ItemIdentifierType) {
        remove(required([identifier]))
        insertItems([identifier], afterItem: toIdentifier)
    }

    /// Marks items whose content has changed.
    public mutating func reloadItems(_ identifiers: [ItemIdentifierType]) {
        reloadedItemIdentifiers += required(identifiers)
    }

    /// Marks items whose content has changed, and whose cells can stay.
    public mutating func reconfigureItems(_ identifiers: [ItemIdentifierType]) {
        reconfiguredItemIdentifiers += required(identifiers)
    }

    private static func required<Found>(_ found: Found?) -> Found {
        guard let found else { fatalError("The snapshot has no such section or item.") }
        return found
    }

    private func required(_ identifiers: [ItemIdentifierType]) -> [ItemIdentifierType] {
        for identifier in identifiers { _ = Self.required(homes[identifier]) }
        return identifiers
    }

    private func position(of identifier: ItemIdentifierType) -> (SectionIdentifierType, Int) {
        let section = Self.required(homes[identifier])
        return (section, Self.required(items[section]?.firstIndex(of: identifier)))
    }

    private mutating func insert(sections: [SectionIdentifierType], at index: Int) {
        for section in sections where items.updateValue([], forKey: section) != nil {
            fatalError("The snapshot has that section already.")
        }
        sectionIdentifiers.insert(contentsOf: sections, at: index)
    }

    private mutating func insert(_ identifiers: [ItemIdentifierType], in section: SectionIdentifierType, at index: Int)
    {
        for identifier in identifiers where homes.updateValue(section, forKey: identifier) != nil {
            fatalError("The snapshot has that item already.")
        }
        items[section]?.insert(contentsOf: identifiers, at: index)
    }

    private mutating func remove(_ identifiers: [ItemIdentifierType]) {
        let removed = Set(identifiers)
        for section in Set(identifiers.compactMap { homes.removeValue(forKey: $0) }) {
            items[section]?.removeAll(where: removed.contains)
        }
    }
}

extension NSDiffableDataSourceSnapshot: Sendable where SectionIdentifierType: Sendable, ItemIdentifierType: Sendable {}
