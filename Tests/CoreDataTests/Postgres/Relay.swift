import Foundation
import OpenCoreDataFoundation
import OpenCoreDataTestSupport
import Testing

/// Stands between a store and the test server, and breaks connections on request.
final class Relay: Sendable {
    enum Cut: CaseIterable {
        /// The server never gets the next message.
        case beforeServer
        /// The server gets it, and the client never gets the answer.
        case afterServer
    }

    private struct State {
        var cut: Cut?
        var staysDown: Bool = false
        var isDown: Bool = false
    }

    private let directory: TemporaryDirectory
    private let listener: Int32 = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    private let state: Lock<State> = Lock(State())
    private let pooler: OwnServer?

    init(isPooled: Bool) throws {
        (directory, pooler) = (try TemporaryDirectory(), isPooled ? try OwnServer(poolerOfSize: nil) : nil)
        let server = try #require(pooler?.folder ?? TestServer.folder)
        try #require(Self.with(directory.url.path) { bind(listener, $0, $1) } == 0 && listen(listener, 16) == 0)
        Thread.detachNewThread { [listener, state] in
            defer { close(listener) }
            while case let client = accept(listener, nil, nil), client >= 0 {
                Thread.detachNewThread { Self.serve(client, from: server, state: state) }
            }
        }
    }

    deinit { shutdown(listener, Int32(SHUT_RDWR)) }

    func newURL() throws -> URL { try TestServer.newURL(inFolder: directory.url.path) }

    /// - Parameter stayingDown: Whether no connection is made from then until `recover()`.
    func cutNext(_ cut: Cut, stayingDown: Bool) { state.withLock { ($0.cut, $0.staysDown) = (cut, stayingDown) } }

    func recover() { state.withLock { $0 = State() } }

    private static func serve(_ client: Int32, from folder: String, state: Lock<State>) {
        let server = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        defer { for end in [client, server] { close(end) } }
        guard !state.withLock({ $0.isDown }), with(folder, { connect(server, $0, $1) }) == 0 else { return }
        var buffer = [UInt8](repeating: 0, count: 1 << 16)
        var ends = [client, server].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
        while poll(&ends, 2, -1) > 0 {
            let isFromClient = ends[0].revents != 0
            let count = read(isFromClient ? client : server, &buffer, buffer.count)
            let cut = state.withLock { state -> Cut? in
                guard isFromClient, let cut = state.cut.take() else { return nil }
                state.isDown = state.staysDown
                return cut
            }
            guard count > 0, cut != .beforeServer,
                send(isFromClient ? server : client, buffer, count, Int32(MSG_NOSIGNAL)) == count
            else { return }
            if cut == .afterServer, read(server, &buffer, buffer.count) >= 0 { return }
        }
    }

    private static func with(_ folder: String, _ body: (UnsafePointer<sockaddr>, socklen_t) -> Int32) -> Int32 {
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: "\(folder)/.s.PGSQL.5432".utf8) }
        return withUnsafePointer(to: address) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, socklen_t(MemoryLayout<sockaddr_un>.size)) }
        }
    }
}
