import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// Finds the mapping models in a project's folders, where Xcode lets them lie anywhere.
struct MappingSearch {
    /// They hold stale copies, or other people's models.
    private static let buildFolders: Set<String> = ["build", "deriveddata", "pods", "carthage", "node_modules"]

    /// How many files and folders to look at.
    var limit: Int = 50_000

    /// The mapping models of the project that holds a folder. Without a project, those that lie beside the folder.
    func files(around folder: URL) throws -> [URL] {
        if let project = Self.project(around: folder) { return try files(in: project) }
        let parent = folder.deletingLastPathComponent()
        let names = (try? FileManager.default.contentsOfDirectory(atPath: parent.path)) ?? []
        return names.sorted().map(parent.appendingPathComponent).filter(Self.isMapping)
    }

    /// The nearest folder, from this one upward, that looks like the top of a project.
    private static func project(around folder: URL) -> URL? {
        let parts = folder.standardizedFileURL.pathComponents
        let folders = parts.indices.dropFirst().reversed().map { NSString.path(withComponents: Array(parts[...$0])) }
        return folders.first { path in
            let names = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
            return names.contains { $0 == ".git" || $0 == "Package.swift" || $0.hasSuffix(".xcodeproj") }
        }.map { URL(fileURLWithPath: $0) }
    }

    /// The mapping models at any depth, but for those in hidden and build folders. Sources come before compiled
    /// files, which may be older, and otherwise the nearest come first.
    ///
    /// - Throws: An error if the folder cannot be read, or holds too much.
    func files(in root: URL) throws -> [URL] {
        if Self.isMapping(root) { return [root] }
        guard Self.isFolder(root), FileManager.default.isReadableFile(atPath: root.path) else {
            throw ErrorCode.fileReadNoSuchFile.error(
                file: root, "No mapping model is here, and no folder that can be searched for one.")
        }
        var (queue, found, count) = ([root][...], [URL](), 0)
        var visited: Set<String> = []
        while let folder = queue.popFirst() {
            // A link could lead back up.
            guard visited.insert(folder.resolvingSymlinksInPath().path).inserted else { continue }
            let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? []
            count += names.count
            guard count <= limit else {
                throw ErrorCode.general.error(
                    file: root,
                    "There is too much here to search for mapping models. Name their folder with --mappings.")
            }
            for name in names.sorted() where !name.hasPrefix(".") {
                let url = folder.appendingPathComponent(name, isDirectory: false)
                if Self.isMapping(url) {
                    found.append(url)
                } else if !Self.buildFolders.contains(name.lowercased()), Self.isFolder(url) {
                    queue.append(url)
                }
            }
        }
        return found.filter { $0.pathExtension != "cdm" } + found.filter { $0.pathExtension == "cdm" }
    }

    private static func isMapping(_ url: URL) -> Bool { MappingFile.extensions.contains(url.pathExtension) }

    private static func isFolder(_ url: URL) -> Bool {
        var isFolder: ObjCBool = false
        return FileManager.default.fileExists(atPath: url.path, isDirectory: &isFolder) && isFolder.boolValue
    }
}
