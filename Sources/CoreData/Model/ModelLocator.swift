import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Finds the models that ship with a program.
///
/// SwiftPM puts each target's resources in a folder beside the executable, where `Bundle.main` does not look. The models
/// that the plugin compiles are also inside the program. Those come first, since the folder may be missing or outdated.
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
        self.init(
            folders: bundles.flatMap { bundle in
                if let module = bundle.moduleWithoutResources { return [EmbeddedFiles.folder(of: module)] }
                return bundle.searched.map { $0.resourceURL ?? $0.bundleURL }
            })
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
        self.folders = folders.flatMap { Self.embeddedFolders(for: $0) + [$0] }.filter {
            seen.insert($0.resolvingSymlinksInPath().path).inserted
        }
    }

    /// The folders inside the program that stand for a folder on disk: all of them for the program's own, and a module's for its resources.
    private static func embeddedFolders(for folder: URL) -> [URL] {
        let modules = EmbeddedFiles.modules
        guard !modules.isEmpty else { return [] }
        let isProgramFolder = folder.path == Bundle.main.bundlePath
        return (isProgramFolder ? modules : [ProgramFolder.target(of: folder, among: modules)].compactMap(\.self)).map(
            EmbeddedFiles.folder)
    }

    /// Whether the program has a model or a mapping model inside it that takes the place of this file.
    static func isReplaced(_ file: URL) -> Bool {
        let kinds = extensions.contains(file.pathExtension) ? extensions : MappingFile.extensions
        return embeddedFolders(for: file.deletingLastPathComponent()).flatMap {
            contents(of: $0, withExtensions: kinds)
        }
        .contains { name(of: $0) == name(of: file) }
    }

    /// The program's model of this name, given without an extension.
    static func url(forModelNamed name: String) -> URL? {
        let embedded = EmbeddedFiles.modules.flatMap {
            contents(of: EmbeddedFiles.folder(of: $0), withExtensions: extensions)
        }
        return embedded.first { Self.name(of: $0) == name } ?? ModelLocator(bundles: nil).url(forModelNamed: name)
    }

    static func requireURL(forModelNamed name: String) throws -> URL {
        guard let url = url(forModelNamed: name) else {
            throw ErrorCode.fileReadNoSuchFile.error(
                "The program has no model named \"\(name)\". Let the target's plugin compile it, or load it from its URL. "
                    + "A model that is only a resource needs its .resources folder beside the program.")
        }
        return url
    }

    /// Where the mapping models of a model are expected: beside it, and among the program's resources.
    static func mappingFolders(for files: [ModelFile]) -> [URL] {
        let homes = files.map { $0.current.url.deletingLastPathComponent() }.map {
            ["momd", "xcdatamodeld"].contains($0.pathExtension) ? $0.deletingLastPathComponent() : $0
        }
        return ModelLocator(folders: homes + ModelLocator(bundles: nil).folders).folders
            .filter { (try? $0.visibleNames()) != nil }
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
                .filter { names.insert(Self.name(of: $0)).inserted && !Self.isReplaced($0) }
        }
    }

    private static func name(of model: URL) -> String { model.deletingPathExtension().lastPathComponent }

    private static func contents(of folder: URL, withExtensions extensions: [String]) -> [URL] {
        let suffixes = extensions.map { "." + $0 }
        return contents(of: folder) { suffixes.contains(where: $0.hasSuffix) }
    }

    private static func contents(of folder: URL, where isWanted: (String) -> Bool) -> [URL] {
        ((try? folder.visibleNames()) ?? []).filter(isWanted).map(folder.appendingPathComponent)
    }
}
