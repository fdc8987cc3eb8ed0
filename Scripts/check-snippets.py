#!/usr/bin/env python3
"""Type-check every Swift example of the README and the manual against CoreData, in Swift 6 mode.

Each example becomes the body of a function, unless it declares a type or an extension. The names that the examples take
for granted are in Tests/Manual. Parts of package manifests, and SwiftData's examples, are left to check-manual.sh.
"""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```swift\n(.*?)^```", re.M | re.S)
CHECKED_ELSEWHERE = re.compile(r"import SwiftData|\.package\(|import PackageDescription|// coredata-adapt:")
DECLARATION = re.compile(r"(final class|class|struct|extension) ")


def examples():
    """Each example with its page, and the number of its first line."""
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            if not CHECKED_ELSEWHERE.search(block[1]):
                yield page, text.count("\n", 0, block.start(1)) + 1, block[1]


def wrapped(number, page, line, code):
    code = re.sub(r"^import CoreData$", "", code, flags=re.M)
    located = f'#sourceLocation(file: "{page}", line: {line})\n{code}#sourceLocation()\n'
    return located if DECLARATION.match(code) else f"@MainActor func example{number}() async throws {{\n{located}}}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which CoreData was built, such as .build/debug")
    build = parser.parse_args().build
    parts = [wrapped(number, *example) for number, example in enumerate(examples())]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "Examples.swift")
        source.write_text("import CoreData\nimport Observation\n" + "".join(parts), encoding="utf-8")
        # An example may end with a value that it has not used yet.
        command = ["swiftc", "-typecheck", "-wmo", "-parse-as-library", "-swift-version", "6", "-suppress-warnings"]
        command += ["-I", build / "Modules", *(f"-I{path.parent}" for path in ROOT.glob("Sources/*/module.modulemap"))]
        if subprocess.run([*command, source, *ROOT.glob("Tests/Manual/*.swift")]).returncode:
            return 1
    print(f"{len(parts)} examples of the manual type-check")
    return 0 if parts else 1


if __name__ == "__main__":
    sys.exit(main())
