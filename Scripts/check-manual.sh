#!/bin/sh
# Follows the manual as a user would, with packages that depend on a copy of this repository by its git URL:
#   readme     builds and runs the README's samples with its manifests, and runs each program alone, also linked statically
#   swiftdata  builds and runs the examples of docs/swiftdata.md, against a tag
#   porting    ports Tests/PortedApp by the steps of docs/porting.md, tests it in debug and in release, and ships the release
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_DATA_HOME="$work/data"
# SwiftPM changes the modes of a checkout's files. Git would then write them anew, and they would be compiled again.
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.trustctime GIT_CONFIG_VALUE_0=false

fail() {
    echo "$1" >&2
    exit 1
}

# Prints the Nth block of a language in a Markdown file.
block() {
    awk -v fence="\`\`\`$2" -v wanted="$3" \
        '/^```/ { if (inside) exit; if ($0 == fence && ++seen == wanted) inside = 1; next } inside' "$root/$1"
}

snapshot() {
    mkdir "$work/OpenCoreData"
    cd "$work/OpenCoreData"
    tar -C "$root" --exclude .build -cf - Package.swift Plugins Scripts Sources Tests | tar -xf -
    git init -q -b main
    git add -A
    git -c user.name=check -c user.email=check@example.invalid commit -qm Snapshot
    git tag 0.1.0
}

# Each package takes the place of the last, and reuses what it can of its build.
new_package() {
    mkdir -p "$work/Pantry"
    cd "$work/Pantry"
    rm -rf -- ./*
}

# Runs the first example of a page, which needs one product. The third argument adds to the target's settings.
run_example() {
    block "$1" swift 1 >Sources/App/main.swift
    cat >Package.swift <<MANIFEST
// swift-tools-version: 6.3
import PackageDescription

let package = Package(
    name: "App",
    dependencies: [.package(url: "file://$work/OpenCoreData", from: "0.1.0")],
    targets: [.executableTarget(name: "App", dependencies: [.product(name: "$2", package: "OpenCoreData")], swiftSettings: [${3-}])]
)
MANIFEST
    expected=$(sed -n 's|.*// Prints ||p' Sources/App/main.swift)
    rm -rf "$XDG_DATA_HOME"
    actual=$(swift run --quiet App)
    [ -n "$expected" ] && [ "$actual" = "$expected" ] || fail "The example of $1 printed '$actual', not '$expected'."
    echo "The example of $1 prints $actual"
}

# As if the graph had swift-syntax, whose modules the adapter and the macros must not take for the toolchain's.
add_rival_syntax() {
    for folder in Modules Modules-tool; do
        module="$(swift build --show-bin-path)/$folder/SwiftSyntax.swiftmodule"
        mkdir -p "$(dirname "$module")"
        echo | swiftc - -emit-module -module-name SwiftSyntax -o "$module"
    done
}

# Runs a copy of a program that has nothing beside it.
run_alone() {
    rm -rf "$work/server" "$XDG_DATA_HOME"
    mkdir "$work/server"
    cp "$1" "$work/server/"
    "$work/server/$(basename "$1")"
}

# Links App's objects again with Swift's own libraries inside, as --static-swift-stdlib would after compiling all anew.
link_statically() {
    mkdir -p "$work/static"
    libraries="Foundation FoundationXML FoundationEssentials FoundationInternationalization CoreFoundation _FoundationICU
        _FoundationCollections _FoundationCShims _CFXMLInterface xml2 swiftSynchronization"
    # shellcheck disable=SC2046,SC2086
    swiftc -static-stdlib @.build/debug/App.product/Objects.LinkFileList -o "$work/static/App" -Xlinker --defsym=main=App_main \
        -Xlinker --start-group $(printf ' -Xlinker -l%s' $libraries) -Xlinker --end-group >"$work/log" 2>&1 ||
        { cat "$work/log" && fail "The static link failed."; }
}

