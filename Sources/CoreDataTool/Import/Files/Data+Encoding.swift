import Foundation

extension Data {
    /// The text in UTF-8, by `iconv`, since Foundation on Linux gives wrong letters for Mac OS Roman.
    ///
    /// - Returns: Nil if the system knows no such encoding. Otherwise the text up to the first invalid byte, if any.
    func convertedToUTF8(from encoding: String) -> (text: Data, isWhole: Bool)? {
        guard let converter = iconv_open("UTF-8", encoding), Int(bitPattern: converter) != -1 else { return nil }
        defer { iconv_close(converter) }
        var (converted, piece, isValid) = (Data(), [UInt8](repeating: 0, count: 1 << 16), true)
        withUnsafeBytes { source in
            var (input, inputLeft) = (
                UnsafeMutablePointer(mutating: source.bindMemory(to: CChar.self).baseAddress), source.count
            )
            piece.withUnsafeMutableBytes { room in
                var isDone = false
                while isValid, !isDone {
                    var (output, outputLeft) = (room.bindMemory(to: CChar.self).baseAddress, room.count)
                    // A last call without input gives up a letter that was waiting for an accent.
                    isDone = inputLeft == 0
                    if isDone { input = nil }
                    isValid = iconv(converter, &input, &inputLeft, &output, &outputLeft) != -1 || errno == E2BIG
                    converted.append(contentsOf: room.dropLast(outputLeft))
                }
            }
        }
        return (converted, isValid)
    }
}
