import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation

/// The `coredata-adapt` program.
package struct AdapterProgram: Program {
    package static let name: String = "coredata-adapt"

    private static let module = Option(name: "--module", placeholder: "NAME", help: "The module that is being built.")
    private static let folder = Option(name: "--output", placeholder: "DIR", help: "Where the results go.")
    private static let check = Option(name: "--check", help: "Compile the target, and list what will not port.")
    private static let importable = Option(
        name: "--importable", placeholder: "MODULE[=DIR]",
        help: "A module that the target depends on, and its source. May be repeated.",
        isRepeatable: true)
    private static let generateAll = Option(
        name: "--generate-all", help: "Generate a whole class for every entity, whatever the model says.")
    private static let plan = Option(
        name: "--plan", placeholder: "FILE", help: "For the plugin: the files that SwiftPM expects to be adapted.")
    private static let inheritsCombine = Option(
        name: "--inherits-combine", help: "For the plugin: a dependency was adapted with OpenCombine already.")

    private static let syntax = Syntax(
        name: name, summary: "Make Core Data source and models that were written for Xcode build on Linux.",
        operands: ["SOURCE_DIR"], options: [module, folder, check, importable, generateAll, plan, inheritsCombine],
        details: """
            With --module and --output, it does what CoreDataPlugin does: adapts Swift files, compiles models and
            mapping models, and generates classes. It reads everything in SOURCE_DIR, unless a Swift file at the top has
            lines such as "// coredata-adapt: PATH" to take a path, or "// coredata-adapt: !PATH" to leave one out.
            The exit status is 0 on success, 1 on failure or findings, and 2 on wrong usage.
            """,
        example: "coredata-adapt Sources/Library --module Library --output Adapted\n"
            + "  coredata-adapt Sources/Library --check")

    package let output: Output
    package let messages: Output

    package init(output: Output, messages: Output) {
        self.output = output
        self.messages = messages
    }

    package func dispatch(_ words: [String]) throws -> ExitStatus {
        if Arguments.asksForHelp(words) {
            try output.write(Self.syntax.help())
            return .success
        }
        let arguments = try Arguments(words, syntax: Self.syntax)
        let destination = try Self.destination(in: arguments)
        let source = URL(path: arguments.operands[0])
        guard destination?.realPath != source.realPath else {
            throw UsageError("Give --output a folder of its own. In SOURCE_DIR the results would be read as sources.")
        }
        guard source.isFolder else {
            throw ErrorCode.fileReadNoSuchFile.error(file: source, "There is no such folder.")
        }
        let dependencies = arguments.values(of: Self.importable).map {
            $0.split(separator: "=", maxSplits: 1).map(String.init)
        }
        let folders = dependencies.filter { $0.count == 2 }.map { ($0[0], URL(path: $0[1])) }
        let options = AdapterOptions(
            module: arguments.value(of: Self.module) ?? source.stem,
            importableModules: Set(dependencies.compactMap(\.first)), dependencyFolders: Dictionary(folders) { $1 },
            inheritsCombine: arguments.contains(Self.inheritsCombine),
            generatesAllClasses: arguments.contains(Self.generateAll))
        do {
            let port = try PortedTarget(folder: source)
            guard port.file != nil || !port.sources.isEmpty || !port.documents.isEmpty else {
                throw ErrorCode.fileReadNoSuchFile.error(file: source, "There are no Swift files or models here.")
            }
            if let plan = arguments.value(of: Self.plan) {
                try Self.confirm(plan: URL(path: plan), of: port, in: source)
            }
            guard let destination else { return try check(port, in: source, options: options) }
            return try adapt(port, options: options, into: destination)
        } catch let error as PortError {
            try print([Diagnostic(error)], to: destination == nil ? output : messages)
            return .failure
        }
    }

    /// The output folder, or nil for a check.
    private static func destination(in arguments: Arguments) throws(UsageError) -> URL? {
        if let name = arguments.value(of: module), name.wholeMatch(of: /[^\W\d]\w*/) == nil {
            throw UsageError("\"\(name)\" is not a module's name, which has only letters, digits and underscores.")
        }
        switch (arguments.contains(check), arguments.value(of: folder)) {
        case (true, nil): return nil
        case (true, _): throw UsageError("--check keeps no results, so it takes no --output.")
        case (false, let path?) where arguments.contains(module): return URL(path: path)
        case (false, _): throw UsageError("Give both \(module.spelling) and \(folder.spelling), or --check.")
        }
    }

    /// Going on with an outdated plan would leave files out of the module, or keep old ones in it.
    private static func confirm(plan: URL, of port: PortedTarget, in folder: URL) throws {
        guard (try? Data(contentsOf: plan)) != port.plan else { return }
        // SwiftPM watches the names in this folder, and plans again when one is new.
        try Data().write(to: plan.appendingPathExtension("outdated"))
        throw PortError(
            file: port.file?.url ?? folder,
            message: "The list of files to adapt changed after SwiftPM planned this build. Build again.")
    }

    private func adapt(_ port: PortedTarget, options: AdapterOptions, into destination: URL) throws -> ExitStatus {
        let adaptation = Adaptation(port, options: options, output: destination)
        try print(adaptation.diagnostics, to: messages)
        guard !adaptation.diagnostics.hasErrors else { return .failure }
        try OutputFolder(url: destination).update(to: adaptation.files)
        return .success
    }

    private func check(_ port: PortedTarget, in folder: URL, options: AdapterOptions) throws -> ExitStatus {
        let (diagnostics, doubt) = try PortabilityCheck(port, in: folder, options: options).run()
        try print(diagnostics, to: output)
        let count = diagnostics.count { $0.severity != .note }
        if count > 0 {
            messages.note(count == 1 ? "1 finding." : "\(count) findings.")
        } else {
            messages.note(
                doubt.map { "Nothing was found by name, but the target was not compiled. \($0)" }
                    ?? "The target compiles.")
        }
        return count == 0 && doubt == nil ? .success : .failure
    }

    private func print(_ diagnostics: [Diagnostic], to stream: Output) throws {
        try stream.write(findings: diagnostics.map(\.description))
    }
}
