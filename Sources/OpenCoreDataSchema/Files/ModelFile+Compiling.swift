import Foundation
import OpenCoreDataFoundation

extension ModelFile {
    /// The contents of a `.momd`'s `VersionInfo.plist`. Equal models give equal bytes.
    ///
    /// - Parameter versions: Version name to model.
    package static func versionInfo(of versions: [String: Schema], current: String) throws -> Data {
        let info: PropertyList = .dictionary([
            "NSManagedObjectModel_CurrentVersionName": .string(current),
            "NSManagedObjectModel_VersionChecksums": .dictionary(versions.mapValues { .string($0.versionChecksum) }),
            "NSManagedObjectModel_VersionHashes": .dictionary(
                versions.mapValues { .dictionary($0.entityHashes.mapValues(PropertyList.data)) }),
        ])
        return BinaryPropertyListWriter.write(info)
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
