import CoreData
import Testing

extension Behaviour {
    @Suite struct Ternaries {
        @Test(arguments: StoreKind.allCases) func aStringOrAURIIsText(kind: StoreKind) throws {
            try kind.run(.items.attribute("Item", "link", .uri)) { scene in
                scene.context.add("Item", "file", ["rank": 1])
                scene.context.add("Item", "linked", ["rank": 2, "link": URL(fileURLWithPath: "/a")])
                scene.context.add("Item", "other", ["rank": 1])
                try scene.reopen()
                let found = try scene.context.all("Item", where: "TERNARY(rank == 1, name, link) BEGINSWITH 'file'")
                #expect(found.labels == ["file", "linked"])
            }
        }

        @Test(arguments: StoreKind.allCases) func externalBytesAreReadFromObjectsOnly(kind: StoreKind) throws {
            let model = ModelBuilder.items.attribute("Item", "bytes", .binaryData)
                .attribute("Item", "scan", .binaryData) { $0.allowsExternalBinaryDataStorage = true }
            try kind.run(model) { scene in
                let (small, large) = (Data([7]), Data(repeating: 7, count: 1 << 20))
                scene.context.add("Item", "a", ["rank": 1, "scan": small])
                scene.context.add("Item", "b", ["rank": 1, "scan": large])
                scene.context.add("Item", "c", ["rank": 2, "bytes": small])
                try scene.reopen()
                let choice = "TERNARY(rank == 1, scan, bytes)"
                #expect(try scene.context.all("Item", where: "\(choice) == %@", small).labels == ["a", "c"])
                #expect(try scene.context.all("Item", where: "\(choice) == %@", large).labels == ["b"])
                let refusal = try cocoaError { try scene.context.batchUpdate(["bytes": NSExpression(format: choice)]) }
                #expect(refusal.code == 134060)
            }
        }
    }
}
