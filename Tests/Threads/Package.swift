// swift-tools-version: 6.2

import PackageDescription

// Links to the tests in which threads meet, so that the thread sanitizer's build need not include all the others.
let package = Package(
    name: "Threads",
    dependencies: [.package(name: "OpenCoreData", path: "../..")],
    targets: [
        .target(name: "OpenCoreDataTestSupport", path: "Support"),
        .testTarget(
            name: "ThreadTests",
            dependencies: ["OpenCoreDataTestSupport", .product(name: "CoreData", package: "OpenCoreData")],
            path: "Tests"),
    ]
)
