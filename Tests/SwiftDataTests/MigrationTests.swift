import CoreData
import OpenCoreDataTestSupport
import SwiftData
import Testing

private enum V1: VersionedSchema {
    static let versionIdentifier: Schema.Version = Schema.Version(1, 0, 0)
    static var models: [any PersistentModel.Type] { [Person.self] }

    @Model final class Person {
        var name: String
        var taste: Genre = Genre.poetry

        init(_ name: String) { self.name = name }
    }
}

private enum V2: VersionedSchema {
    static let versionIdentifier: Schema.Version = Schema.Version(2, 0, 0)
    static var models: [any PersistentModel.Type] { [Person.self] }

    @Model final class Person {
        @Attribute(originalName: "name") var fullName: String = ""
        @Attribute(originalName: "taste") var genre: Genre = Genre.novel
        var age: Int = 7
        var place: Place = Place(room: "hall")
        var lending: Lending = Lending.ordered
        var tags: [String] = ["new"]

        init() {}
    }
}

private enum V3: VersionedSchema {
    static let versionIdentifier: Schema.Version = Schema.Version(3, 0, 0)
    static var models: [any PersistentModel.Type] { [Person.self] }

    @Model final class Person {
        @Attribute(.unique) var fullName: String = ""
        var initial: String = ""

        init() {}
    }
}

private enum Plan: SchemaMigrationPlan {
    static var schemas: [any VersionedSchema.Type] { [V1.self, V2.self, V3.self] }
    static var stages: [MigrationStage] {
        [
            .lightweight(fromVersion: V1.self, toVersion: V2.self),
            .custom(fromVersion: V2.self, toVersion: V3.self) { context in
                var seen: Set<String> = []
                for person in try context.all(V2.Person.self) where !seen.insert(person.fullName).inserted {
                    context.delete(person)
                }
            } didMigrate: { context in
                for person in try context.all(V3.Person.self) {
                    guard person.fullName != "Bad" else { throw CocoaError(.userCancelled) }
                    person.initial = String(person.fullName.prefix(1))
                }
            },
        ]
    }
}

private enum PlanWithoutStages: SchemaMigrationPlan {
    static var schemas: [any VersionedSchema.Type] { [V2.self] }
    static var stages: [MigrationStage] { [] }
}

private enum Indexed {
    @Model final class Person {
        #Index<Person>([\.name])

        var name: String = ""
        var taste: Genre = Genre.poetry

        init() {}
    }
}

private enum TwoCases {
    enum Kind: Codable { case a, b }

    @Model final class Person {
        var name: String = ""
        var taste: Genre = Genre.poetry
        var kind: Kind

        init() { kind = .a }
    }
}

private enum NewDefault {
    enum Kind: Codable { case z, a, b }

    @Model final class Person {
        var name: String = ""
        var taste: Genre = Genre.poetry
        var kind: Kind = Kind.z

        init() {}
    }
}

private enum CaseRemoved {
    enum Kind: Codable { case b }

    @Model final class Person {
        var name: String = ""
        var taste: Genre = Genre.poetry
        var kind: Kind?

        init() {}
    }
}

private enum Optionally {
    enum Kind: Codable { case a, b }

    @Model final class Person {
        var name: String = ""
        var taste: Genre = Genre.poetry
        var kind: Kind?

        init() {}
    }
}

private enum Defaulted {
    enum Kind: Codable { case a, b }

    @Model final class Person {
        var name: String = ""
        var taste: Genre = Genre.poetry
        var kind: Kind = Kind.b

        init() {}
    }
}

private enum UniqueKind {
    enum Kind: Codable { case a, b }

    @Model final class Person {
        var name: String = ""
        var taste: Genre = Genre.poetry
        @Attribute(.unique) var kind: Kind?

        init() {}
    }
}

private enum FewMembers {
    struct Home: Codable { var city: String }
    enum Stay: Codable { case hotel(name: String) }

    @Model final class Person {
        var home: Home?
        var stay: Stay?

        init() {}
    }
}

private enum MemberAdded {
    struct Home: Codable { var city: String, street = "" }
    enum Stay: Codable { case hotel(name: String) }

