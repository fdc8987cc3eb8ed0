import Foundation
import OpenCoreDataFoundation

/// Tells when some files of one folder are written, touched or closed, until it is released. It wraps inotify.
///
/// Unchecked because the source is only cancelled, which any thread may do.
final class FolderEvents: @unchecked Sendable {
    private let source: any DispatchSourceRead

    init(folder: String, names: Set<String>, queue: DispatchQueue, handler: @escaping @Sendable () -> Void) throws {
        let descriptor = inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC))
        guard descriptor >= 0,
            inotify_add_watch(descriptor, folder, UInt32(IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE)) >= 0
        else {
            let cause = String(cString: strerror(errno))
            if descriptor >= 0 { close(descriptor) }
            throw ErrorCode.storeOpen.error(
                file: URL(fileURLWithPath: folder),
                "The folder cannot be watched for remote changes: \(cause). It must be readable, and the limits in "
                    + "/proc/sys/fs/inotify must leave room.")
        }
        source = DispatchSource.makeReadSource(fileDescriptor: descriptor, queue: queue)
        source.setEventHandler { if Self.readEvents(from: descriptor, concern: names) { handler() } }
        source.setCancelHandler { close(descriptor) }
        source.activate()
    }

    deinit { source.cancel() }

    /// Takes a buffer of events. The source fires again if there are more.
    private static func readEvents(from descriptor: Int32, concern names: Set<String>) -> Bool {
        withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: MemoryLayout<inotify_event>.alignment) { buffer in
            let count = read(descriptor, buffer.baseAddress, buffer.count)
            var offset = 0
            while offset < count {
                let event = buffer.loadUnaligned(fromByteOffset: offset, as: inotify_event.self)
                let start = offset + MemoryLayout<inotify_event>.size
                offset = start + Int(event.len)
                let name = String(decoding: buffer[start..<offset].prefix { $0 != 0 }, as: UTF8.self)
                if event.mask & UInt32(IN_Q_OVERFLOW) != 0 || names.contains(name) { return true }
            }
            return false
        }
    }
}
