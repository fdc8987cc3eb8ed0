import Foundation
import PackagePlugin

/// Runs `coredata-adapt` once for a target, on what the target's port file lists.
@main
struct CoreDataPlugin: BuildToolPlugin {
    func createBuildCommands(context: PluginContext, target: any Target) throws -> [Command] {
        guard let module = target.sourceModule else { return [] }
        let folder = URL(path: module.directoryURL.path)
        let port: PortedTarget
        do {
            port = try PortedTarget(folder: folder)
            try check(port, of: module)
        } catch {
            Diagnostics.error(error.message, file: error.file.path, line: error.line)
            return []
        }
        let output = context.pluginWorkDirectoryURL
        let inheritsCombine = target.recursiveTargetDependencies.contains { dependency in
            dependencies(of: dependency).contains { $0.moduleName == PortedTarget.openCombineMark }
                && (try? PortFile.find(in: URL(path: dependency.directoryURL.path))) != nil
        }
        let watch = PlanWatch(workFolder: output)
        // Joining these arrays with + in one expression takes seconds to type-check, in every user's first build.
        var arguments = [
            folder.path, "--module", module.moduleName, "--output", output.path, "--plan", watch.plan.path,
        ]
        let importable: [String] = dependencies(of: target).map { "\($0.moduleName)=\($0.directoryURL.path)" }
        for entry in importable.sorted() { arguments += ["--importable", entry] }
        if inheritsCombine { arguments.append("--inherits-combine") }
        return [
            try watch.command(watching: port),
            .buildCommand(
                displayName: "Adapting \(target.name) for Core Data",
                executable: try context.tool(named: "CoreDataAdapt").url, arguments: arguments,
                inputFiles: inputs(of: port, in: module), outputFiles: outputs(of: port, in: module).map(output.child)),
        ]
    }

    private func dependencies(of target: any Target) -> [any SourceModuleTarget] {
        target.recursiveTargetDependencies.compactMap(\.sourceModule)
    }

    private func check(_ port: PortedTarget, of module: any SourceModuleTarget) throws(PortError) {
        guard let file = port.file else {
            throw PortError(
                file: module.directoryURL,
                message: "\(module.name) has no port file. Add Linux.swift at the top of its folder, "
                    + "with the line: // \(PortFile.marker) .")
        }
        let compiled = Set(module.sourceFiles.filter { $0.type == .source }.map(\.url.realPath))
        guard let source = port.sources.first(where: { compiled.contains($0.url.realPath) }) else { return }
        throw PortError(
            file: file.url, line: file.entries.first { source.url.path.isPath(within: $0.url.path) }?.line ?? 1,
            message: "\(source.url.path) would be compiled twice, adapted and as it is. In Package.swift, under "
                + "#if os(Linux), set the sources of \(module.name) to [\"\(file.url.lastPathComponent)\"].")
    }

    /// A `.cdm` that the manifest lists as a resource is in the bundle already, and cannot be put there twice.
    private func outputs(of port: PortedTarget, in module: any SourceModuleTarget) -> [String] {
        let resources = Set(module.sourceFiles.filter { $0.type == .resource }.map(\.url.realPath))
        let copied = port.mappings.filter { $0.isCompiled && resources.contains($0.url.realPath) }.map(\.resource)
        return port.outputs.filter { !copied.contains($0) }
    }

    /// SwiftPM warns about each file in a target that is neither compiled nor some command's input.
    private func inputs(of port: PortedTarget, in module: any SourceModuleTarget) -> [URL] {
        let modelFiles = port.documents.flatMap { document in
            let paths = (try? FileManager.default.subpathsOfDirectory(atPath: document.realPath)) ?? []
            return [document] + paths.sorted().map(document.child).filter { !$0.isFolder }
        }
        let leftOut = port.file?.entries.filter(\.isLeftOut).map(\.url.path) ?? []
        let unused = module.sourceFiles.filter { file in
            file.type == .unknown && leftOut.contains(where: file.url.path.isPath(within:))
        }
        return [port.file?.url].compactMap(\.self) + port.sources.map(\.url) + modelFiles + unused.map(\.url)
    }
}
