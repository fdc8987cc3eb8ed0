// swift-tools-version: 6.3

import CompilerPluginSupport
import Foundation
import PackageDescription

/// The folder in which the toolchain keeps SwiftSyntax.
///
/// This manifest runs with the toolchain's own PackageDescription loaded, which shows where the toolchain is even
/// when `swift` is a link or a proxy.
let hostLibraries: String = {
    #if os(Linux)
        // In pieces, because a file in /proc has no size and Foundation would stop at its first short read.
        let maps = FileHandle(forReadingAtPath: "/proc/self/maps")
        var loaded = Data()
        while let piece = try? maps?.read(upToCount: 1 << 16), !piece.isEmpty { loaded += piece }
        let library = #/ (/.*)/pm/ManifestAPI/libPackageDescription\.so/#
        guard let match = String(decoding: loaded, as: UTF8.self).firstMatch(of: library) else {
            fatalError(
                "OpenCoreData cannot find the toolchain's SwiftSyntax: /proc/self/maps does not list "
                    + "pm/ManifestAPI/libPackageDescription.so. Mount /proc, and use a toolchain from swift.org.")
        }
        return "\(match.1)/host"
    #else
        // Other platforms read this manifest when the dependency is conditional, but build none of it.
        return "/nonexistent"
    #endif
}()
let findsSwiftSyntax: [SwiftSetting] = [
    .unsafeFlags([
        "-I", hostLibraries, "-driver-use-frontend-path", Context.packageDirectory + "/Scripts/swift-frontend.sh",
        // The driver would look for the sanitizers beside that script.
        "-resource-dir", URL(fileURLWithPath: hostLibraries).deletingLastPathComponent().path,
    ])
]
let linksSwiftSyntax: [LinkerSetting] = [
    .unsafeFlags(["-L", hostLibraries, "-Xlinker", "-rpath", "-Xlinker", hostLibraries])
]

/// For the modules that work on rows and call none of the app's code. Debug builds, and so the tests, still check that
/// no two accesses overlap.
let skipsAccessChecks: [SwiftSetting] = [
    .unsafeFlags(["-enforce-exclusivity=unchecked"], .when(configuration: .release))
]

