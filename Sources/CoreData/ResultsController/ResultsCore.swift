import Foundation
import Observation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A results controller without its result type, so that the delegate can be given the same one under another.
final class ResultsCore: Observable {
    private enum Content {
        case live(LiveResults)
        /// Dictionaries or a count, which are not tracked.
        case fixed([AnyObject], SectionRuns)
    }

    let request: FetchSettings
    let context: NSManagedObjectContext
    let sectionKeyPath: String?
    let cacheName: String?
    /// The controller that the user made.
    weak var owner: (any ResultsOwner)?
    let streams: ChangeStreams = ChangeStreams()
    /// The delegate methods that have turned out to be the protocol's defaults.
    var declined: Set<DelegateForm> = []
    weak var delegate: (any NSFetchedResultsControllerDelegate)? {
        didSet {
            declined = []
            listenerDidChange()
        }
    }
    var alwaysTracksChanges: Bool = false {
        didSet { listenerDidChange() }
    }
    /// Counts the changes of content, for what is cached about it.
    private(set) var revision: Int = 0
    private(set) var sections: [ResultSection]? {
        didSet { sectionInfos = sections }
    }
    /// The same, as the controller gives them. Converting them at each read would take a pass.
    private(set) var sectionInfos: [any NSFetchedResultsSectionInfo]?
    private var content: Content?
    private var givesIDs: Bool = false
    private let registrar: ObservationRegistrar = ObservationRegistrar()

    init(_ request: FetchSettings, context: NSManagedObjectContext, sectionKeyPath: String?, cacheName: String?) {
        self.request = request
        self.context = context
        self.sectionKeyPath = sectionKeyPath
        self.cacheName = cacheName
    }

    deinit { streams.finish() }

    var isListening: Bool { delegate != nil || alwaysTracksChanges || !streams.isEmpty }

    var live: LiveResults? { if case .live(let live) = content { live } else { nil } }

    /// Nil before the first fetch. Reading it is what Observation notices.
    var runs: SectionRuns? {
        context.graph.checkQueue()
        registrar.access(self, keyPath: \.revision)
        switch content {
        case .live(let live): return live.list.sections
        case .fixed(_, let runs): return runs
        case nil: return nil
        }
    }

    func performFetch() throws {
        // The new results replace whatever changes the old ones were still to report.
        live?.listener = nil
        defer { live?.listener = self }
        let fetched: Content
        if request.resultType == .managedObjectResultType || request.resultType == .managedObjectIDResultType {
            fetched = .live(
                try LiveResults(request, in: context.graph, sectionKeyPath: sectionKeyPath, cacheName: cacheName))
        } else {
            fetched = try fetchFixed()
        }
        changeContent {
            (content, givesIDs) = (fetched, request.resultType == .managedObjectIDResultType)
            live?.listener = self
        }
        reportFetch()
    }

    func result(at index: Int) -> AnyObject {
        if case .fixed(let results, _) = content { return results[index] }
        guard let list = live?.list else { preconditionFailure("An index was found, so there are results.") }
        return givesIDs ? list.id(of: list.keys[index]) : list.object(at: index)
    }

    func results(in range: Range<Int>) -> [AnyObject] {
        guard let list = live?.list, !givesIDs else { return range.map(result) }
        return list.objects(in: range)
    }

    func index(of result: Any) -> Int? {
        if case .fixed(let results, _) = content {
            return results.firstIndex { $0 as? NSObject == result as? NSObject }
        }
        guard let id = result as? NSManagedObjectID else {
            return (result as? NSManagedObject).flatMap { live?.list.index(of: $0) }
        }
        return live?.list.index(of: context.object(with: id))
    }

    /// What the delegate is given for a row, which need not be loaded for that.
    func result(for key: ObjectKey, in list: ResultList, among known: [Int64: NSManagedObject]) -> AnyObject {
        givesIDs ? list.id(of: key) : list.objects[key.number] ?? known[key.number] ?? context.graph.object(for: key)
    }

    /// Makes a change that Observation is told of.
    func changeContent(_ change: () -> Void) {
        registrar.withMutation(of: self, keyPath: \.revision) { changeQuietly(change) }
    }

    /// A section keeps its object for as long as it keeps its name.
    func changeQuietly(_ change: () -> Void) {
        change()
        revision += 1
        let (former, names) = (sections ?? [], runs?.names ?? [])
        guard !former.lazy.map(\.name).elementsEqual(names) || sections == nil else { return }
        let byName = Dictionary(former.map { ($0.name, $0) }) { first, _ in first }
        for section in former { section.index = nil }
        sections = names.enumerated().map { index, name in
            let section = byName[name] ?? ResultSection(name: name, core: self)
            section.index = index
            return section
        }
    }

    /// Changes that were kept while nobody listened are due at the end of the event.
    func listenerDidChange() {
        if context.graph.queue.isCurrent, live?.hasChangesToDeliver == true { context.graph.events.scheduleEnd() }
    }

    private func fetchFixed() throws -> Content {
        guard !isListening else {
            throw ErrorCode.general.error(
                "A results controller cannot track dictionaries or a count. Fetch objects, or leave its delegate nil.")
        }
        let results: [AnyObject] = try context.graph.withFetch(request) { try $0.results() }
        guard let sectionKeyPath else { return .fixed(results, .whole(count: results.count)) }
        let runs = SectionRuns(of: try results.map { try ResultOrder.section(of: $0, at: sectionKeyPath) })
        guard runs.firstRepeat == nil else {
            throw runs.disorder(of: request.entityName ?? "", keyPath: sectionKeyPath)
        }
        return .fixed(results, runs)
    }
}

/// What the core needs of the controller that a user made, whatever its result type.
protocol ResultsOwner: AnyObject {
    var forDelegate: NSFetchedResultsController<any NSFetchRequestResult> { get }
    func sectionIndexTitle(forSectionName sectionName: String) -> String?
}
