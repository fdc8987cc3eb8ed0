// swift-tools-version: 6.3

import PackageDescription

let coreData: Target.Dependency = .product(name: "CoreData", package: "OpenCoreData")
let terminal: Target.Dependency = .product(name: "CoreDataTerminal", package: "OpenCoreData")

/// The plugin compiles the app's model, and adapts the files that its `Linux.swift` lists.
func app(_ name: String, resources: [Resource] = []) -> Target {
    .executableTarget(
        name: name, dependencies: [coreData, terminal, "AppStack"], sources: ["Linux.swift"], resources: resources,
        plugins: [.plugin(name: "CoreDataPlugin", package: "OpenCoreData")])
}

let package = Package(
    name: "Examples",
    dependencies: [.package(name: "OpenCoreData", path: "..")],
    targets: [
        app("Lists"),
        app("Done"),
        app("Photos", resources: [.copy("Sample.json")]),
        app("Staff"),
        .target(name: "AppStack", dependencies: [coreData, terminal]),
        .executableTarget(name: "Demo", dependencies: [coreData], resources: [.copy("Library.xcdatamodeld")]),
        .testTarget(name: "AppTests", dependencies: [coreData, "Staff"]),
    ]
)
