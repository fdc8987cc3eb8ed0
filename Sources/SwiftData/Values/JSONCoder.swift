import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// A collection, or any other value that is not taken apart, as JSON in one cell.
struct JSONCoder<Stored: Codable>: ValueCoder, WholeValueCoder {
    var cellCount: Int { 1 }

    func definition(named name: String, isOptional: Bool) -> PropertyDefinition {
        Data.coder.definition(named: name, isOptional: isOptional)
    }

    func encode(_ value: Stored, into cells: inout [Value]) throws {
        let encoder = JSONEncoder()
        // Equal values give equal bytes, so setting the same one again changes nothing.
        encoder.outputFormatting = .sortedKeys
        encoder.nonConformingFloatEncodingStrategy = .convertToString(
            positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
        let data = try encoder.encode(value)
        // The encoder writes a Decimal's NaN as a bare word, which no decoder reads.
        if data.range(of: Data("NaN".utf8)) != nil, (try? decode([.bytes(data)])) == nil {
            throw ErrorCode.general.error("It has a Decimal that is NaN, which JSON cannot hold.")
        }
        cells.append(.bytes(data))
    }

    func decode(_ cells: ArraySlice<Value>) throws -> Stored {
        guard case .bytes(let data)? = cells.first else { throw ErrorCode.unreadable(Stored.self) }
        let decoder = JSONDecoder()
        decoder.nonConformingFloatDecodingStrategy = .convertFromString(
            positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
        return try decoder.decode(Stored.self, from: data)
    }
}

extension Decodable where Self: Encodable {
    static var jsonCoder: any ValueCoder { JSONCoder<Self>() }
}

/// The store cannot look into such a coder's values.
protocol WholeValueCoder {}
