#!/usr/bin/env python3
"""Type-check every Swift example of the README, the manual and the doc comments, in Swift 6 mode.

Each example becomes the body of a function, unless it declares a type or an extension. The names that the examples take
for granted are in Tests/Manual. Parts of package manifests, and the manual's SwiftData, are left to check-manual.sh.
"""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```swift\n(.*?)^```", re.M | re.S)
CHECKED_ELSEWHERE = re.compile(r"import SwiftData|\.package\(|import PackageDescription|// coredata-adapt:|^@main ", re.M)
DECLARATION = re.compile(r"(@Model|final class|class|struct|extension) ")
DOC_COMMENT_PREFIX = re.compile(r"^ */// ?", re.M)
SURROUNDINGS = {"CoreData": "Surroundings.swift", "SwiftData": "SwiftDataSurroundings.swift"}


def examples(module):
    """Each example for a module with its file, and the number of its first line."""
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("Sources/**/*.swift"))]:
        if module != ("SwiftData" if ROOT / "Sources/SwiftData" in page.parents else "CoreData"):
            continue
        text = DOC_COMMENT_PREFIX.sub("", page.read_text(encoding="utf-8"))
        for block in BLOCK.finditer(text):
            if not CHECKED_ELSEWHERE.search(block[1]):
                yield page, text.count("\n", 0, block.start(1)) + 1, block[1]


def wrapped(number, page, line, code):
    code = re.sub(r"^import CoreData$", "", code, flags=re.M)
    located = f'#sourceLocation(file: "{page}", line: {line})\n{code}#sourceLocation()\n'
    return located if DECLARATION.match(code) else f"@MainActor func example{number}() async throws {{\n{located}}}\n"


def check(module, build):
    """Whether the module has examples, and all of them type-check."""
    parts = [wrapped(number, *example) for number, example in enumerate(examples(module))]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "Examples.swift")
        source.write_text(f"import {module}\nimport Observation\n" + "".join(parts), encoding="utf-8")
        # An example may end with a value that it has not used yet.
        command = ["swiftc", "-typecheck", "-wmo", "-parse-as-library", "-swift-version", "6", "-suppress-warnings"]
        command += ["-I", build / "Modules", *(f"-I{path.parent}" for path in ROOT.glob("Sources/*/module.modulemap"))]
        command += ["-load-plugin-executable", f"{build.resolve()}/OpenCoreDataMacros-tool#OpenCoreDataMacros"]
        if subprocess.run([*command, source, ROOT / "Tests/Manual" / SURROUNDINGS[module]]).returncode:
            return False
    print(f"{len(parts)} examples of {module} type-check")
    return bool(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which the package was built, such as .build/debug")
    build = parser.parse_args().build
    return 0 if all([check(module, build) for module in SURROUNDINGS]) else 1


if __name__ == "__main__":
    sys.exit(main())
