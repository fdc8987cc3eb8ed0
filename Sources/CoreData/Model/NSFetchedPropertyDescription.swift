import Foundation
import OpenCoreDataSchema

/// A property whose value is the result of a fetch request.
open class NSFetchedPropertyDescription: NSPropertyDescription {
    /// The request to run. Its predicate may refer to `$FETCH_SOURCE` and `$FETCHED_PROPERTY`.
    open var fetchRequest: NSFetchRequest<any NSFetchRequestResult>? {
        get { storedRequest }
        set { storedRequest = newValue }
    }

    private var storedRequest: NSFetchRequest<any NSFetchRequestResult>? {
        willSet { willEdit() }
        // The request's entity may be the one that holds this property.
        didSet { fetchRequest?.settings.retainsEntity = false }
    }

    override var kind: PropertyDefinition.Kind {
        .fetched(fetchRequest?.settings.definition ?? FetchDefinition(entity: nil))
    }

    override func load(_ definition: PropertyDefinition) {
        super.load(definition)
        guard case .fetched(let fetch) = definition.kind, fetch != FetchDefinition(entity: nil) else { return }
        fetchRequest = NSFetchRequest(sharing: FetchSettings(fetch))
    }

    override func makeBlank() -> NSPropertyDescription { NSFetchedPropertyDescription() }
}
