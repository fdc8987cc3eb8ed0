import AppStack
import Foundation

/// One element of the JSON array in an import file.
struct PhotoRecord: Decodable {
    let id: String
    let title: String
    let photographer: String
    /// Without one, a new photo gets the time of the import.
    let date: Date?

    static func read(from url: URL) throws -> [PhotoRecord] {
        let decoder = JSONDecoder()
        // The built-in strategy does not say which date it cannot read.
        decoder.dateDecodingStrategy = .custom {
            let text = try String(from: $0).replacing(" ", with: "T", maxReplacements: 1)
            guard let date = try? Date(text, strategy: .iso8601) else { throw problem(at: $0.codingPath) }
            return date
        }
        let records: [PhotoRecord]
        do {
            records = try decoder.decode([PhotoRecord].self, from: Data(contentsOf: url))
        } catch DecodingError.keyNotFound(let key, let context) {
            throw problem(at: context.codingPath + [key])
        } catch DecodingError.typeMismatch(_, let context), DecodingError.valueNotFound(_, let context),
            DecodingError.dataCorrupted(let context)
        {
            throw problem(at: context.codingPath)
        }
        if let index = records.firstIndex(where: { $0.id.isEmpty || $0.photographer.isEmpty }) {
            throw AppError("Photo \(index + 1) has an empty \"id\" or \"photographer\".")
        }
        return records
    }

    private static func problem(at path: [any CodingKey]) -> AppError {
        guard path.count == 2, let index = path[0].intValue else {
            return AppError("The file is not a JSON array of photos.")
        }
        return AppError("Photo \(index + 1) has no valid \"\(path[1].stringValue)\".")
    }
}
