import Foundation

/// The functions with which adapted modules register their classes and models, as the program is loaded.
///
/// Where Swift's run time is linked statically, it starts after them, and only then chooses the seed of its hashes. A dictionary
/// that was filled before would never find its keys again. So there they wait until what they register is first needed.
package enum Registrations {
    private static let waiting: Lock<[@convention(c) () -> Void]> = Lock([])
    private static let finished: Void = { for register in waiting.withLock({ $0 }) { register() } }()

    static func add(_ register: @escaping @convention(c) () -> Void) {
        guard let runTime = dlopen("libswiftCore.so", RTLD_LAZY | RTLD_NOLOAD) else {
            return waiting.withLock { $0.append(register) }
        }
        dlclose(runTime)
        register()
    }

    /// Call it before reading anything that they register.
    package static func finish() { finished }
}
