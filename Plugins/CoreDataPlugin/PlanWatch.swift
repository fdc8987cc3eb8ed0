import Foundation
import PackagePlugin

/// Makes SwiftPM run the plugin again when the set of files to adapt changes.
///
/// SwiftPM keeps its plan until a name changes in a target's folder or in a prebuild command's output folder. So
/// such a folder gets links to what the port lists, which may be anywhere. An edit to the port file changes no name:
/// the adapter finds that out from `plan`, and adds a name beside it.
struct PlanWatch {
    let workFolder: URL

    private var watched: URL { workFolder.child(".watched") }
    /// Named like a documentation catalog, which SwiftPM ignores. Most other names would make it a resource.
    private var links: URL { watched.child("Links.docc") }

    var plan: URL { links.child("plan") }

    func command(watching port: PortedTarget) throws -> Command {
        let manager = FileManager.default
        if manager.fileExists(atPath: links.path) { try manager.removeItem(at: links) }
        try manager.createDirectory(at: links, withIntermediateDirectories: true)
        try port.plan.write(to: plan)
        for (number, path) in roots(of: port).enumerated() {
            try manager.createSymbolicLink(atPath: links.child("\(number)").path, withDestinationPath: path)
        }
        return .prebuildCommand(
            displayName: nil, executable: URL(path: "/usr/bin/env"), arguments: ["true"], outputFilesDirectory: watched)
    }

    /// The outermost paths, short of any that holds the build folder, where every build changes names.
    private func roots(of port: PortedTarget) -> [String] {
        let work = workFolder.realPath
        let paths = (port.folders + port.documents + port.sources.map(\.url)).map(\.realPath)
        var roots: [String] = []
        for path in paths where !work.isPath(within: path) && !roots.contains(where: path.isPath(within:)) {
            roots.append(path)
        }
        return roots
    }
}
