import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

struct LookUpTests {
    @Test func theQuickWayBindsAsTheGeneralOne() throws {
        let types: [AttributeType] = [
            .integer16, .integer32, .integer64, .boolean, .double, .decimal, .date, .string, .uri, .uuid, .binary,
        ]
        var definition = EntityDefinition(name: "Item")
        definition.properties =
            types.map { PropertyDefinition(name: "a\($0.rawValue)", kind: .attribute(AttributeDefinition(type: $0))) }
        var model = ModelDefinition()
        model.entities = [definition]
        let schema = try Schema(model)
        let binder = QueryBinder(schema: schema, entity: schema.entities[0])
        let values: [Any?] = [1, Int64.max, true, 1.5, "1", "x", UUID(), UUID().uuidString, Data(), nil]
        var quickCount = 0
        for attribute in binder.entity.properties {
            for format in ["%K == %@", "%K ==[c] %@", "%K ==[cn] %@", "%K != %@", "ALL %K == %@"] {
                for value in values {
                    let predicate = try PredicateTree(parsing: format, arguments: [attribute.name, value])
                    guard let quick = binder.lookUp(predicate) else { continue }
                    quickCount += 1
                    #expect(try quick == binder.condition(predicate), "\(predicate.format)")
                }
            }
        }
        // Two integers for each of four attributes, three strings and a UUID, in the two formats that do not fold.
        #expect(quickCount == 2 * (2 * 4 + 3 + 1))
    }
}
