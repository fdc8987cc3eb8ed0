// swift-tools-version: 6.3

import PackageDescription

let coreData: Target.Dependency = .product(name: "CoreData", package: "OpenCoreData")
let swiftData: Target.Dependency = .product(name: "SwiftData", package: "OpenCoreData")
let postgres: Target.Dependency = .product(name: "CoreDataPostgres", package: "OpenCoreData")
let plugin: Target.PluginUsage = .plugin(name: "CoreDataPlugin", package: "OpenCoreData")

let package = Package(
    name: "Benchmarks",
    dependencies: [.package(name: "OpenCoreData", path: "..")],
    targets: [
        .executableTarget(
            name: "Bench", dependencies: [coreData, swiftData, postgres, "RawSQLite", "RawPostgres"],
            sources: ["Linux.swift"],
            plugins: [plugin]),
        // Two programs whose whole run is timed.
        .executableTarget(name: "Startup", dependencies: [coreData], sources: ["Linux.swift"], plugins: [plugin]),
        .executableTarget(name: "Empty"),
        .systemLibrary(name: "RawSQLite"),
        .systemLibrary(name: "RawPostgres"),
    ]
)
