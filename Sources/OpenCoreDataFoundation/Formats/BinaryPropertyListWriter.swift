import Foundation

/// Writes a `bplist00` file. Equal values give equal bytes.
package struct BinaryPropertyListWriter {
    /// An object's own bytes, then the objects that it refers to, whose width is known only at the end.
    private var objects: [(head: [UInt8], members: [Int])] = []
    /// The numbers of the objects without members, by their bytes.
    private var shared: [Data: Int] = [:]

    package static func write(_ value: PropertyList) -> Data {
        var writer = BinaryPropertyListWriter()
        let top = writer.add(value)
        let referenceSize = width(of: writer.objects.count)
        var bytes = PropertyList.binaryMagic
        var offsets: [Int] = []
        for object in writer.objects {
            offsets.append(bytes.count)
            bytes += object.head
            for member in object.members { bytes += bigEndian(member, width: referenceSize) }
        }
        let tableOffset = bytes.count
        let offsetSize = width(of: tableOffset)
        for offset in offsets { bytes += bigEndian(offset, width: offsetSize) }
        bytes += [0, 0, 0, 0, 0, 0, UInt8(offsetSize), UInt8(referenceSize)]
        for field in [offsets.count, top, tableOffset] { bytes += bigEndian(field, width: 8) }
        return Data(bytes)
    }

    private mutating func add(_ value: PropertyList) -> Int {
        var members: [Int] = []
        if case .array(let elements) = value {
            members = elements.map { add($0) }
        } else if case .dictionary(let entries) = value {
            let sorted = entries.sorted { $0.key < $1.key }
            members = sorted.map { add(.string($0.key)) } + sorted.map { add($0.value) }
        }
        let head = Self.head(of: value)
        if members.isEmpty {
            let key = Data(head)
            if let number = shared[key] { return number }
            shared[key] = objects.count
        }
        objects.append((head, members))
        return objects.count - 1
    }

    private static func head(of value: PropertyList) -> [UInt8] {
        switch value {
        case .boolean(let flag): return [flag ? 0x09 : 0x08]
        case .integer(let integer):
            let width = integer < 0 ? 8 : width(of: Int(clamping: integer))
            return [0x10 | UInt8(width.trailingZeroBitCount)] + bigEndian(integer, width: width)
        case .largeInteger(let integer): return [0x14] + bigEndian(0, width: 8) + bigEndian(integer, width: 8)
        case .real(let real): return [0x23] + bigEndian(real.bitPattern, width: 8)
        case .date(let date): return [0x33] + bigEndian(date.timeIntervalSinceReferenceDate.bitPattern, width: 8)
        case .data(let data): return marker(0x40, count: data.count) + data
        case .string(let string):
            if string.utf8.allSatisfy({ $0 < 0x80 }) { return marker(0x50, count: string.utf8.count) + string.utf8 }
            return marker(0x60, count: string.utf16.count) + string.utf16.flatMap { bigEndian($0, width: 2) }
        case .uid(let uid): return [0x80 | UInt8(width(of: uid) - 1)] + bigEndian(uid, width: width(of: uid))
        case .array(let elements): return marker(0xA0, count: elements.count)
        case .dictionary(let entries): return marker(0xD0, count: entries.count)
        }
    }

    private static func marker(_ kind: UInt8, count: Int) -> [UInt8] {
        count < 0xF ? [kind | UInt8(count)] : [kind | 0xF] + head(of: .integer(Int64(count)))
    }

    private static func width(of number: Int) -> Int {
        number <= 0xFF ? 1 : number <= 0xFFFF ? 2 : number >> 32 == 0 ? 4 : 8
    }

    private static func bigEndian(_ number: some BinaryInteger, width: Int) -> [UInt8] {
        withUnsafeBytes(of: UInt64(truncatingIfNeeded: number).bigEndian) { Array($0[(8 - width)...]) }
    }
}
