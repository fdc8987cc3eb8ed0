import Foundation

/// A folder that holds programs and the resources of their targets. It tells this program's resources from the others'.
///
/// SwiftPM names a target's resources `Package_Target.resources`, and puts those of all programs in one folder.
struct ProgramFolder {
    /// The targets that are known to be in this program, and those that are known not to be.
    private let own: Set<String>
    private let foreign: Set<String>

    init(_ folder: URL, program: URL? = Bundle.main.executableURL) {
        let names = (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? []
        func stems(_ suffix: String) -> [String] {
            names.filter { $0.hasSuffix(suffix) }.map { String($0.dropLast(suffix.count)) }
        }
        let file = program?.resolvingSymlinksInPath().lastPathComponent ?? ""
        let name = file.hasSuffix(".xctest") ? String(file.dropLast(".xctest".count)) : file
        let products = stems(".product")
        if products.contains(name), let linked = Self.targets(of: name, in: folder) {
            let libraries = products.filter { Self.isLoaded("lib\($0).so") }
            own = linked.union(libraries.compactMap { Self.targets(of: $0, in: folder) }.joined())
            foreign = Set(stems(".build").map(Self.plain)).subtracting(own)
        } else {
            // Outside the build folder there is no list of linked targets, so only a target that is itself another
            // program can be ruled out.
            own = [Self.plain(name)]
            foreign = Set(names.filter { Self.isProgram(folder.appendingPathComponent($0)) }.map(Self.plain))
                .subtracting(own)
        }
    }

    /// A bundle of unknown origin counts as this program's: a merged model that lacked it would drop its entities.
    func isOwn(_ bundle: URL) -> Bool { Self.target(of: bundle, among: own.union(foreign)).map(own.contains) ?? true }

    /// The module whose resources these are, if it is one of those given.
    static func target(of bundle: URL, among modules: some Sequence<String>) -> String? {
        guard ["resources", "bundle"].contains(bundle.pathExtension) else { return nil }
        let name = plain(bundle.deletingPathExtension().lastPathComponent)
        return modules.filter { name.hasSuffix("_" + $0) }.max { $0.count < $1.count }
    }

    /// From the list of object files that SwiftPM gave the linker. Each lies in a folder `Target.build`.
    private static func targets(of product: String, in folder: URL) -> Set<String>? {
        let list = folder.appendingPathComponent("\(product).product/Objects.LinkFileList")
        guard let text = try? String(contentsOf: list, encoding: .utf8) else { return nil }
        let folders = Set(text.utf8.split(separator: UInt8(ascii: "/")).compactMap { String($0) })
        return Set(
            folders.filter { $0.hasSuffix(".build") && $0 != ".build" }.map {
                plain(String($0.dropLast(".build".count)))
            })
    }

    private static func isLoaded(_ library: String) -> Bool {
        dlopen(library, RTLD_LAZY | RTLD_NOLOAD).map { dlclose($0) } != nil
    }

    private static func isProgram(_ url: URL) -> Bool {
        var status = stat()
        return stat(url.path, &status) == 0 && status.st_mode & S_IFMT == S_IFREG && status.st_mode & 0o111 != 0
    }

    /// A target's name as its module has it.
    private static func plain(_ name: String) -> String { String(name.map { $0.isLetter || $0.isNumber ? $0 : "_" }) }
}
