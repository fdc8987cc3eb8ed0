import Foundation
import OpenCoreDataFoundation
import Testing

@testable import OpenCoreDataSchema

struct VersionHashTests {
    private func hex(_ bytes: some Sequence<UInt8>) -> String { bytes.map { String(format: "%02x", $0) }.joined() }

    @Test func digestsMatchThePublishedExamples() {
        #expect(
            hex(SHA2.sha256(Array("abc".utf8))) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
        #expect(hex(SHA2.sha512(Array("abc".utf8))).hasPrefix("ddaf35a193617abacc417349ae20413112e6fa4e89a97ea2"))
    }

    /// The expected values are from Python's hashlib.
    @Test func digestsAreRightAroundEveryBlockBoundary() {
        let messages = (0...260).map { length in (0..<length).map { UInt8($0 % 251) } }
        #expect(
            hex(SHA2.sha256(messages.flatMap(SHA2.sha256)))
                == "e6715709d028fcc863e06fd6a00a6d8b67c5e4c5baeaafb9c572b4d23cc99228")
        #expect(
            hex(SHA2.sha256(messages.flatMap(SHA2.sha512)))
                == "bc0364962401146f95e01ae9eda2c35b4a4215817ec33dbccd722aaf389128d6")
    }

    @Test func hashesEqualThoseOfAppleForAKnownModel() throws {
        let properties: [PropertyDefinition] = [.attribute("petName"), .attribute("name", isOptional: false)]
        let schema = try Schema(ModelDefinition(entities: [EntityDefinition(name: "User", properties: properties)]))
        #expect(
            properties.map { hex($0.versionHash(entityName: "User")) } == [
                "3600ceedf50b080f90041365395158784f0deb03bc9acddf1cad607c4fe50742",
                "8cb9965c0031ac68913984f3110941ad965395be9fd9b17de7be54bc7ad46890",
            ])
        #expect(
            schema.entityHashes.mapValues(hex) == [
                "User": "6b31f4e97b691d16c4c820bae55f89408d47013bd42151ecfde1eac7fe4be798"
            ])
        #expect(schema.versionChecksum == "u970QgYhRHEJGIt0zQr1UhuZL2ZJ1KxBS+B7rkAx0ik=")
        #expect(
            schema.hashesDigest
                == "0KLB/FnL8roMcgeszeCxnPnvYqnn4VzB2DpFP6csqrDKzLB6fyG5rrVfjY5DtnQxx4355oWuKFublPf2Jo1UWg==")
        #expect(!schema.hasCompositeAttributes)
    }

    @Test(arguments: [
        ("items.@count", "count:(items)"), ("a.b", "a.b"), ("now()", "now()"), ("canonical:(name)", "canonical:(name)"),
    ])
    func aDerivedAttributeHashesItsExpression(source: String, text: String) throws {
        let derivation = try ExpressionTree(parsing: source)
        let property = PropertyDefinition.attribute("derived") { $0.derivation = derivation }
        #expect(property.versionHash(entityName: "Item") == Data(SHA2.sha256(Array(text.utf8))))
    }

    @Test func aCompositeHashesItsElementsInAnyOrder() throws {
        func hash(_ elements: PropertyDefinition...) -> Data {
            PropertyDefinition.attribute("place", .composite) { $0.elements = elements }.versionHash(entityName: "Item")
        }
        #expect(hash(.attribute("x"), .attribute("y")) == hash(.attribute("y"), .attribute("x")))
        #expect(hash(.attribute("x"), .attribute("y")) != hash(.attribute("x"), .attribute("y", .double)))
        #expect(try Schema(readModel(libraryXML)).hasCompositeAttributes)
    }

    @Test func aCompositeHashesOnlyItsInnermostElements() {
        func composite(_ name: String, _ elements: PropertyDefinition...) -> PropertyDefinition {
            .attribute(name, .composite) { $0.elements = elements }
        }
        func number(_ name: String) -> PropertyDefinition { .attribute(name, .integer64) }
        let flat = composite("time", number("hour"), number("minute"), number("second"))
        let nested = composite("other", number("second"), composite("inner", number("minute"), number("hour")))
        for property in [flat, nested] {
            #expect(
                hex(property.versionHash(entityName: "Item"))
                    == "1ddd56dbe83c9bbb5a8ae216037d3e5cb9c6fc1b79252525988f3a6831ab8e3d")
        }
    }

    @Test func anInvalidModelStillHasHashes() {
        let model = ModelDefinition(entities: [
            .init(name: "A", parent: "B"), .init(name: "B", parent: "A"), .init(name: "B"),
            .init(name: "C", parent: "C"),
            .init(name: "D", parent: "Missing", properties: [.attribute("twice"), .link("twice", to: "Nowhere")]),
        ])
        #expect(model.entityHashes.mapValues(\.count) == ["A": 32, "B": 32, "C": 32, "D": 32])
    }
}
