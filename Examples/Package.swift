// swift-tools-version: 6.2

import PackageDescription

let package = Package(
    name: "Examples",
    dependencies: [.package(name: "OpenCoreData", path: "..")],
    targets: [
        .executableTarget(
            name: "Demo",
            dependencies: [.product(name: "CoreData", package: "OpenCoreData")],
            resources: [.copy("Library.xcdatamodeld")]
        )
    ]
)
