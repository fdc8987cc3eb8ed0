#!/usr/bin/env bash
# Fuzzes parsers with libFuzzer, one after another, and stops at the first crash, hang or excess of memory.
#
#   Scripts/fuzz.sh SECONDS [predicate|archive|model|mapping|csv]...
#
# Inputs gather in .build/fuzz/inputs/TARGET, where more seeds may be put, and failures in .build/fuzz/failures.
# To replay one: FUZZ_TARGET=TARGET .build/fuzz/fuzzer FILE
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:?Give the number of seconds for each parser.}
shift
[ $# -gt 0 ] || set -- predicate archive model mapping csv
out=.build/fuzz
mkdir -p "$out/failures"

# SwiftPM cannot link the tool's readers into another program, so the compiler is called directly.
flags=(-swift-version 6 -package-name OpenCoreData -parse-as-library -wmo -enable-testing -sanitize=fuzzer
    -gline-tables-only -I "$out" -I Sources/OpenCoreDataCZlib)
objects=()

# Compiles the Swift files at some paths, unless nothing has changed in them or in an earlier module.
module() {
    local name=$1 optimization=$2 object="$out/$1.o" files
    shift 2
    mapfile -t files < <(find "$@" -name '*.swift' -not -name '*Tests.swift')
    if [ ! -e "$object" ] || [ -n "$(find "${files[@]}" "${objects[@]}" -newer "$object")" ]; then
        echo "Compiling $name" >&2
        swiftc "${flags[@]}" "$optimization" -module-name "$name" -emit-module-path "$out/$name.swiftmodule" \
            -c -o "$object" "${files[@]}"
    fi
    objects+=("$object")
}

# Optimizing takes long, and pays only where the time goes.
module OpenCoreDataFoundation -O Sources/OpenCoreDataFoundation
module OpenCoreDataSchema -O Sources/OpenCoreDataSchema
module OpenCoreDataStorage -Onone Sources/OpenCoreDataStorage
module OpenCoreDataSQL -Onone Sources/OpenCoreDataSQL
module OpenCoreDataCommandLine -O Sources/OpenCoreDataCommandLine
module CoreDataTool -O Sources/CoreDataTool/{Import/{Files,Values},Input/ColumnPath.swift} \
    Sources/CoreDataTool/Output/{CSV,Field,JSON,Timestamp}.swift
module OpenCoreDataTestSupport -Onone Tests/Support/Repository.swift
module Fuzzer -Onone Tests/Fuzzer Tests/ToolTests/Fuzzing
swiftc -sanitize=fuzzer "${objects[@]}" -o "$out/fuzzer"

# Swift's own handler would take a crash before libFuzzer has saved its input.
export SWIFT_BACKTRACE=enable=no
for target; do
    inputs="$out/inputs/$target"
    mkdir -p "$inputs"
    # Foundation leaks about 200 bytes for each property list in text that it refuses, and millions are tried.
    [ "$target" = archive ] && memory=4096 || memory=1024
    FUZZ_TARGET=$target FUZZ_INPUTS=$inputs "$out/fuzzer" "$inputs" -max_total_time="$seconds" -max_len=16384 \
        -timeout=10 -rss_limit_mb="$memory" -malloc_limit_mb=1024 -print_final_stats=1 \
        -artifact_prefix="$out/failures/$target-"
done
