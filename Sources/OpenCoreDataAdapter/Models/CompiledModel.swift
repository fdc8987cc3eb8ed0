import Foundation
import OpenCoreDataSchema

/// A model as Xcode's build leaves it in a bundle.
struct CompiledModel {
    /// The current version.
    let schema: Schema
    let version: ModelFile.Version
    /// Every version that could be read, in natural order of their names.
    private(set) var versions: [(name: String, schema: Schema)] = []
    /// Contents by path, starting with the resource's name.
    private(set) var files: [String: Data] = [:]

    /// Nil, with an error in `diagnostics`, if any version is malformed or invalid.
    init?(_ model: PortedTarget.Model, options: AdapterOptions, diagnostics: inout [Diagnostic]) {
        do {
            let file = try ModelFile(at: model.url)
            var schemas: [String: Schema] = [:]
            var problems: [Diagnostic] =
                file.isCurrentGuessed ? [Diagnostic(brokenMark: file.brokenMark ?? model.url, using: file.current)] : []
            for version in file.versions {
                if version.isXcode3Binary, version != file.current {
                    problems.append(Diagnostic(skipping: version))
                    continue
                }
                do {
                    let schema = try Schema(version.load().resolvingClasses(options))
                    let path = model.isBundle ? "\(model.resource)/\(version.name).mom" : model.resource
                    files[path] = try schema.definition.archived()
                    schemas[version.name] = schema
                    versions.append((version.name, schema))
                } catch {
                    problems.append(Diagnostic(error, in: version))
                }
            }
            diagnostics += problems
            guard let current = schemas[file.current.name], !problems.hasErrors else { return nil }
            (schema, version) = (current, file.current)
            if model.isBundle {
                files["\(model.resource)/VersionInfo.plist"] =
                    try ModelFile.versionInfo(of: schemas, current: file.isCurrentGuessed ? nil : file.current.name)
            }
        } catch {
            diagnostics.append(Diagnostic(error, inModel: model.url))
            return nil
        }
    }
}

extension ModelDefinition {
    /// The model with the class names that the build gives it.
    fileprivate func resolvingClasses(_ options: AdapterOptions) -> ModelDefinition {
        var model = self
        model.entities = entities.map { entity in
            var entity = entity
            if options.generatesAllClasses { entity.codeGeneration = .wholeClass }
            if entity.codeGeneration != nil, entity.swiftClassName == nil { entity.className = entity.name }
            if let name = entity.className, name.hasPrefix(".") { entity.className = options.module + name }
            return entity
        }
        return model
    }
}
