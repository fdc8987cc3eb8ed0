import Foundation
import OpenCoreDataCZlib
import OpenCoreDataFoundation

/// Raw deflate streams, without zlib's header and checksum.
enum Deflate {
    /// Negative, to ask for a raw stream.
    private static let windowBits: Int32 = -15
    private static let streamSize: Int32 = Int32(MemoryLayout<z_stream>.size)

    static func compress(_ data: Data) throws -> Data {
        var stream = z_stream()
        return try withUnsafeMutablePointer(to: &stream) { stream in
            let status = deflateInit2_(
                stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, windowBits, 8, Z_DEFAULT_STRATEGY, ZLIB_VERSION, streamSize)
            defer { deflateEnd(stream) }
            guard status == Z_OK, let output = try run(stream, on: data, limit: .max, step: { deflate($0, Z_FINISH) })
            else { throw ErrorCode.general.error("zlib could not compress \(data.count) bytes.") }
            return output
        }
    }

    /// - Parameter limit: The most bytes to produce, since a small stream can stand for a huge one.
    static func decompress(_ data: Data, limit: Int) throws -> Data {
        var stream = z_stream()
        return try withUnsafeMutablePointer(to: &stream) { stream in
            let status = inflateInit2_(stream, windowBits, ZLIB_VERSION, streamSize)
            defer { inflateEnd(stream) }
            guard status == Z_OK,
                let output = try run(stream, on: data, limit: limit, step: { inflate($0, Z_NO_FLUSH) })
            else { throw FormatError("its compressed data is damaged or cut short") }
            return output
        }
    }

    /// The output, or nil if the stream fails before its end.
    private static func run(_ stream: z_streamp, on data: Data, limit: Int, step: (z_streamp) -> Int32) throws -> Data?
    {
        guard let inputSize = uInt(exactly: data.count) else { return nil }
        var input = [UInt8](data)
        var chunk = [UInt8](repeating: 0, count: 1 << 16)
        return try input.withUnsafeMutableBufferPointer { input in
            try chunk.withUnsafeMutableBufferPointer { chunk in
                (stream.pointee.next_in, stream.pointee.avail_in) = (input.baseAddress, inputSize)
                var output = Data()
                var status = Z_OK
                while status == Z_OK {
                    (stream.pointee.next_out, stream.pointee.avail_out) = (chunk.baseAddress, uInt(chunk.count))
                    status = step(stream)
                    output.append(contentsOf: chunk.dropLast(Int(stream.pointee.avail_out)))
                    guard output.count <= limit else { throw FormatError("it expands to more than \(limit) bytes") }
                }
                return status == Z_STREAM_END ? output : nil
            }
        }
    }
}
