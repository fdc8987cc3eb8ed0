import Foundation

/// Reads a `bplist00` file in time and memory proportional to its size, whatever it holds.
package struct BinaryPropertyListReader {
    private static let trailerSize: Int = 32
    /// How many values a list may expand to beyond its size in bytes. Shared objects let a small file stand for a huge
    /// tree.
    private static let sharingLimit: Int = 1_000_000

    private let bytes: [UInt8]
    private var referenceSize: Int = 0
    private var offsets: [Int] = []
    /// Objects are shared, so each is read once.
    private var objects: [(value: PropertyList, extent: Extent)?] = []
    /// The combined size of the members read so far, for the container that is being read.
    private var extent: Extent = Extent()
    /// How many more bytes may be read. Objects never overlap in a valid file, so only a damaged one uses this up.
    private var allowance: Int

    package static func read(_ data: Data) throws -> PropertyList {
        var reader = BinaryPropertyListReader(bytes: [UInt8](data), allowance: data.count)
        let top = try reader.readTrailer()
        return try reader.object(top, depth: 0)
    }

    private var damage: FormatError { FormatError("its property list is damaged or cut short") }

    /// Reads the offset table, and returns the number of the top object.
    private mutating func readTrailer() throws -> Int {
        guard bytes.starts(with: PropertyList.binaryMagic),
            bytes.count >= PropertyList.binaryMagic.count + Self.trailerSize
        else { throw damage }
        // The trailer's first six bytes are unused.
        var position = bytes.count - Self.trailerSize + 6
        let offsetSize = try size(at: &position, width: 1)
        referenceSize = try size(at: &position, width: 1)
        let count = try size(at: &position, width: 8)
        let top = try size(at: &position, width: 8)
        position = try size(at: &position, width: 8)
        offsets = try sizes(at: &position, count: count, width: offsetSize)
        objects = Array(repeating: nil, count: count)
        return top
    }

    private mutating func object(_ number: Int, depth: Int) throws -> PropertyList {
        guard number < objects.count else { throw damage }
        let object = try objects[number] ?? firstReading(of: number, depth: depth)
        guard depth + object.extent.height <= PropertyList.depthLimit else { throw PropertyList.tooDeep }
        extent.include(object.extent)
        guard extent.count <= bytes.count + Self.sharingLimit else {
            throw FormatError("its property list repeats its parts to more than \(Self.sharingLimit) values")
        }
        return object.value
    }

    private mutating func firstReading(of number: Int, depth: Int) throws -> (value: PropertyList, extent: Extent) {
        guard depth < PropertyList.depthLimit else { throw PropertyList.tooDeep }
        let outer = exchange(&extent, with: Extent())
        let value = try parse(at: offsets[number], depth: depth)
        let object = (value, exchange(&extent, with: outer).enclosed)
        objects[number] = object
        return object
    }

    private mutating func parse(at offset: Int, depth: Int) throws -> PropertyList {
        var position = offset
        let marker = try size(at: &position, width: 1)
        let detail = marker & 0xF
        switch marker {
        case 0x08, 0x09: return .boolean(marker == 0x09)
        case 0x10...0x13: return .integer(Int64(truncatingIfNeeded: try number(at: &position, width: 1 << detail)))
        case 0x14:
            let wide = Int128(truncatingIfNeeded: try number(at: &position, width: 8)) << 64
            let value = wide | Int128(try number(at: &position, width: 8))
            return Int64(exactly: value).map(PropertyList.integer)
                ?? UInt64(exactly: value).map(PropertyList.largeInteger) ?? .real(Double(value))
        case 0x22: return .real(Double(Float(bitPattern: UInt32(try number(at: &position, width: 4)))))
        case 0x23, 0x33:
            let real = Double(bitPattern: try number(at: &position, width: 8))
            return marker == 0x23 ? .real(real) : .date(Date(timeIntervalSinceReferenceDate: real))
        case 0x80...0x87: return .uid(try size(at: &position, width: detail + 1))
        default:
            let count = detail < 0xF ? detail : try longCount(at: &position)
            return try parseSequence(kind: marker >> 4, at: &position, count: count, depth: depth)
        }
    }

    private mutating func parseSequence(kind: Int, at position: inout Int, count: Int, depth: Int) throws
        -> PropertyList
    {
        switch kind {
        case 0x4: return .data(Data(bytes[try claim(at: &position, count: count, width: 1)]))
        case 0x5:
            return .string(String(decoding: bytes[try claim(at: &position, count: count, width: 1)], as: UTF8.self))
        case 0x6:
            let units = try sizes(at: &position, count: count, width: 2).map { UInt16($0) }
            return .string(String(decoding: units, as: UTF16.self))
        case 0xA:
            let members = try sizes(at: &position, count: count, width: referenceSize)
            return .array(try members.map { try object($0, depth: depth + 1) })
        case 0xD:
            let keys = try sizes(at: &position, count: count, width: referenceSize)
            var entries = [String: PropertyList](minimumCapacity: count)
            for key in keys {
                guard let name = try object(key, depth: depth + 1).string else { throw damage }
                entries[name] = try object(size(at: &position, width: referenceSize), depth: depth + 1)
            }
            return .dictionary(entries)
        default: throw damage
        }
    }

    /// A count of 15 or more follows its marker as an integer object.
    private mutating func longCount(at position: inout Int) throws -> Int {
        let marker = try size(at: &position, width: 1)
        guard marker >= 0x10, marker <= 0x13 else { throw damage }
        return try size(at: &position, width: 1 << (marker & 0xF))
    }

    private mutating func sizes(at position: inout Int, count: Int, width: Int) throws -> [Int] {
        guard count <= bytes.count else { throw damage }
        return try (0..<count).map { _ in try size(at: &position, width: width) }
    }

    private mutating func size(at position: inout Int, width: Int) throws -> Int {
        let number = try number(at: &position, width: width)
        guard number <= UInt64(Int.max) else { throw damage }
        return Int(number)
    }

    private mutating func number(at position: inout Int, width: Int) throws -> UInt64 {
        var index = try claim(at: &position, count: 1, width: width).lowerBound
        var number: UInt64 = 0
        while index < position {
            number = number << 8 | UInt64(bytes[index])
            index += 1
        }
        return number
    }

    /// The one bounds check: steps over `count` items and returns their bytes' range.
    private mutating func claim(at position: inout Int, count: Int, width: Int) throws -> Range<Int> {
        guard width >= 1, width <= 8, count <= allowance / width, count * width <= bytes.count - position else {
            throw damage
        }
        let start = position
        position += count * width
        allowance -= count * width
        return start..<position
    }
}
