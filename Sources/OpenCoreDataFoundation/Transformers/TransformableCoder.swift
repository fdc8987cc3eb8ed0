import Foundation

/// Converts between a transformable attribute's value and the bytes that a store holds.
///
/// The transformer is looked up at each use, since apps often register it after they load their model.
package struct TransformableCoder: Sendable {
    /// With no transformer named there is no list of classes to go by, so any that supports secure coding will do.
    private static let standard: KeyedCoding = KeyedCoding(allowedClasses: [NSObject.self], isSecure: true)

    private let name: String

    package init(transformerName: String?) { name = transformerName ?? "" }

    /// - Throws: An error when the transformer is not registered or gives no data for the value.
    package func data(from value: Any) throws -> Data {
        guard !name.isEmpty else { return try Self.standard.data(from: value) }
        let transformer = try transformer()
        let unarchiver = transformer as? NSSecureUnarchiveFromDataTransformer
        let result = Constant(
            unarchiver == nil ? transformer.transformedValue(value) : transformer.reverseTransformedValue(value))
        if case .data(let data) = result { return data }
        // The overridable method cannot throw, so ask the archiver for the cause.
        _ = try unarchiver?.coding.data(from: value)
        throw ErrorCode.general.error(
            "The value transformer \"\(name)\" turned a value of type \(type(of: value)) into \(result.kindName), "
                + "where a transformable attribute needs Data.")
    }

    /// Nil when the archive holds nil or a custom transformer returns it.
    ///
    /// - Throws: An error when the transformer is not registered or the archive cannot be read.
    package func value(from data: Data) throws -> Any? {
        guard !name.isEmpty else { return try Self.standard.value(from: data) }
        let transformer = try transformer()
        if let unarchiver = transformer as? NSSecureUnarchiveFromDataTransformer {
            if let value = unarchiver.transformedValue(data) { return value }
            _ = try unarchiver.coding.value(from: data)
            return nil
        }
        guard type(of: transformer).allowsReverseTransformation() else {
            throw ErrorCode.general.error(
                "The value transformer \"\(name)\" cannot read stored data: it does not allow reverse transformation.")
        }
        return transformer.reverseTransformedValue(data)
    }

    private func transformer() throws -> ValueTransformer {
        guard let transformer = ValueTransformer(forName: NSValueTransformerName(name)) else {
            throw ErrorCode.general.error(
                "No value transformer is registered as \"\(name)\". "
                    + "Call ValueTransformer.setValueTransformer(_:forName:) before using the attribute.")
        }
        return transformer
    }
}
