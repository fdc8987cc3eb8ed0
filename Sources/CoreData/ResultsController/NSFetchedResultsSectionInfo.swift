/// One section of a results controller.
public protocol NSFetchedResultsSectionInfo: AnyObject {
    /// The value at the section key path as text, or "" for nil and when there is no key path.
    var name: String { get }
    /// The title in an index of sections, or nil for none.
    var indexTitle: String? { get }
    /// The number of rows. It loads none of them.
    var numberOfObjects: Int { get }
    /// The rows' objects, in order.
    var objects: [Any]? { get }
}

/// It follows its section through changes, and is empty once that is gone.
final class ResultSection: NSFetchedResultsSectionInfo {
    let name: String
    var index: Int?
    private weak let core: ResultsCore?
    /// A data source asks for the whole array once for each row.
    private var cachedObjects: (revision: Int, objects: [Any])?

    init(name: String, core: ResultsCore) {
        self.name = name
        self.core = core
    }

    var indexTitle: String? {
        guard let owner = core?.owner else { return nil }
        guard let delegate = core?.delegate else { return owner.sectionIndexTitle(forSectionName: name) }
        return delegate.controller(owner.forDelegate, sectionIndexTitleForSectionName: name)
    }

    var numberOfObjects: Int { range.count }

    var objects: [Any]? {
        guard let core else { return nil }
        let range = range
        if let cachedObjects, cachedObjects.revision == core.revision { return cachedObjects.objects }
        let objects: [Any] = core.results(in: range)
        cachedObjects = (core.revision, objects)
        return objects
    }

    private var range: Range<Int> { index.flatMap { core?.runs?.range(of: $0) } ?? 0..<0 }
}
