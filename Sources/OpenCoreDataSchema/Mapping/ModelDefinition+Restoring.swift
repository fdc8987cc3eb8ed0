extension ModelDefinition {
    /// A mapping's copy of a model, with each entity replaced by the one that it was made from.
    ///
    /// It is not known how a copy shows which attributes are derived, composite or preserved after deletion, though
    /// hashes depend on that. The original is the entity that differs in nothing else, in the version that has most of
    /// those and the fewest others. Of equals, the first wins.
    func restored(from versions: some Sequence<ModelDefinition>) -> ModelDefinition {
        let copied = entityHashes
        let candidates = versions.map { version in
            let matching = version.asCopiedIntoMapping.entityHashes.filter { copied[$0.key] == $0.value }
            return (entities: version.entities, matching: matching)
        }
        var model = self
        model.entities = entities.map { copy in
            let nearest = candidates.filter { $0.matching[copy.name] != nil }
                .min { (-$0.matching.count, $0.entities.count) < (-$1.matching.count, $1.entities.count) }
            return nearest?.entities.first { $0.name == copy.name } ?? copy
        }
        return model
    }

    /// Without the settings that affect hashes and that `EditorModelReader` cannot find.
    private var asCopiedIntoMapping: ModelDefinition {
        var model = self
        for (entity, definition) in entities.enumerated() {
            for (position, var property) in definition.properties.enumerated() {
                guard case .attribute(var attribute) = property.kind else { continue }
                (attribute.derivation, attribute.isPreservedOnDeletion, attribute.elements) = (nil, false, [])
                if attribute.type == .composite { attribute.type = .undefined }
                (property.kind, property.isReadOnly) = (.attribute(attribute), false)
                model.entities[entity].properties[position] = property
            }
        }
        return model
    }
}
