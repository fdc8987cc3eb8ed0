import OpenCoreDataFoundation

extension ModelDefinition {
    /// One model with the entities of all. Configurations of the same name are joined; of fetch templates with the
    /// same name, the first is kept.
    /// - Throws: An error if two entities have the same name and differ.
    package static func merging(_ models: [ModelDefinition]) throws -> ModelDefinition {
        var merged = ModelDefinition()
        var known: [String: EntityDefinition] = [:]
        for model in models {
            for entity in model.entities {
                // The order of properties is an accident of the file's format.
                var comparable = entity
                comparable.properties.sort { $0.name < $1.name }
                guard let earlier = known.updateValue(comparable, forKey: entity.name) else {
                    merged.entities.append(entity)
                    continue
                }
                guard earlier == comparable else {
                    throw ErrorCode.general.error(
                        "The models cannot be merged: they have two different entities named \(entity.name). "
                            + "Rename one, or merge only one version of each model.")
                }
            }
            merged.configurations.merge(model.configurations, uniquingKeysWith: union)
            merged.fetchTemplates.merge(model.fetchTemplates) { first, _ in first }
            merged.versionIdentifiers = union(merged.versionIdentifiers, model.versionIdentifiers)
        }
        return merged
    }

    private static func union(_ first: [String], _ second: [String]) -> [String] {
        first + second.filter { !first.contains($0) }
    }
}
