import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSQL
import OpenCoreDataStorage
import OpenCoreDataTestSupport
import Testing

@testable import OpenCoreDataSchema

/// Input beyond a limit is refused in a process with little memory, processor time and stack.
struct LimitTests {
    @Test func hugePredicatesAreRefused() async {
        await #expect(processExitsWith: .success) {
            try await capped {
                expectRefusal("longer than 4 MB") { try PredicateTree(parsing: "a == 1" + " " * (4 << 20)) }
                for opening in ["(", "{", "NOT ", "-", "a[", "abs("] {
                    expectRefusal("more than 64 levels") { try PredicateTree(parsing: opening * 20_000 + "a == 1") }
                }
                expectRefusal("more than 64 levels") { try PredicateTree(parsing: "(" * (4 << 20)) }
                let schema = try Schema(ModelDefinition(fileContents: FuzzTarget.modelXML()))
                let binder = QueryBinder(schema: schema, entity: try schema.requireEntity(named: "Tag"))
                for key in [".parent", ".@sum"] {
                    expectRefusal("more than 64 keys") {
                        try binder.condition(PredicateTree(parsing: "parent\(key * 20_000) == nil"))
                    }
                }
            }
        }
    }

    @Test func hugeArchivesAreRefused() async {
        await #expect(processExitsWith: .success) {
            try await capped {
                let coder = TransformableCoder(transformerName: nil)
                expectRefusal("nested too deeply") { try coder.value(from: sharedList(levels: 20_000, width: 1)) }
                expectRefusal("repeats its parts") { try coder.value(from: sharedList(levels: 50, width: 2)) }
                expectRefusal("more than 64 deep") { try coder.value(from: sharedArchive(levels: 1000, width: 1)) }
                expectRefusal("repeats its collections") { try coder.value(from: sharedArchive(levels: 50, width: 2)) }
                for (opening, closing) in [("<array>", "</array>"), ("(", ")")] {
                    for depth in [500, 100_000] {
                        expectRefusal("cannot be read") {
                            try coder.value(from: Data((opening * depth + closing * depth).utf8))
                        }
                    }
                }
                expectRefusal("metadata is missing or damaged") {
                    try StoreMetadata(stored: [.null, .bytes(sharedList(levels: 50, width: 2))], type: "SQLite")
                }
            }
        }
    }

    @Test func modelsAndMappings() async {
        await #expect(processExitsWith: .success) {
            try await capped {
                let directory = try TemporaryDirectory()
                defer { withExtendedLifetime(directory) {} }
                let file = directory.file("File")
                func refuse(model body: String, _ cause: String) throws {
                    try Data("<model>\(body)</model>".utf8).write(to: file)
                    expectRefusal(cause) { try ModelFile(at: file).current.load() }
                }
                func list(_ count: Int, _ item: (Int) -> String) -> String { (0..<count).map(item).joined() }
                func base(_ count: Int) -> String {
                    "<entity name='E'>\(list(count) { "<relationship name='r\($0)'/>" })</entity>"
                }
                try refuse(model: "<a/>" * 1_000_000, "more than 1000000 tags")
                try refuse(model: "<a \(list(2000) { "a\($0)='>' " })/>", "attributes in one tag")
                try refuse(model: "<a b='\("x" * (9 << 20))'/>", "bytes in one tag")
                try refuse(model: "<entity name='\("n" * 1001)'/>", "bytes in a name")
                try refuse(
                    model: list(101) { "<entity name='E\($0)' parentEntity='E\($0 + 1)'/>" }, "levels of inheritance")
                try refuse(model: base(10_001), "10000 properties in E")
                try refuse(
                    model: base(500) + list(400) { "<entity name='E\($0)' parentEntity='E'/>" }, "200000 properties")
                expectRefusal("nested too deeply") {
                    try ModelDefinition(archive: sharedList(levels: 20_000, width: 1))
                }

                try FileHandle(forWritingTo: file).truncate(atOffset: 8 << 30)
                expectRefusal("larger than 64 MB") { try ModelFile(at: file).current.load() }
                expectRefusal("larger than 64 MB") { try MappingFile(at: file) }
            }
        }
    }

    @Test func zeroBytesDoNotReachTheXMLParser() {
        let error = #expect(throws: FormatError.self) { try XMLTree(Data([0, 0, 0, 0x3C, 0x3C, 0x32, 1, 0, 0, 0x5F])) }
        #expect(error?.cause.contains("not text in UTF-8") == true)
    }

    @Test func largeOrdinaryInputIsTaken() throws {
        let list = (0..<5000).map(String.init).joined(separator: ", ")
        #expect(try PredicateTree(parsing: "SELF IN {\(list)}").evaluate(with: 4999))
        let shared = try TransformableCoder(transformerName: nil).value(from: sharedArchive(levels: 2, width: 1000))
        #expect(((shared as? NSArray)?.lastObject as? NSArray)?.count == 1000)
        let entities = (0..<100).map { "<entity name='E\($0)' parentEntity='E\($0 + 1)'/>" }.joined()
        let comment = "<!-- \("'a' " * 2000) --><note>\("'a' " * 2000)</note>"
        #expect(
            try ModelDefinition(fileContents: Data("<model>\(comment)\(entities)</model>".utf8)).entities.count == 100)
    }
}

