import Foundation
import OpenCoreDataSchema

struct AdapterOptions {
    let module: String
    /// The modules of the target's dependencies.
    var importableModules: Set<String> = []
    /// Where the source of those modules is, as far as that is known.
    var dependencyFolders: [String: URL] = [:]
    /// Whether one of them was adapted with OpenCombine, and so has made managed objects observable already.
    var inheritsCombine: Bool = false
    /// Whether every entity gets a whole class, whatever the model says.
    var generatesAllClasses: Bool = false
}

/// Everything that is made from one target, held in memory so that nothing is written unless all of it can be.
struct Adaptation {
    /// The user's files that could be read.
    private(set) var sources: [SourceFile] = []
    private(set) var models: [CompiledModel] = []
    /// Contents by path in the output folder.
    private(set) var files: [String: Data] = [:]
    private(set) var diagnostics: [Diagnostic] = []

    /// - Parameter output: Where `files` will go, for messages about generated code.
    init(_ port: PortedTarget, options: AdapterOptions, output: URL) {
        var inputs: [(name: String, file: SourceFile)] = []
        for source in port.sources {
            do {
                inputs.append((source.output, SourceFile(path: source.url.path, text: try source.url.sourceText())))
            } catch {
                diagnostics.append(Diagnostic(error))
            }
        }
        let sources = inputs.map(\.file)
        self.sources = sources
        lazy var index = TargetIndex(sources.map(Document.init))
        var resources: [String: Data] = [:]
        for model in port.models {
            guard let compiled = CompiledModel(model, options: options, diagnostics: &diagnostics) else { continue }
            models.append(compiled)
            resources.merge(compiled.files) { _, new in new }
            let generator = ClassGenerator(schema: compiled.schema, module: options.module) { type, property in
                index.members(of: type).contains { $0.name == property }
            }
            // The compiler's messages point into this copy, whose lines are those of the source before it is adapted.
            let copy = "\(model.url.stem).classes.txt"
            let file = SourceFile(path: output.child(copy).path, text: generator.source)
            if !file.text.isEmpty { files[copy] = Data(file.text.utf8) }
            inputs.append((model.classes, file))
        }
        let mappings = MappingResources(versions: models.flatMap(\.versions))
        for mapping in port.mappings {
            resources[mapping.resource] = mappings.contents(of: mapping, diagnostics: &diagnostics)
        }
        let adapter = SourceAdapter(
            files: inputs.map(\.file), models: models.map(\.schema), importableModules: options.importableModules,
            dependencyFolders: options.dependencyFolders, inheritsCombine: options.inheritsCombine)
        files.merge(resources) { _, new in new }
        var embedding: [String] = []
        do {
            embedding = try resources.sorted { $0.key < $1.key }.map { path, contents in
                "NSManagedObjectModel._embed(\"\(try EmbeddedFiles.literal(for: contents))\", at: \("\(options.module)/\(path)".literal))"
            }
        } catch {
            diagnostics.append(Diagnostic(error, inModel: output))
        }
        let (texts, shared, findings) = adapter.adapt(runningAtLoad: embedding)
        files[PortedTarget.exports] = Data(shared.utf8)
        for (input, text) in zip(inputs, texts) { files[input.name] = Data(text.utf8) }
        diagnostics += findings
    }
}
