import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

/// A type of the server, by its fixed object identifier.
struct PostgresType: Hashable {
    /// Left for the server to work out.
    static let inferred = PostgresType(0)
    static let boolean = PostgresType(16)
    static let bytes = PostgresType(17)
    static let name = PostgresType(19)
    static let int8 = PostgresType(20)
    static let int2 = PostgresType(21)
    static let int4 = PostgresType(23)
    static let text = PostgresType(25)
    static let float8 = PostgresType(701)
    static let varchar = PostgresType(1043)
    static let numeric = PostgresType(1700)
    static let uuid = PostgresType(2950)

    private static let arrays: [PostgresType: PostgresType] = [
        bytes: .init(1001), text: .init(1009), int8: .init(1016), float8: .init(1022), numeric: .init(1231),
        uuid: .init(2951),
    ]

    let identifier: UInt32

    init(_ identifier: UInt32) { self.identifier = identifier }

    /// The type that a parameter is declared with, or nil for one that is nil.
    init?(of binding: SQL.Binding) {
        switch binding {
        case .value(let value):
            guard let type = Self.type(of: value) else { return nil }
            self = type
        case .set(let values):
            let types = Set(values.lazy.compactMap(Self.type))
            self =
                [.float8, .numeric, .int8, .text].first(where: types.contains).flatMap { Self.arrays[$0] } ?? .inferred
        }
    }

    /// Nil unless this is an array.
    var element: PostgresType? { Self.arrays.first { $0.value == self }?.key }

    /// Bytes may be meant for a `uuid` or a `bytea`.
    private static func type(of value: Value) -> PostgresType? {
        switch value {
        case .null: nil
        case .integer, .object: int8
        case .real: value.isNotANumber ? nil : float8
        case .decimal: value.isNotANumber ? nil : numeric
        case .text: text
        case .bytes, .external: inferred
        }
    }
}
