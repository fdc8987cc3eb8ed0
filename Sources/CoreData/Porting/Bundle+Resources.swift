import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema

/// What adapted source calls in place of `Bundle`'s own members.
///
/// On Apple's platforms a target's resources are in the bundle of its code. SwiftPM links all code into one program,
/// and puts each target's resources in a folder beside it.
extension Bundle {
    /// The resources of the class's module, or the main bundle when it has none.
    public static func _bundle(for aClass: AnyClass) -> Bundle {
        resources(ofModule: String(reflecting: aClass).prefix { $0 != "." }) ?? Bundle(for: aClass)
    }

    /// SwiftPM's bundles have no identifier. So this is the module that the identifier ends with, else the caller's own
    /// module, else the main bundle.
    public static func _bundle(identifier: String, caller: String = #fileID) -> Bundle? {
        Bundle(identifier: identifier) ?? identifier.split(separator: ".").last.flatMap(resources)
            ?? resources(ofModule: caller.prefix { $0 != "/" }) ?? .main
    }

    /// Never nil, as in an app. Without an `Info.plist` it is the program's name, or that of the target's resources.
    public var _bundleIdentifier: String? {
        let isMain = bundleURL == Bundle.main.bundleURL
        return bundleIdentifier
            ?? (isMain ? ProcessInfo.processInfo.processName : bundleURL.deletingPathExtension().lastPathComponent)
    }

    /// The resource in this bundle. The main bundle also looks in every target's resources.
    public func _url(forResource name: String?, withExtension suffix: String?, subdirectory: String? = nil) -> URL? {
        let url = searched.lazy.compactMap {
            $0.url(forResource: name, withExtension: suffix, subdirectory: subdirectory)
        }.first
        let path = [subdirectory, [name, suffix].compactMap(\.self).joined(separator: ".")].compactMap(\.self).joined(
            separator: "/")
        if url == nil, name != nil,
            let module = EmbeddedFiles.modules.first(where: {
                (try? EmbeddedFiles.folder(of: $0).appendingPathComponent(path).status()) != nil
            }),
            Self.resources(ofModule: module[...])?.moduleWithoutResources != nil
        {
            Log.error(
                "\(path) has no URL, because the resources folder of \(module) is not beside the program. Copy the .resources folders from "
                    + "the build folder, or use NSPersistentContainer(name:) or mergedModel(from:), which need none.")
        }
        return url
    }

    /// Gives `URL`s, as on Apple's platforms, where Linux's Foundation gives `NSURL`s.
    public func _urls(forResourcesWithExtension suffix: String?, subdirectory: String?) -> [URL]? {
        _paths(forResourcesOfType: suffix, inDirectory: subdirectory).map { URL(fileURLWithPath: $0) }
    }

    /// As `_url(forResource:withExtension:subdirectory:)`, as a path.
    public func _path(forResource name: String?, ofType suffix: String?, inDirectory directory: String? = nil)
        -> String?
    {
        _url(forResource: name, withExtension: suffix, subdirectory: directory)?.path
    }

    /// The resources of a type in this bundle. `Bundle.main` also lists those of every target.
    public func _paths(forResourcesOfType suffix: String?, inDirectory directory: String?) -> [String] {
        (self === Bundle.main ? searched : [self]).flatMap {
            $0.paths(forResourcesOfType: suffix, inDirectory: directory)
        }
    }

    /// The main bundle stands for the whole program.
    var searched: [Bundle] { bundleURL == Bundle.main.bundleURL ? [self] + Self.resourceBundles : [self] }

    private static let resourceBundles: [Bundle] = ModelLocator.resourceBundles(
        in: [main.resourceURL, main.executableURL?.deletingLastPathComponent()]
    ).compactMap(Bundle.init(url:))

    /// The folder is named `Package_Target.resources`.
    static func resources(ofModule module: Substring) -> Bundle? {
        func plain(_ name: some StringProtocol) -> String {
            String(name.lowercased().map { $0.isLetter || $0.isNumber ? $0 : "_" })
        }
        return resourceBundles.filter {
            plain($0.bundleURL.deletingPathExtension().lastPathComponent).hasSuffix("_" + plain(module))
        }
        .min { $0.bundlePath.count < $1.bundlePath.count }
            ?? standIns.first { plain($0.key) == plain(module) }?.value
    }

    /// One for each module with models inside the program, for when its resources folder is missing. Each acts as the main
    /// bundle, but has only that module's models.
    private static let standIns: [String: Bundle] = EmbeddedFiles.modules.reduce(into: [:]) {
        $0[$1] = Bundle(path: main.bundlePath)
    }

    /// Nil unless this is one of the `standIns`.
    var moduleWithoutResources: String? { Self.standIns.first { $0.value === self }?.key }
}

extension NSManagedObjectModel {
    /// Adapted modules call it for each file of their compiled models, when the program is loaded.
    public static func _embed(_ contents: String, at path: String) { EmbeddedFiles.add(contents, at: path) }
}
