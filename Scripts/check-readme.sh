#!/bin/sh
# Builds and runs the README's example as a user would: in a package of its own, which depends on a tagged copy of
# this repository by its git URL. The output must be what the example's last comment says.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/OpenCoreData" "$work/App/Sources/App"
cp -R "$root/Package.swift" "$root/Sources" "$root/Tests" "$work/OpenCoreData"
git -C "$work/OpenCoreData" init -q
git -C "$work/OpenCoreData" add -A
git -C "$work/OpenCoreData" -c user.name=check -c user.email=check@example.invalid commit -qm Snapshot
git -C "$work/OpenCoreData" tag 0.1.0

awk '/^```swift/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" \
    >"$work/App/Sources/App/main.swift"
cat >"$work/App/Package.swift" <<MANIFEST
// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "App",
    dependencies: [.package(url: "file://$work/OpenCoreData", from: "0.1.0")],
    targets: [.executableTarget(name: "App", dependencies: [.product(name: "CoreData", package: "OpenCoreData")])]
)
MANIFEST

swift build --package-path "$work/App" --cache-path "$work/cache" --quiet
expected=$(sed -n 's|.*// Prints ||p' "$work/App/Sources/App/main.swift")
actual=$(XDG_DATA_HOME="$work/data" "$work/App/.build/debug/App")
if [ -z "$expected" ] || [ "$actual" != "$expected" ]; then
    echo "The README's example printed '$actual' instead of '$expected'." >&2
    exit 1
fi
echo "The README's example builds from a git URL and prints $actual"