let package = Package(
    name: "OpenCoreData",
    products: [
        .library(name: "CoreData", targets: ["CoreData", "OpenCoreDataOS"]),
        .library(name: "SwiftData", targets: ["SwiftData"]),
        .library(name: "CoreDataPostgres", targets: ["CoreDataPostgres"]),
        .library(name: "CoreDataTerminal", targets: ["CoreDataTerminal"]),
        .executable(name: "coredata", targets: ["CoreDataTool"]),
        .plugin(name: "CoreDataPlugin", targets: ["CoreDataPlugin"]),
        .executable(name: "coredata-adapt", targets: ["CoreDataAdapt"]),
    ],
    traits: [
        .trait(name: "SQLCipher", description: "Links SQLCipher in place of SQLite, so that stores can be encrypted.")
    ],
    targets: [
        // Each module depends only on those listed after it.
        .plugin(name: "CoreDataPlugin", capability: .buildTool(), dependencies: ["CoreDataAdapt"]),
        .executableTarget(
            name: "CoreDataAdapt", dependencies: ["OpenCoreDataAdapter"], swiftSettings: findsSwiftSyntax),
        .target(
            name: "OpenCoreDataAdapter", dependencies: ["OpenCoreDataSchema", "OpenCoreDataCommandLine"],
            swiftSettings: findsSwiftSyntax, linkerSettings: linksSwiftSyntax),
        .executableTarget(
            name: "CoreDataTool",
            dependencies: ["CoreDataTerminal", "CoreDataPostgres", "OpenCoreDataSQLite", "OpenCoreDataCommandLine"]),
        .target(
            name: "CoreDataTerminal", dependencies: ["CoreData", "OpenCoreDataCommandLine", "OpenCoreDataCCurses"]),
        .target(
            name: "CoreDataPostgres", dependencies: ["OpenCoreDataSQL", "OpenCoreDataCPostgres"],
            swiftSettings: skipsAccessChecks),
        .target(name: "OpenCoreDataCommandLine", dependencies: ["OpenCoreDataFoundation"]),
        .target(name: "SwiftData", dependencies: ["CoreData", "OpenCoreDataMacros", "OpenCoreDataCRuntime"]),
        .macro(name: "OpenCoreDataMacros", swiftSettings: findsSwiftSyntax, linkerSettings: linksSwiftSyntax),
        .target(name: "CoreData", dependencies: ["OpenCoreDataSQLite", "OpenCoreDataCRuntime"]),
        .target(
            name: "OpenCoreDataSQLite", dependencies: ["OpenCoreDataSQL", "OpenCoreDataCSQLite"],
            swiftSettings: skipsAccessChecks),
        .target(name: "OpenCoreDataSQL", dependencies: ["OpenCoreDataStorage"], swiftSettings: skipsAccessChecks),
        .target(name: "OpenCoreDataStorage", dependencies: ["OpenCoreDataSchema"], swiftSettings: skipsAccessChecks),
        .target(name: "OpenCoreDataSchema", dependencies: ["OpenCoreDataFoundation", "OpenCoreDataCZlib"]),
        .target(name: "OpenCoreDataOS", dependencies: ["OpenCoreDataFoundation"]),
        .target(name: "OpenCoreDataFoundation"),
        .target(name: "OpenCoreDataCSQLite", dependencies: ["OpenCoreDataCPlainSQLite", "OpenCoreDataCSQLCipher"]),
        .systemLibrary(name: "OpenCoreDataCPlainSQLite", providers: [.apt(["libsqlite3-dev"])]),
        .systemLibrary(name: "OpenCoreDataCSQLCipher", providers: [.apt(["libsqlcipher-dev"])]),
        .systemLibrary(name: "OpenCoreDataCPostgres", providers: [.apt(["libpq-dev"])]),
        .systemLibrary(name: "OpenCoreDataCRuntime"),
        .systemLibrary(name: "OpenCoreDataCZlib", providers: [.apt(["zlib1g-dev"])]),
        .systemLibrary(name: "OpenCoreDataCCurses", providers: [.apt(["libncurses-dev"])]),

        .target(name: "OpenCoreDataTestSupport", dependencies: ["OpenCoreDataCommandLine"], path: "Tests/Support"),
        .testTarget(
            name: "AdapterTests", dependencies: ["OpenCoreDataAdapter", "OpenCoreDataTestSupport"],
            swiftSettings: findsSwiftSyntax),
        .testTarget(name: "ToolTests", dependencies: ["CoreDataTool", "OpenCoreDataTestSupport"]),
        .executableTarget(
            name: "OpenCoreDataTerminalProbe", dependencies: ["CoreDataTerminal"], path: "Tests/TerminalProbe"),
        .testTarget(
            name: "TerminalTests",
            dependencies: ["CoreDataTerminal", "OpenCoreDataTerminalProbe", "OpenCoreDataTestSupport"]),
        .executableTarget(name: "OpenCoreDataMigrationProbe", dependencies: ["CoreData"], path: "Tests/MigrationProbe"),
        .testTarget(
            name: "CoreDataTests",
            dependencies: ["CoreData", "CoreDataPostgres", "OpenCoreDataMigrationProbe", "OpenCoreDataTestSupport"]),
        .testTarget(
            name: "SwiftDataTests", dependencies: ["SwiftData", "CoreDataPostgres", "OpenCoreDataTestSupport"]),
        .testTarget(name: "SQLTests", dependencies: ["OpenCoreDataSQLite", "OpenCoreDataTestSupport"]),
        .testTarget(name: "SchemaTests", dependencies: ["OpenCoreDataSchema", "OpenCoreDataTestSupport"]),
        .testTarget(name: "OSTests", dependencies: ["OpenCoreDataOS"]),
        .testTarget(name: "FoundationTests", dependencies: ["OpenCoreDataFoundation", "OpenCoreDataTestSupport"]),
    ]
)

// SwiftPM rebuilds a module only when one of its direct dependencies changes. But compiled code also relies on the memory
// layout of types from indirect dependencies, so a module that is not rebuilt after an update can crash. The rest of this
// file therefore makes every indirect dependency a direct one, for each target and each library product.
extension Package {
    /// The Swift libraries that these targets need, directly or not.
    func libraries(below names: [String]) -> Set<String> {
        let direct: [String] = targets.filter { names.contains($0.name) }.flatMap(\.dependencyNames)
        let found = targets.filter { $0.type == .regular && direct.contains($0.name) }.map(\.name)
        return direct.isEmpty ? [] : libraries(below: direct).union(found)
    }
}

extension Target {
    var dependencyNames: [String] {
        dependencies.compactMap { if case .byNameItem(let name, _) = $0 { name } else { nil } }
    }
}

for target in package.targets where target.type != .plugin {
    let missing = package.libraries(below: [target.name]).subtracting(target.dependencyNames)
    target.dependencies += missing.sorted().map { .target(name: $0) }
}
package.products = package.products.map { product in
    guard let library = product as? Product.Library else { return product }
    return .library(
        name: library.name, targets: package.libraries(below: library.targets).union(library.targets).sorted())
}
