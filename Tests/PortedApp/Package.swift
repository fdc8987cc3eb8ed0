// swift-tools-version: 5.9

// A package as it is written for Apple's platforms. Scripts/check-port.sh ports a copy of it by the manual's steps.

import PackageDescription

let package = Package(
    name: "Pantry",
    defaultLocalization: "en",
    platforms: [.iOS(.v16), .macOS(.v13)],
    targets: [
        .target(name: "PantryKit", resources: [.process("Pantry.xcdatamodeld"), .process("Resources")]),
        .executableTarget(name: "PantryApp", dependencies: ["PantryKit"]),
        .testTarget(name: "PantryTests", dependencies: ["PantryKit"]),
    ]
)
