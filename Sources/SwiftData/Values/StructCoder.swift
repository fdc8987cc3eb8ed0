import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A struct or a tuple, as a composite with one element for each stored member.
struct StructCoder<Stored>: ValueCoder, MemberwiseCoder {
    let members: [CodedMember]
    let cellCount: Int

    /// Nil if it has no members, or one that is not `Codable`.
    init?() {
        guard let stored = StoredMember.all(of: Stored.self), let members = CodedMember.all(stored) else { return nil }
        self.members = members
        cellCount = members.cellCount
    }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        var definition = members.definition(named: name, isOptional: isOptional)
        definition.isOptional = isOptional || hasEmptyValue
        return definition
    }

    func encode(_ value: Stored, into cells: inout [Value]) throws {
        try withUnsafePointer(to: value) { try members.encode(at: $0, into: &cells) }
    }

    func decode(_ cells: ArraySlice<Value>) throws -> Stored { try initializing { try members.decode(cells, to: $0) } }
}

protocol MemberwiseCoder {
    var members: [CodedMember] { get }
}

/// A member of a struct, or one value of an enum's case.
struct CodedMember: Sendable {
    let name: String
    let offset: Int
    let coder: any ValueCoder

    /// Nil if there are none, or one cannot be stored.
    static func all(_ stored: [StoredMember]) -> [CodedMember]? {
        let members = stored.enumerated().compactMap { position, member in
            // The run time names a tuple's elements ".0" and so on.
            let name = member.name.first.map { $0 == "." } != false ? "_\(position)" : member.name
            return ValueCoders.coder(for: member.type).map { CodedMember(name: name, offset: member.offset, coder: $0) }
        }
        return members.isEmpty || members.count < stored.count ? nil : members
    }
}

extension [CodedMember] {
    var cellCount: Int { reduce(0) { $0 + $1.coder.cellCount } }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        let elements = map { member in
            var element = member.coder.definition(named: member.name, isOptional: isOptional)
            // Inside an optional, the format makes every member optional. Migrations need to know better.
            if isOptional, !member.coder.hasEmptyValue { element.userInfo["RequiredMember"] = .boolean(true) }
            return element
        }
        return PropertyDefinition(composite: name, isOptional: isOptional, elements: elements)
    }

    func encode(at address: UnsafeRawPointer, into cells: inout [Value]) throws {
        for member in self {
            try member.coder.encode(at: address + member.offset, into: &cells)
            // Stores keep NaN as nil. In a member that is not optional, that would make the whole value unreadable.
            if cells.last?.isNotANumber == true { cells[cells.count - 1] = .null }
            if cells.last?.isNull == true, member.coder.storedType is any PlainValue.Type {
                throw ErrorCode.general.error("Its \(member.name) is required, and NaN would be stored as nil.")
            }
        }
    }

    func decode(_ cells: ArraySlice<Value>, to address: UnsafeMutableRawPointer) throws {
        var rest = cells
        for (position, member) in enumerated() {
            do {
                try member.coder.decode(rest.prefix(member.coder.cellCount), to: address + member.offset)
            } catch {
                for made in self[..<position] { made.coder.destroy(at: address + made.offset) }
                throw error
            }
            rest = rest.dropFirst(member.coder.cellCount)
        }
    }
}