/// Caps the whole process, which the system then kills if it takes too long.
private func capped(_ body: @escaping @Sendable () throws -> Void) async throws {
    // The address sanitizer maps terabytes for its own records, so under it no cap on memory can hold.
    let memory: rlim_t = dlsym(nil, "__asan_init") == nil ? 512 << 20 : .max
    for (resource, cap) in [(RLIMIT_DATA, memory), (RLIMIT_CPU, 60)] {
        var limit = rlimit(rlim_cur: cap, rlim_max: cap)
        try #require(setrlimit(__rlimit_resource_t(resource.rawValue), &limit) == 0)
    }
    try await onOwnThread(stackSize: 512 << 10, body)
}

private func expectRefusal(
    _ cause: String, sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Any?
) {
    let error = #expect(throws: NSError.self, sourceLocation: sourceLocation) { _ = try body() }
    #expect(error?.localizedDescription.contains(cause) == true, "\(error as Any)", sourceLocation: sourceLocation)
}

private func * (text: String, count: Int) -> String { String(repeating: text, count: count) }

/// A binary property list of arrays, each holding the one before `width` times. The top one lists them all in that
/// order, so that a reader never has to go deep.
private func sharedList(levels: Int, width: Int) -> Data {
    func bytes(_ number: Int, _ count: Int) -> [UInt8] {
        (0..<count).reversed().map { UInt8(truncatingIfNeeded: number >> (8 * $0)) }
    }
    var (file, table): ([UInt8], [UInt8]) = (PropertyList.binaryMagic, [])
    let arrays: [[Int]] = (0...levels).map { Array(repeating: $0 - 1, count: $0 == 0 ? 0 : width) }
    for members in arrays + [Array(0...levels)] {
        table += bytes(file.count, 4)
        file += [0xAF, 0x11] + bytes(members.count, 2) + members.flatMap { bytes($0, 2) }
    }
    let trailer: [UInt8] = [0, 0, 0, 0, 0, 0, 4, 2] + [levels + 2, levels + 1, file.count].flatMap { bytes($0, 8) }
    return Data(file + table + trailer)
}

/// The same as the objects of a keyed archive.
private func sharedArchive(levels: Int, width: Int) -> Data {
    let arrays = (0...levels).map { level in
        let members = Array(repeating: ArchiveNode.reference(["\(level - 1)"]), count: level == 0 ? 0 : width)
        return ArchiveNode.object(classes: ["NSArray"], ["NS.objects": .list(members)], label: ["\(level)"])
    }
    return ArchiveNode.array(arrays).archived()
}
