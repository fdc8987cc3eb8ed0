import CoreData
import OpenCoreDataMigrationProbe
import OpenCoreDataTestSupport
import Testing

enum JournalMode: String, CaseIterable {
    case wal, delete
}

/// A store of `Album` with external files, in a folder of its own.
struct AlbumStore {
    /// Three values are large enough for a file.
    private static let photos: [(name: String, image: Data, draft: Data?)] = [
        ("large", Data(repeating: 1, count: 140_000), Data(repeating: 2, count: 150_000)),
        ("recent", Data(repeating: 3, count: 160_000), nil),
        ("small", Data([4, 5]), Data([6])),
    ]

    let journal: JournalMode
    private let directory: TemporaryDirectory

    var url: URL { directory.file("Store.sqlite") }

    var options: [String: Any] { [NSSQLitePragmasOption: ["journal_mode": journal.rawValue, "synchronous": "off"]] }

    /// The first version as a crash leaves it. With a write-ahead log, the later saves are only there.
    static func old(_ journal: JournalMode) throws -> AlbumStore {
        let store = AlbumStore(journal: journal, directory: try TemporaryDirectory())
        var peer: Peer?
        for (position, photo) in photos.enumerated() {
            if position < 2 {
                try peer?.close()
                peer = try Peer(store.url, model: Album.model(1), store.options)
            }
            let context = try #require(peer).context
            try context.performAndWait {
                context.add("Photo", photo.name, ["image": photo.image, "views": 7])["draft"] = photo.draft
                try context.save()
            }
        }
        let copy = try store.copy()
        try peer?.close()
        if journal == .wal { try #require(try Data(contentsOf: copy.directory.file("Store.sqlite-wal")).count > 0) }
        return copy
    }

    func copy() throws -> AlbumStore {
        let copy = AlbumStore(journal: journal, directory: try TemporaryDirectory())
        try FileManager.default.removeItem(at: copy.directory.url)
        try FileManager.default.copyItem(at: directory.url, to: copy.directory.url)
        return copy
    }

    /// Opens it as the first or the last version, checks every value and file, and says which it was.
    func wholeVersion(_ comment: Comment) throws -> Int {
        let metadata = try NSPersistentStoreCoordinator.metadataForPersistentStore(type: .sqlite, at: url)
        let version = Album.model(1).isConfiguration(withName: nil, compatibleWithStoreMetadata: metadata) ? 1 : 4
        let (key, second) = version == 1 ? ("name", "draft") : ("title", "mirror")
        let peer = try Peer(url, model: Album.model(version), options)
        try peer.context.performAndWait {
            let found = try peer.context.all("Photo", by: key)
            #expect(found.map { $0[key] as? String } == Self.photos.map(\.name), comment)
            for (object, photo) in zip(found, Self.photos) {
                let isWhole =
                    object["views"] as? Int == 7 && object["image"] as? Data == photo.image
                    && object[second] as? Data == (version == 1 ? photo.draft : photo.image + photo.image)
                #expect(isWhole, comment)
            }
        }
        try peer.close()

        let names = ["ZIMAGE", "Z" + second.uppercased()].map {
            "SELECT CAST(substr(\($0), 2, 36) AS TEXT) FROM ZPHOTO WHERE substr(\($0), 1, 1) = X'02'"
        }
        let external = try plainSQL(url, names.joined(separator: " UNION ALL "))
        #expect(external.count == (version == 1 ? 3 : 4), comment)
        #expect(try plainSQL(url, "PRAGMA integrity_check") == ["ok"], comment)
        let folder = ".Store_SUPPORT/_EXTERNAL_DATA"
        let expected = ["Store.sqlite", ".Store_SUPPORT", folder] + external.map { "\(folder)/\($0)" }
        let paths = try FileManager.default.subpathsOfDirectory(atPath: directory.url.path)
        // SQLite ignores a journal that was killed before its first flush, and removes it with the next write.
        let ignored = version == 1 && journal == .delete ? ["Store.sqlite-journal"] : []
        #expect(Set(paths).subtracting(ignored).symmetricDifference(expected) == [], comment)
        return version
    }
}
