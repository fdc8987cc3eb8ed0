import Foundation
import OpenCoreDataFoundation

/// A model on disk, in any of the forms that Xcode saves or compiles. Versions are read only on request.
package struct ModelFile: Sendable {
    package struct Version: Hashable, Sendable {
        /// The file's name without its extension.
        package let name: String
        /// The `.xcdatamodel` folder or the `.mom` file.
        package let url: URL

        /// Whether it is in Xcode 3's binary format, for which `load()` throws.
        package var isXcode3Binary: Bool { source?.lastPathComponent == "elements" }

        /// The file that holds the model.
        package var source: URL? {
            if url.fileType == .typeRegular { return url }
            return ["contents", "elements"].lazy.map { url.appendingPathComponent($0, isDirectory: false) }.first {
                $0.fileType == .typeRegular
            }
        }

        fileprivate init(_ url: URL) {
            name = url.deletingPathExtension().lastPathComponent
            self.url = url
        }

        /// - Throws: An error that names the file, and the line if it is XML.
        package func load() throws -> ModelDefinition {
            let file = source ?? url
            return try FormatError.reporting("The model", file: file) {
                guard !isXcode3Binary else { throw FormatError.xcode3Model }
                return try ModelDefinition(fileContents: file.limitedContents(of: "The model"))
            }
        }
    }

    /// In natural order of their names: `Model`, `Model 2`, `Model 10`.
    package let versions: [Version]
    /// The version that the bundle marks as current. Without a usable mark, the last one that is not from Xcode 3.
    package let current: Version
    /// Whether there are several versions, and none is marked as the current one.
    package private(set) var isCurrentGuessed: Bool = false
    /// A file that should mark one of several versions as current, but is damaged or names none of them.
    package private(set) var brokenMark: URL?

    private static let marks: KeyValuePairs<String, String> = [
        ".xccurrentversion": "_XCCurrentVersionName", "VersionInfo.plist": "NSManagedObjectModel_CurrentVersionName",
    ]

    /// - Parameter url: An `.xcdatamodeld`, an `.xcdatamodel` or its `contents`, a `.momd`, or a `.mom`.
    /// - Throws: An error that names the file if no model is there.
    package init(at url: URL) throws {
        guard url.isFileURL else { throw ErrorCode.fileReadUnknown.error("A model can be read only from a file URL.") }
        let url = Self.modelURL(for: url)
        let type = try url.reading("The model", url.status).type
        if Version(url).source != nil {
            current = Version(url)
            versions = [current]
            return
        }
        versions = type == .typeDirectory ? try Self.versions(in: url) : []
        guard let last = versions.last(where: { !$0.isXcode3Binary }) ?? versions.last else {
            throw ErrorCode.fileReadCorrupt.error(
                file: url,
                "No model is here. A model is an .xcdatamodeld, .xcdatamodel, .momd or .mom, with its contents.")
        }
        let marked = Self.markedVersion(in: url, among: versions)
        current = marked ?? last
        if marked == nil, versions.count > 1 {
            isCurrentGuessed = true
            brokenMark = Self.marks.map { url.appendingPathComponent($0.key) }.first { $0.fileType != nil }
        }
    }

    /// The version or bundle that a URL stands for.
    private static func modelURL(for url: URL) -> URL {
        // Without a trailing slash, which would keep a plain file from being found.
        let url = URL(fileURLWithPath: url.absoluteURL.path, isDirectory: false)
        let folder = url.deletingLastPathComponent()
        if url.lastPathComponent == "contents", folder.pathExtension == "xcdatamodel", url.fileType != nil {
            return modelURL(for: folder)
        }
        // An `.omo` is a private copy of the `.mom` beside it.
        let compiled = url.deletingPathExtension().appendingPathExtension("mom")
        return url.pathExtension == "omo" && compiled.fileType != nil ? compiled : url
    }

    private static func versions(in bundle: URL) throws -> [Version] {
        // Version control leaves empty folders.
        try bundle.reading("The model", bundle.visibleNames)
            .map { Version(bundle.appendingPathComponent($0, isDirectory: false)) }
            .filter { ["xcdatamodel", "mom"].contains($0.url.pathExtension.lowercased()) && !$0.url.isEmptyShell }
            .sorted { $0.name.compare($1.name, options: [.numeric, .caseInsensitive]) == .orderedAscending }
    }

    private static func markedVersion(in bundle: URL, among versions: [Version]) -> Version? {
        for (file, key) in marks {
            let url = bundle.appendingPathComponent(file)
            guard url.fileType == .typeRegular,
                let mark = try? PropertyList(reading: url.limitedContents(of: "The model"))[key]?.string
            else { continue }
            let name = mark.hasSuffix(".xcdatamodel") ? String(mark.dropLast(".xcdatamodel".count)) : mark
            // The file systems that Xcode runs on ignore case.
            return versions.first { $0.name == name } ?? versions.first { $0.name.lowercased() == name.lowercased() }
        }
        return nil
    }
}

extension ModelDefinition {
    /// Tells the format by the bytes, since files get renamed.
    init(fileContents data: Data) throws {
        if data.starts(with: PropertyList.binaryMagic) {
            try self.init(archive: BinaryPropertyListReader.read(data), size: data.count)
        } else if data.starts(with: "SQLite format 3".utf8) {
            throw FormatError("it is a SQLite database, not a model")
        } else {
            let root = try XMLTree(data)
            self =
                try root.tag == "plist"
                ? Self(archive: PropertyList(stored: data), size: data.count) : ModelXMLReader.read(root)
        }
    }
}

extension FormatError {
    static var xcode3Model: FormatError {
        var error = FormatError(
            "it is in Xcode 3's binary format. Open it in Xcode, set its Tools Version to Xcode 4 or later in the "
                + "File inspector and save it, or use its compiled .mom")
        error.isUnsupported = true
        return error
    }
}
