import CoreData
import OpenCoreDataTestSupport
import Testing

/// Where a store will be, in a file or on the server, and a folder for the program's models.
final class StorePlace {
    /// For a test's argument: whether the store is on the server.
    static let kinds: [Bool] = TestServer.isRunning ? [false, true] : [false]

    let directory: TemporaryDirectory
    let url: URL

    init(onServer: Bool = false) throws {
        directory = try TemporaryDirectory()
        url = try onServer ? TestServer.newURL() : directory.file("Store.sqlite")
    }

    var type: NSPersistentStore.StoreType { url.isFileURL ? .sqlite : .postgreSQL }

    /// Opens the store with automatic migration, and saves afterwards.
    @discardableResult
    func open<Result>(
        _ model: NSManagedObjectModel, options: [String: Any] = [:],
        _ body: (NSManagedObjectContext) throws -> Result = { _ in }
    ) throws -> Result {
        let peer = try Peer(
            url, model: model, (url.isFileURL ? OldStore.automatic : Peer.migrating).merging(options) { $1 })
        defer { try? peer.close() }
        return try peer.context.performAndWait {
            let result = try body(peer.context)
            try peer.context.save()
            return result
        }
    }

    /// The error of an open that must fail.
    func refusal(of model: NSManagedObjectModel, options: [String: Any] = [:]) throws -> NSError {
        try cocoaError { try open(model, options: options) { _ in } }
    }

    /// One value of each item, in the order of their names.
    func values<Value>(_ key: String, with model: NSManagedObjectModel) throws -> [Value?] {
        try open(model) { try $0.all("Item").map { $0[key] as? Value } }
    }

    /// Writes a model whose versions "M 1", "M 2" and so on have items with these optional strings beside their name.
    ///
    /// - Parameter current: The number to mark as current, or nil for no mark.
    func bundle(_ versions: [[String]], current: Int?, in release: String = "App") throws -> URL {
        let bundle = directory.file("\(release)/M.xcdatamodeld")
        for (index, names) in versions.enumerated() {
            let folder = bundle.appendingPathComponent("M \(index + 1).xcdatamodel")
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
            let attributes = (["name"] + names).map {
                #"<attribute name="\#($0)" optional="YES" attributeType="String"/>"#
            }
            try Data(#"<model><entity name="Item">\#(attributes.joined())</entity></model>"#.utf8)
                .write(to: folder.appendingPathComponent("contents"))
        }
        if let current {
            let mark = ["_XCCurrentVersionName": "M \(current).xcdatamodel"]
            try PropertyListSerialization.data(fromPropertyList: mark, format: .xml, options: 0)
                .write(to: bundle.appendingPathComponent(".xccurrentversion"))
        }
        return bundle
    }

    /// The model of a release whose last version is current.
    func release(_ versions: [String]...) throws -> NSManagedObjectModel {
        try NSManagedObjectModel(validatingContentsOf: bundle(versions, current: versions.count, in: uniqueName()))
    }
}
