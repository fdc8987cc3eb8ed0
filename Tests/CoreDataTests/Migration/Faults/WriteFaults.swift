import Foundation
import OpenCoreDataTestSupport
import Testing

/// `Tests/WriteFaults/faults.c`, compiled. The library goes when this is released.
struct WriteFaults {
    private let directory: TemporaryDirectory

    init() throws {
        directory = try TemporaryDirectory()
        let source = Repository.file("Tests/WriteFaults/faults.c")
        let compiler = try ChildProcess(
            URL(fileURLWithPath: "/usr/bin/env"), ["cc", "-shared", "-fPIC", "-o", library.path, source.path])
        try #require(compiler.finish().status == 0)
    }

    /// Has a process load it.
    var environment: [String: String] { ["LD_PRELOAD": library.path] }

    private var library: URL { directory.file("faults.so") }
}
