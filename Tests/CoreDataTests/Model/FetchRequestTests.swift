import Testing

@testable import CoreData

@Suite struct FetchRequestTests {
    private let request = NSFetchRequest<NSFetchRequestResult>(entityName: "Book")

    @Test func aNewRequestHasApplesDefaults() {
        #expect(request.entityName == "Book" && request.entity == nil && request.predicate == nil)
        #expect(request.resultType == .managedObjectResultType && request.requestType == .fetchRequestType)
        #expect((request.fetchLimit, request.fetchOffset, request.fetchBatchSize) == (0, 0, 0))
        #expect(request.includesSubentities && request.includesPendingChanges && request.includesPropertyValues)
        #expect(request.returnsObjectsAsFaults && !request.returnsDistinctResults)
        #expect(!request.shouldRefreshRefetchedObjects)
    }

    @Test func theEntityGivesTheName() {
        request.entity = BuiltModel.entity("Author")
        #expect(request.entityName == "Author" && request.entity?.name == "Author")
    }

    @Test func aCopyHasEverySettingAndChangesAlone() throws {
        request.predicate = NSPredicate(format: "year > 2000")
        request.havingPredicate = NSPredicate(format: "year < 2020")
        request.sortDescriptors = [NSSortDescriptor(key: "year", ascending: false)]
        request.resultType = .dictionaryResultType
        (request.fetchLimit, request.fetchOffset, request.fetchBatchSize) = (1, 2, 3)
        (request.includesSubentities, request.includesPendingChanges) = (false, false)
        (request.includesPropertyValues, request.returnsObjectsAsFaults) = (false, false)
        (request.returnsDistinctResults, request.shouldRefreshRefetchedObjects) = (true, true)
        (request.propertiesToFetch, request.propertiesToGroupBy) = (["year", NSExpressionDescription()], ["year"])
        request.relationshipKeyPathsForPrefetching = ["writer"]
        let copy = try #require(request.copy() as? NSFetchRequest<NSFetchRequestResult>)
        #expect(copy == request)
        copy.propertiesToGroupBy = nil
        #expect(copy != request)
    }

    @Test func aViewUnderAnotherResultTypeSharesTheSettings() {
        let view = NSFetchRequest<NSDictionary>(sharing: request.settings)
        view.fetchLimit = 7
        #expect(request.fetchLimit == 7)
        #expect((view as NSPersistentStoreRequest).fetchSettings === request.settings)
    }
}
