import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Finds the models that ship with a program.
///
/// SwiftPM puts each target's resources in a folder beside the executable, where `Bundle.main` does not look.
struct ModelLocator {
    /// Compiled forms first: beside its source, a compiled model is the one that the build chose.
    private static let extensions: [String] = ["momd", "mom", "xcdatamodeld", "xcdatamodel"]

    /// The folders to search, in order.
    let folders: [URL]

    /// Searches the bundles, or for nil the main bundle and the resource bundles beside the executable.
    init(bundles: [Bundle]?) {
        guard let bundles else {
            self.init(programFolders: [Bundle.main.resourceURL, Bundle.main.executableURL?.deletingLastPathComponent()])
            return
        }
        self.init(folders: bundles.flatMap(\.searched).map { $0.resourceURL ?? $0.bundleURL })
    }

    /// Searches the folders, then the resource bundles in them.
    init(programFolders: [URL?]) {
        let bundles = Self.resourceBundles(in: programFolders).map { folder in
            // Making a bundle is slow, and one that SwiftPM wrote is flat.
            let isFlat = Self.contents(of: folder) { ["Contents", "Resources"].contains($0) }.isEmpty
            return isFlat ? folder : Bundle(url: folder)?.resourceURL ?? folder
        }
        self.init(folders: programFolders.compactMap(\.self) + bundles)
    }

    /// The folders in which SwiftPM has put the resources of this program's targets.
    static func resourceBundles(in programFolders: [URL?]) -> [URL] {
        var seen: Set<String> = []
        return programFolders.compactMap(\.self).flatMap { folder in
            let bundles = contents(of: folder, withExtensions: ["resources", "bundle"])
            return bundles.isEmpty ? [] : bundles.filter(ProgramFolder(folder).isOwn)
        }
        .filter { seen.insert($0.resolvingSymlinksInPath().path).inserted }
    }

    private init(folders: [URL]) {
        var seen: Set<String> = []
        self.folders = folders.filter { seen.insert($0.resolvingSymlinksInPath().path).inserted }
    }

    /// The program's model of this name, given without an extension.
    static func url(forModelNamed name: String) -> URL? { ModelLocator(bundles: nil).url(forModelNamed: name) }

    static func requireURL(forModelNamed name: String) throws -> URL {
        guard let url = url(forModelNamed: name) else {
            throw ErrorCode.fileReadNoSuchFile.error(
                "The program's resources have no model named \"\(name)\". Add it to the target's resources, "
                    + "or load it from its URL.")
        }
        return url
    }

    /// Where the mapping models of a model are expected: beside it, and among the program's resources.
    static func mappingFolders(for files: [ModelFile]) -> [URL] {
        let homes = files.map { $0.current.url.deletingLastPathComponent() }.map {
            ["momd", "xcdatamodeld"].contains($0.pathExtension) ? $0.deletingLastPathComponent() : $0
        }
        return ModelLocator(folders: homes + ModelLocator(bundles: nil).folders).folders
            .filter { FileManager.default.isReadableFile(atPath: $0.path) }
    }

    func url(forModelNamed name: String) -> URL? { models.first { Self.name(of: $0) == name } }

    /// Every model, in one form for each name in a folder.
    var models: [URL] { files(withExtensions: Self.extensions) }

    /// Of the files with one name in a folder, the one with the earliest extension.
    func files(withExtensions extensions: [String]) -> [URL] {
        folders.flatMap { folder in
            let files = Self.contents(of: folder, withExtensions: extensions)
            var names: Set<String> = []
            return extensions.flatMap { suffix in files.filter { $0.pathExtension == suffix } }
                .filter { names.insert(Self.name(of: $0)).inserted }
        }
    }

    private static func name(of model: URL) -> String { model.deletingPathExtension().lastPathComponent }

    private static func contents(of folder: URL, withExtensions extensions: [String]) -> [URL] {
        let suffixes = extensions.map { "." + $0 }
        return contents(of: folder) { suffixes.contains(where: $0.hasSuffix) }
    }

    /// Hidden files are left out: archives made on a Mac hold a `._` companion for each file.
    private static func contents(of folder: URL, where isWanted: (String) -> Bool) -> [URL] {
        let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? []
        return names.filter { !$0.hasPrefix(".") && isWanted($0) }.sorted().map(folder.appendingPathComponent)
    }
}
