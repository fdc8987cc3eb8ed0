import OpenCoreDataSQL
import OpenCoreDataSchema

extension ModelFiles {
    /// Every version that can be read, oldest first. Empty if several parts have versions, since those have no order.
    var versions: [ModelVersion] {
        let versioned = parts.indices.filter { parts[$0].allVersions.count > 1 }
        guard versioned.count == 1, let index = versioned.first else { return [] }
        return parts[index].allVersions.compactMap { version in
            try? ModelVersion(name: version.name, schema: Schema(merging(version.load(), at: index)))
        }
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
