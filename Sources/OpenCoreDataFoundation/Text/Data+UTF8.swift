import Foundation

extension Data {
    /// The offset of the first byte that is not UTF-8. Nothing is copied, so a mapped file stays out of memory.
    package var invalidUTF8Offset: Int? {
        do {
            _ = try UTF8Span(validating: span)
            return nil
        } catch {
            return error.byteOffsets.lowerBound
        }
    }
}