    @Model final class Person {
        var home: Home?
        var stay: Stay?

        init() {}
    }
}

private enum PayloadGrown {
    struct Home: Codable { var city: String }
    enum Stay: Codable { case hotel(name: String, room: Int) }

    @Model final class Person {
        var home: Home?
        var stay: Stay?

        init() {}
    }
}

private enum OptionalAdded {
    struct Home: Codable { var city: String, street: String? }
    enum Stay: Codable {
        case hotel(name: String, room: Int?)
        case tent(pitch: Int)
    }

    @Model final class Person {
        var home: Home?
        var stay: Stay?

        init() {}
    }
}

private enum Guessed {
    @Model final class Team {
        var players: [Player] = []

        init() {}
    }

    @Model final class Player {
        var team: Team?

        init() {}
    }
}

@Suite struct MigrationTests {
    private let directory: TemporaryDirectory
    private var url: URL { directory.file("s.store") }

    init() throws { directory = try TemporaryDirectory() }

    private func writeFirstVersion(_ names: String...) throws {
        let context = try ModelContainer.at(url, V1.Person.self).newContext()
        for name in names { context.insert(V1.Person(name)) }
        try context.save()
    }

    private func firstVersionsNames() throws -> [String] {
        try ModelContainer.at(url, V1.Person.self).newContext().all(V1.Person.self).map(\.name)
    }

    @Test func simpleChangesAreInferred() throws {
        try writeFirstVersion("Ann")
        let person = try ModelContainer.at(url, V2.Person.self).newContext().all(V2.Person.self)[0]
        #expect(person.fullName == "Ann" && person.genre == .poetry && person.age == 7)
        #expect(person.place == Place(room: "hall") && person.lending == .ordered && person.tags == ["new"])
        person.age = 8
        try person.modelContext?.save()
        #expect(throws: SwiftDataError.loadIssueModelContainer, performing: firstVersionsNames)
    }

    @Test func aPlanRunsItsStagesInOrder() throws {
        try writeFirstVersion("Ann", "Bo", "Ann")
        let people = try ModelContainer.at(url, V3.Person.self, plan: Plan.self).newContext().all(V3.Person.self)
        #expect(people.map { $0.fullName + $0.initial } == ["AnnA", "BoB"])
    }

    @Test func aPlanWithoutStagesInfersTheStepFromAnyVersion() throws {
        try writeFirstVersion("Ann")
        let context = try ModelContainer.at(url, V2.Person.self, plan: PlanWithoutStages.self).newContext()
        #expect(try context.all(V2.Person.self).map(\.fullName) == ["Ann"])
    }

    @Test func aStageThatThrowsLeavesTheStoreAsItWas() throws {
        try writeFirstVersion("Ann", "Ann", "Bad")
        #expect(throws: SwiftDataError.self) { try ModelContainer.at(url, V3.Person.self, plan: Plan.self) }
        #expect(try firstVersionsNames() == ["Ann", "Ann", "Bad"])
    }

    @Test func aStoreOfNoListedVersionIsRefused() throws {
        _ = try ModelContainer.at(url, Note.self)
        let error = #expect(throws: SwiftDataError.self) { try ModelContainer.at(url, V3.Person.self, plan: Plan.self) }
        #expect(error.map { ($0 as NSError).code } == 134504)
    }

    @Test func anotherAppsModelsDestroyNothing() throws {
        try writeFirstVersion("Ann")
        let error = #expect(throws: SwiftDataError.self) { try ModelContainer.at(url, Note.self) }
        #expect(try error?.description.contains("shares no entity") == true && firstVersionsNames() == ["Ann"])
    }

    @Test func twoVersionsInOneSchemaAreRefused() {
        let error = #expect(throws: SwiftDataError.self) { try ModelContainer.inMemory(V1.Person.self, V2.Person.self) }
        #expect(error?.description.contains("have one name") == true)
    }

