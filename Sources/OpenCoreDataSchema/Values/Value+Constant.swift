import Foundation
import OpenCoreDataFoundation

extension Value {
    /// The stored form of a single constant, with its natural type. Nil for collections and objects.
    package static func natural(_ constant: Constant) -> (value: Value, type: AttributeType)? {
        switch constant {
        case .null: (.null, .undefined)
        case .boolean(let flag): (.integer(flag ? 1 : 0), .boolean)
        case .integer(let integer): (.integer(integer), .integer64)
        case .double(let double): (.real(double), .double)
        case .decimal(let decimal): (decimal.isNaN ? .null : .decimal(decimal), .decimal)
        case .string(let string): (.text(string), .string)
        case .date(let date): (.real(date.timeIntervalSinceReferenceDate), .date)
        case .uuid(let uuid): (.bytes(withUnsafeBytes(of: uuid.uuid) { Data($0) }), .uuid)
        case .url(let url): (.text(url.absoluteString), .uri)
        case .data(let data): (.bytes(data), .binary)
        case .array, .set, .object: nil
        }
    }

    /// What an attribute of this type holds when it is given the constant, or nil when the types do not fit.
    ///
    /// A number beyond the type's range is kept as it is, so that validation can refuse it and nothing wraps.
    package init?(_ constant: Constant, storedAs type: AttributeType) {
        guard let (value, natural) = Self.natural(constant) else { return nil }
        guard natural != type, !value.isNull else {
            self = value
            return
        }
        guard natural.isNumeric, let double = value.double else { return nil }
        switch type {
        case .boolean: self = .integer(double == 0 ? 0 : 1)
        case .integer16, .integer32, .integer64: self = value.truncatedInteger.map(Value.integer) ?? .real(double)
        case .double: self = .real(double)
        case .float: self = .real(Float(double).isFinite ? Double(Float(double)) : double)
        case .decimal: self = double.isNaN ? .null : value.decimal.map(Value.decimal) ?? .real(double)
        default: return nil
        }
    }

    /// The number without its fraction, if that fits.
    package var truncatedInteger: Int64? { number.truncated }

    /// What this value means in an attribute of the type. Objects and external bytes are left to the caller, as nil.
    package func constant(as type: AttributeType) -> Constant {
        switch (self, type) {
        case (.integer, .date), (.real, .date): .date(Date(timeIntervalSinceReferenceDate: double ?? 0))
        case (.integer(let integer), .boolean): .boolean(integer != 0)
        case (.integer(let integer), .double), (.integer(let integer), .float): .double(Double(integer))
        case (.integer, .decimal), (.real, .decimal): decimal.map(Constant.decimal) ?? .double(double ?? .nan)
        case (.integer(let integer), _): .integer(integer)
        case (.real(let real), _): .double(real)
        case (.decimal(let decimal), _): .decimal(decimal)
        case (.text(let text), .uri): URL(string: text).map(Constant.url) ?? .null
        case (.text(let text), _): .string(text)
        case (.bytes(let data), .uuid):
            data.count == 16 ? .uuid(UUID(uuid: data.withUnsafeBytes { $0.loadUnaligned(as: uuid_t.self) })) : .null
        case (.bytes(let data), _): .data(data)
        case (.null, _), (.external, _), (.object, _): .null
        }
    }

    /// The value that comparisons under these options see.
    package func folded(_ options: TextOptions) -> Value {
        guard options.folds, case .text(let text) = self else { return self }
        return .text(options.fold(text))
    }
}
