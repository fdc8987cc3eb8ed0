import Foundation
import OpenCoreDataSQL
import OpenCoreDataSchema

/// The files that a model was loaded or merged from. Its other versions and its mapping models are looked for there.
struct ModelFiles: Sendable {
    /// Empty for a model that was built in code.
    let parts: [ModelFile]

    init(_ parts: [ModelFile] = []) { self.parts = parts }

    /// The bundle whose current version is not marked, if there is one.
    var unmarkedBundle: URL? { parts.first(where: \.isCurrentGuessed)?.current.url.deletingLastPathComponent() }

    /// The checksums of the earlier versions, oldest first. Of a merged model, one part at a time is earlier.
    var earlierChecksums: [String] {
        parts.indices.flatMap { index in
            parts[index].earlierDefinitions.compactMap { try? merging($0, at: index).entityHashes.versionChecksum }
        }
    }

    /// Every version that can be read, oldest first. Empty if several parts have versions, since those have no order.
    var versions: [ModelVersion] {
        let versioned = parts.indices.filter { parts[$0].allVersions.count > 1 }
        guard versioned.count == 1, let index = versioned.first else { return [] }
        return parts[index].allVersions.compactMap { version in
            try? ModelVersion(name: version.name, schema: Schema(merging(version.load(), at: index)))
        }
    }

    /// The whole model, with another version in place of one part.
    private func merging(_ version: ModelDefinition, at index: Int) throws -> ModelDefinition {
        try ModelDefinition.merging(parts.indices.map { try $0 == index ? version : parts[$0].current.load() })
    }
}

extension NSManagedObjectModel {
    /// The versions that come before this one in its bundle, or in the stages of a migration.
    final func lineage(stagedBy manager: NSStagedMigrationManager? = nil) -> ModelLineage {
        var staged = manager?.checksums ?? []
        if !staged.isEmpty, let own = staged.lastIndex(of: versionChecksum) { staged.removeSubrange(own...) }
        return ModelLineage(earlier: { [files, staged] in files.earlierChecksums + staged })
    }
}