    @Test func aRequiredEnumNeedsAValueForStoredModels() throws {
        try writeFirstVersion("Ann")
        let error = #expect(throws: SwiftDataError.self) { try ModelContainer.at(url, TwoCases.Person.self) }
        #expect(try error?.description.contains("Person.kind is required") == true && firstVersionsNames() == ["Ann"])
    }

    @Test func aChangeOfCasesLeavesEveryValueAsItWas() throws {
        let context = try ModelContainer.at(url, TwoCases.Person.self).newContext()
        try context.transaction { context.insert(TwoCases.Person()) }
        let error = #expect(throws: SwiftDataError.self) { try ModelContainer.at(url, CaseRemoved.Person.self) }
        #expect(error?.description.contains("no longer has the case a") == true)
        let grown = try ModelContainer.at(url, NewDefault.Person.self).newContext()
        #expect(try grown.all(NewDefault.Person.self).map(\.kind) == [.a])
    }

    @Test func anEnumThatWasNilReadsAsItsDefaultAndSaves() throws {
        let old = try ModelContainer.at(url, Optionally.Person.self).newContext()
        try old.transaction { old.insert(Optionally.Person()) }
        let context = try ModelContainer.at(url, Defaulted.Person.self).newContext()
        try context.transaction { try context.all(Defaulted.Person.self)[0].name = "Ann" }
        #expect(try context.fresh.all(Defaulted.Person.self).map { "\($0.name) \($0.kind)" } == ["Ann b"])
    }

    @Test func aStoredStructCanOnlyGainOptionalMembers() throws {
        let old = try ModelContainer.at(url, FewMembers.Person.self).newContext()
        let person = old.add(FewMembers.Person())
        (person.home, person.stay) = (FewMembers.Home(city: "Bath"), .hotel(name: "Inn"))
        try old.save()
        let refused: [String: any PersistentModel.Type] = [
            "Person.home.street": MemberAdded.Person.self, "Person.stay.hotel.room": PayloadGrown.Person.self,
        ]
        for (member, type) in refused {
            let error = #expect(throws: SwiftDataError.self) { try ModelContainer.at(url, type) }
            #expect(error?.description.contains("\(member) is required, and stored values lack it") == true)
        }
        let read = try ModelContainer.at(url, OptionalAdded.Person.self).newContext().all(OptionalAdded.Person.self)
        #expect(read.map(\.home?.city) == ["Bath"] && read[0].stay != nil)
    }

    @Test func aStructThatIsNilEverywhereCanGainAnyMember() throws {
        let old = try ModelContainer.at(url, FewMembers.Person.self).newContext()
        try old.transaction { old.insert(FewMembers.Person()) }
        let context = try ModelContainer.at(url, MemberAdded.Person.self).newContext()
        #expect(try context.all(MemberAdded.Person.self).map { $0.home == nil } == [true])
    }

    @Test func anEnumWithoutRawValuesCannotBeUnique() {
        let error = #expect(throws: SwiftDataError.self) { try ModelContainer.inMemory(UniqueKind.Person.self) }
        #expect(error?.description.contains("Person.kind cannot be unique") == true)
    }

    @Test func anIndexThatIsAddedLaterIsBuilt() throws {
        try writeFirstVersion("Ann")
        #expect(try ModelContainer.at(url, Indexed.Person.self).newContext().all(Indexed.Person.self).count == 1)
        let files = [url, directory.file("s.store-wal")].compactMap { try? Data(contentsOf: $0) }
        #expect(files.contains { $0.firstRange(of: Data("Z_Person_SwiftDataIndexOnBinaryname".utf8)) != nil })
    }

    @Test func aStoresOwnPairingIsKept() throws {
        let model = try #require(NSManagedObjectModel.makeManagedObjectModel(for: Guessed.Team.self))
        let relationships = model.entities.flatMap(\.relationshipsByName.values)
        try #require(relationships.compactMap(\.inverseRelationship).count == 2)
        for relationship in relationships { relationship.inverseRelationship = nil }
        try NSPersistentStoreCoordinator(managedObjectModel: model).addPersistentStore(type: .sqlite, at: url)
        _ = try ModelContainer.at(url, Guessed.Team.self)
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: url)
        #expect(model.isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata))
    }
}
