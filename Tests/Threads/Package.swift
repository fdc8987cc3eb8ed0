// swift-tools-version: 6.3

import PackageDescription

// Links to the tests in which threads meet, so that the thread sanitizer's build need not include all the others.
// The same build has the trait SQLCipher and the tests of encryption, which spares a third build of the library.
let package = Package(
    name: "Threads",
    dependencies: [.package(name: "OpenCoreData", path: "../..", traits: ["SQLCipher"])],
    targets: [
        .target(name: "OpenCoreDataTestSupport", path: "Support"),
        .testTarget(
            name: "ThreadTests",
            dependencies: [
                "OpenCoreDataTestSupport", .product(name: "CoreData", package: "OpenCoreData"),
                .product(name: "CoreDataPostgres", package: "OpenCoreData"),
                .product(name: "SwiftData", package: "OpenCoreData"),
                .product(name: "coredata", package: "OpenCoreData"),
            ],
            path: "Tests"),
    ]
)