# Takes the numbers of the sample and of its manifest, the sample's file, and the name of its store.
run_sample() {
    block README.md swift "$1" >"Sources/App/$3"
    block README.md swift "$2" | sed "s|<URL>|file://$work|" >Package.swift
    run "swift build"
    for module in App CoreData; do
        grep -A2 "^  \"C\.$module-.*\.module\":" .build/debug.yaml | grep 'inputs:.*/OpenCoreDataSchema.swiftmodule' >/dev/null ||
            fail "An update of a lower module would not have $module compiled again."
    done
    link_statically
    for program in .build/debug/App "$work/static/App"; do
        actual=$(run_alone "$program")
        [ "$actual" = "$(sed -n 's|.*// Prints ||p' "Sources/App/$3")" ] || fail "Sample $1 of the README printed '$actual'."
    done
    [ -f "$XDG_DATA_HOME/App/$4" ] || fail "Sample $1 of the README did not make $4."
}

readme() {
    new_package
    mkdir -p Sources/App/Notes.xcdatamodeld/Notes.xcdatamodel
    block README.md xml 1 >Sources/App/Notes.xcdatamodeld/Notes.xcdatamodel/contents
    echo '// coredata-adapt: .' >Sources/App/Linux.swift
    run_sample 2 4 Notes.swift Notes.sqlite
    ! find .build/ -name 'SwiftData.swiftmodule' -o -name 'OpenCoreDataMacros-tool' | grep . ||
        fail "A user of CoreData alone has built SwiftData."
    new_package
    mkdir -p Sources/App
    run_sample 1 3 main.swift default.store
}

swiftdata() {
    new_package
    mkdir -p Sources/App
    block docs/swiftdata.md swift 2 >Sources/App/Additions.swift
    echo '// swift-tools-version: 6.3
import PackageDescription
let package = Package(name: "App")' >Package.swift
    add_rival_syntax
    run_example docs/swiftdata.md SwiftData
    run_example docs/swiftdata.md SwiftData '.defaultIsolation(MainActor.self)'
}

porting() {
    new_package
    cp -R "$root/Tests/PortedApp/." .
    { block docs/porting.md swift 1 && block docs/porting.md swift 2; } | sed "s|<URL>|file://$work|" >Package.swift
    cat >>Package.swift <<'MANIFEST'
package.targets.last?.dependencies.append("OpenCombine")
package.targets.append(.target(name: "OpenCombine", path: "OpenCombine"))
MANIFEST
    for target in PantryKit PantryApp PantryTests; do block docs/porting.md swift 3 >"$target/Linux.swift"; done

    add_rival_syntax
    run "$(block docs/porting.md sh 1)"
    run "$(block docs/porting.md sh 2)"
    runs_app debug
    run "$(block docs/porting.md sh 2)"
    ! grep -E 'Adapting|Linking|Compiling [^p]' "$work/log" || fail "A build with no change did some work."

    echo 'let broken: Int = #keyPath(Jar.volume)' >PantryKit/Broken.swift
    ! swift build >"$work/log" 2>&1 && grep -q "^$PWD/PantryKit/Broken.swift:1:.*error" "$work/log" ||
        fail "A compiler error does not point at the user's own file and line."
    rm PantryKit/Broken.swift

    run "swift test -c release -debug-info-format none"
    runs_app release
    # It also asks a bundle for its model's URL, which alone needs the resources.
    actual=$(run_alone .build/release/PantryApp 2>"$work/log")
    [ "$actual" = '["Honey in a jar"] volume false' ] && grep -q 'resources folder of PantryKit' "$work/log" ||
        fail "Without its resources, PantryApp printed '$actual' and '$(cat "$work/log")'."
}

# Runs a command, and shows its output only if it fails or warns. The manual names the one warning that is expected.
run() {
    sh -c "$1" >"$work/log" 2>&1 && ! grep 'warning:' "$work/log" | grep -qv "'PantryApp/main.swift'" || { cat "$work/log" && fail "Failed: $1"; }
    echo "Passed: $1$(sed -n 's/.*Executed \([0-9]* tests\).*/ (\1)/p' "$work/log" | tail -1)"
}

runs_app() {
    actual=$(".build/$1/PantryApp")
    [ "$actual" = '["Honey in a jar"] volume true' ] || fail "PantryApp printed '$actual' in $1."
}

snapshot
[ $# -gt 0 ] || set -- readme swiftdata porting
for page in "$@"; do
    case $page in
    readme | swiftdata | porting) "$page" ;;
    *) fail "Usage: $0 [readme] [swiftdata] [porting]" ;;
    esac
done
