import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// An enum without raw values, as a composite with one element for each case.
///
/// A plain case holds its own name when it is chosen. A case with values is a composite of those.
struct EnumCoder<Stored>: ValueCoder, NamingCoder {
    private struct Case {
        let name: String
        /// Empty for a plain case.
        let values: [CodedMember]
        let cells: Range<Int>
    }

    let cellCount: Int
    private let layout: EnumLayout
    private let cases: [Case]

    /// Nil unless it is an enum whose values can all be stored.
    init?() {
        guard let layout = EnumLayout(Stored.self), !layout.cases.isEmpty else { return nil }
        var cases: [Case] = []
        for declared in layout.cases {
            let stored = declared.payload.map { payload in
                (TypeKind(of: payload) == .tuple ? StoredMember.all(of: payload) : nil)
                    ?? [StoredMember(name: "", offset: 0, type: payload)]
            }
            guard let values = stored.map(CodedMember.all) ?? [] else { return nil }
            let start = cases.last?.cells.upperBound ?? 0
            cases.append(Case(name: declared.name, values: values, cells: start..<start + max(values.cellCount, 1)))
        }
        (self.layout, self.cases, cellCount) = (layout, cases, cases[cases.count - 1].cells.upperBound)
    }

    var plainCases: [Any]? {
        cases.allSatisfy(\.values.isEmpty) ? cases.indices.map { layout.make(tag: $0) { _ in } as Stored } : nil
    }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        let elements = cases.map {
            $0.values.isEmpty
                ? String.coder.definition(named: $0.name, isOptional: true)
                : $0.values.definition(named: $0.name, isOptional: true)
        }
        var definition = PropertyDefinition(
            composite: name, isOptional: isOptional || hasEmptyValue, elements: elements)
        definition.userInfo = [
            "EnumType": .boolean(true), "enum": .array(cases.filter(\.values.isEmpty).map { .string($0.name) }),
        ]
        return definition
    }

    func encode(_ value: Stored, into cells: inout [Value]) throws {
        let (start, tag) = (cells.count, tag(of: value))
        let chosen = cases[tag]
        cells += repeatElement(.null, count: chosen.cells.lowerBound)
        if chosen.values.isEmpty {
            cells.append(.text(chosen.name))
        } else {
            try layout.withPayload(of: value) { try chosen.values.encode(at: $0, into: &cells) }
        }
        cells += repeatElement(.null, count: cellCount - chosen.cells.upperBound)
        guard cells[start...].allSatisfy(\.isNull), try self.tag(of: decode(cells[start...])) != tag else { return }
        throw ErrorCode.general.error(
            "\(Stored.self).\(chosen.name) has only nil values, and would be read as another such case. "
                + "Give the case a value that is not optional.")
    }

    func decode(_ cells: ArraySlice<Value>) throws -> Stored {
        func own(_ tag: Int) -> ArraySlice<Value> {
            cells.dropFirst(cases[tag].cells.lowerBound).prefix(cases[tag].cells.count)
        }
        func make(_ tag: Int) throws -> Stored {
            try layout.make(tag: tag) { try cases[tag].values.decode(own(tag), to: $0) }
        }
        if let tag = cases.indices.first(where: { !own($0).allSatisfy(\.isNull) }) { return try make(tag) }
        // A case whose values are all nil leaves no trace.
        for tag in cases.indices where !cases[tag].values.isEmpty {
            if let value = try? make(tag) { return value }
        }
        throw ErrorCode.unreadable(Stored.self)
    }

    func plainName(of value: Any) -> String? {
        let chosen = cases[tag(of: cast(value))]
        return chosen.values.isEmpty ? chosen.name : nil
    }

    private func tag(of value: Stored) -> Int { withUnsafePointer(to: value) { layout.tag(at: $0) } }
}

/// An enum with raw values, as a composite whose one element has the same name, and holds the raw value.
struct RawEnumCoder<Stored: RawRepresentable & Decodable>: ValueCoder, RawValueCoder {
    let raw: any ValueCoder
    let layout: EnumLayout

    var cellCount: Int { 1 }

    var plainCases: [Any]? {
        layout.cases.allSatisfy { $0.payload == nil }
            ? layout.cases.indices.map { layout.make(tag: $0) { _ in } as Stored } : nil
    }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        var definition = PropertyDefinition(
            composite: name, isOptional: isOptional, elements: [raw.definition(named: name, isOptional: true)])
        definition.userInfo = ["EnumType": .boolean(true)]
        return definition
    }

    func encode(_ value: Stored, into cells: inout [Value]) throws { cells += try raw.cells(of: value.rawValue) }

    func decode(_ cells: ArraySlice<Value>) throws -> Stored {
        let rawValue = try raw.decode(cells)
        if let value = Stored(rawValue: cast(rawValue)) { return value }
        // An app's own init(from:) often has a case for the values that it does not know.
        guard let encodable = rawValue as? any Encodable,
            let value = try? JSONDecoder().decode(Stored.self, from: JSONEncoder().encode(encodable))
        else { throw ErrorCode.unreadable(Stored.self) }
        return value
    }
}

protocol CaseCoder {
    /// Every value of the enum. Nil if a case has values.
    var plainCases: [Any]? { get }
}

protocol NamingCoder: CaseCoder {
    /// The name of the value's case. Nil if that has values.
    func plainName(of value: Any) -> String?
}

protocol RawValueCoder: CaseCoder {
    var raw: any ValueCoder { get }
}

extension RawRepresentable where Self: Decodable {
    /// Nil unless it is an enum whose raw values fill one cell.
    static var enumCoder: (any ValueCoder)? {
        guard let layout = EnumLayout(self), let raw = RawValue.self as? any PlainValue.Type else { return nil }
        return RawEnumCoder<Self>(raw: raw.coder, layout: layout)
    }
}
