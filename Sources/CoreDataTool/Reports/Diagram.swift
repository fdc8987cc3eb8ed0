import OpenCoreDataCommandLine
import OpenCoreDataSchema

/// A model's entities, attributes, inheritance and relationships, as text for a drawing program.
struct Diagram {
    enum Format: String, CaseIterable {
        case mermaid, dot
    }

    let schema: Schema

    func lines(_ format: Format) -> [String] { format == .mermaid ? mermaid : dot }

    /// One for each relationship and its inverse.
    private var edges: [(forward: Property, inverse: Property?)] {
        schema.properties.filter(\.isRelationship).compactMap { relationship in
            guard let inverse = schema.inverse(of: relationship), inverse.inverse == relationship.id else {
                return (relationship, nil)
            }
            return relationship.id <= inverse.id ? (relationship, inverse) : nil
        }
    }

    private func attributes(of entity: Entity) -> [(name: String, type: String)] {
        entity.properties.filter { $0.owner == entity.index && $0.kind == .attribute && !$0.isComposite }.map {
            ($0.name, $0.type.name.filter { $0 != " " } + ($0.definition.isOptional ? "?" : ""))
        }
    }

    /// How many objects a relationship has, as UML spells it.
    private func multiplicity(of relationship: Property) -> String {
        let isOptional = relationship.definition.isOptional
        guard relationship.kind == .toMany, let limits = relationship.relationship else {
            return isOptional ? "0..1" : "1"
        }
        let range = "\(isOptional ? 0 : limits.minCount)..\(limits.maxCount > 0 ? String(limits.maxCount) : "*")"
        return (range == "0..*" ? "*" : range) + (relationship.isOrdered ? " ordered" : "")
    }

    private var mermaid: [String] {
        // Mermaid has no way to quote most punctuation.
        func plain(_ name: String) -> String { String(name.map { $0.isLetter || $0.isNumber || $0 == "." ? $0 : "_" }) }
        // Its keywords are in lower case.
        func node(_ entity: Int) -> String {
            let name = plain(schema.entities[entity].name)
            return name.first?.isUppercase == true && name.allSatisfy { $0.isASCII && $0 != "." } ? name : "`\(name)`"
        }
        var lines = ["classDiagram"]
        for entity in schema.entities {
            let members =
                (entity.definition.isAbstract ? ["<<abstract>>"] : [])
                + attributes(of: entity).map { "\(plain($0.name)): \($0.type)" }
            lines.append("  class \(node(entity.index))\(members.isEmpty ? "" : " {")")
            if !members.isEmpty { lines += members.map { "    \($0)" } + ["  }"] }
            if let parent = entity.parent { lines.append("  \(node(parent)) <|-- \(node(entity.index))") }
        }
        return lines
            + edges.map { forward, inverse in
                let line = inverse.map { "\"\(multiplicity(of: $0))\" --" } ?? "-->"
                let names = [forward, inverse == forward ? nil : inverse].compactMap { $0.map { plain($0.name) } }
                return "  \(node(forward.owner)) \(line) \"\(multiplicity(of: forward))\" \(node(forward.destination))"
                    + " : \(names.joined(separator: " / "))"
            }
    }

    private var dot: [String] {
        func escaped(_ text: String) -> String {
            text.escapedForTerminal.unicodeScalars.map { "\\\"{}|<>".unicodeScalars.contains($0) ? "\\\($0)" : "\($0)" }
                .joined()
        }
        func node(_ entity: Int) -> String { "\"\(escaped(schema.entities[entity].name))\"" }
        func label(_ end: Property) -> String { "\"\(escaped(end.name))\\n\(multiplicity(of: end))\"" }
        var lines = ["digraph Model {", "  graph [nodesep=1, ranksep=1.2];", "  node [shape=record];"]
        for entity in schema.entities {
            let members = attributes(of: entity).map { "\(escaped($0.name)): \($0.type)\\l" }.joined()
            let style = entity.definition.isAbstract ? ", style=dashed" : ""
            lines.append("  \(node(entity.index)) [label=\"{\(escaped(entity.name))|\(members)}\"\(style)];")
            if let parent = entity.parent {
                lines.append("  \(node(parent)) -> \(node(entity.index)) [dir=back, arrowtail=empty];")
            }
        }
        for (forward, inverse) in edges {
            let back = inverse.map { ", dir=both, taillabel=\(label($0))" } ?? ""
            lines.append(
                "  \(node(forward.owner)) -> \(node(forward.destination)) [headlabel=\(label(forward))\(back)];")
        }
        return lines + ["}"]
    }
}
