import Foundation

extension ModelFile {
    /// All versions of the model, also when the URL named just one of those in a bundle.
    package var allVersions: [Version] {
        let folder = current.url.standardizedFileURL.deletingLastPathComponent()
        guard versions.count == 1, ["xcdatamodeld", "momd"].contains(folder.pathExtension.lowercased()),
            let bundle = try? ModelFile(at: folder), bundle.versions.contains(where: { $0.name == current.name })
        else { return versions }
        return bundle.versions
    }

    /// The versions before the current one, oldest first. One that cannot be read is left out.
    package var earlierDefinitions: [ModelDefinition] {
        allVersions.prefix { $0.name != current.name }.compactMap { try? $0.load() }
    }
}
