import Foundation
import OpenCoreDataFoundation

extension ModelFile {
    /// The contents of a `.momd`'s `VersionInfo.plist`. Equal models give equal bytes.
    ///
    /// - Parameters:
    ///   - versions: Version name to model.
    ///   - current: Nil when it is not known.
    package static func versionInfo(of versions: [String: Schema], current: String?) throws -> Data {
        var info: [String: PropertyList] = [
            "NSManagedObjectModel_VersionChecksums": .dictionary(versions.mapValues { .string($0.versionChecksum) }),
            "NSManagedObjectModel_VersionHashes": .dictionary(
                versions.mapValues { .dictionary($0.entityHashes.mapValues(PropertyList.data)) }),
        ]
        info["NSManagedObjectModel_CurrentVersionName"] = current.map(PropertyList.string)
        return BinaryPropertyListWriter.write(.dictionary(info))
    }
}

extension ModelFile.Version {
    /// The line of each `Entity` and `Entity.property` in the version's XML; of the last, if a name is repeated.
    package var declarationLines: [String: Int] {
        let file = url.appendingPathComponent("contents")
        guard let root = try? XMLTree(file.limitedContents(of: "The model")) else { return [:] }
        var lines: [String: Int] = [:]
        for entity in root.all("entity") {
            guard let name = entity["name"] else { continue }
            lines[name] = entity.line
            for member in entity.children where member.tag != "fetchIndex" {
                if let property = member["name"] { lines["\(name).\(property)"] = member.line }
            }
        }
        return lines
    }
}
