// swift-tools-version: 6.2

import PackageDescription

let package = Package(
    name: "OpenCoreData",
    products: [
        .library(name: "CoreData", targets: ["CoreData"]),
        .executable(name: "coredata", targets: ["CoreDataTool"]),
    ],
    targets: [
        // Each module depends only on those listed after it.
        .executableTarget(name: "CoreDataTool", dependencies: ["OpenCoreDataSQLite"]),
        .target(name: "CoreData", dependencies: ["OpenCoreDataSQLite"]),
        .target(name: "OpenCoreDataSQLite", dependencies: ["OpenCoreDataSQL", "OpenCoreDataCSQLite"]),
        .target(name: "OpenCoreDataSQL", dependencies: ["OpenCoreDataStorage"]),
        .target(name: "OpenCoreDataStorage", dependencies: ["OpenCoreDataSchema"]),
        .target(name: "OpenCoreDataSchema", dependencies: ["OpenCoreDataFoundation", "OpenCoreDataCZlib"]),
        .target(name: "OpenCoreDataFoundation"),
        .systemLibrary(name: "OpenCoreDataCSQLite", providers: [.apt(["libsqlite3-dev"])]),
        .systemLibrary(name: "OpenCoreDataCZlib", providers: [.apt(["zlib1g-dev"])]),

        .target(name: "OpenCoreDataTestSupport", path: "Tests/Support"),
        .testTarget(name: "ToolTests", dependencies: ["CoreDataTool", "OpenCoreDataTestSupport"]),
        .testTarget(name: "CoreDataTests", dependencies: ["CoreData", "OpenCoreDataTestSupport"]),
        .testTarget(name: "SQLTests", dependencies: ["OpenCoreDataSQLite", "OpenCoreDataTestSupport"]),
        .testTarget(name: "SchemaTests", dependencies: ["OpenCoreDataSchema", "OpenCoreDataTestSupport"]),
        .testTarget(name: "FoundationTests", dependencies: ["OpenCoreDataFoundation", "OpenCoreDataTestSupport"]),
    ]
)
