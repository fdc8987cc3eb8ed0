#!/usr/bin/env python3
"""Generate a whole class for every entity of each corpus model, and type-check the result against CoreData.

The classes come from each model's current version, and a warning counts as a miss. Empty classes stand in for the
app's own types. A model whose current version is in Xcode 3's binary format is refused by the adapter, and is counted
apart. Exits with 1 on any miss. The corpus is not changed.
"""
import argparse
import csv
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

WORKERS = 2
TIMEOUT = 600
CLASSES_PER_BATCH = 60
MODULE = "Generated"
SYSTEM_MODULES = sorted(Path(__file__).resolve().parent.parent.glob("Sources/*/module.modulemap"))


@dataclass
class Generated:
    """One model's adapted classes, or the reason that there are none."""
    name: str
    source: Path = None
    classes: frozenset = frozenset()
    miss: str = ""


def run(*arguments):
    result = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=TIMEOUT)
    return result.returncode, result.stderr


def first_errors(messages):
    return "\n    ".join(re.findall(r"^\S.*: error: .*", messages, re.M)[:3]) or messages.strip()[-400:] or "failed"


def generate(build, corpus, name, folder):
    (folder / "Source").mkdir(parents=True)
    (folder / "Source/Linux.swift").write_text(f"// coredata-adapt: {corpus / name}\n", encoding="utf-8")
    status, messages = run(
        build / "coredata-adapt", folder / "Source", "--module", MODULE, "--output", folder / "Output", "--generate-all")
    if status:
        return Generated(name, miss=first_errors(messages))
    # The compiler wants the files of a batch to have different names, and so does #fileID.
    output = next((folder / "Output").glob("*.classes.swift"))
    text = output.read_text(encoding="utf-8").replace('.classes.txt"', f'.classes.{folder.name}.txt"')
    source = folder / f"{folder.name}.swift"
    source.write_text(text, encoding="utf-8")
    return Generated(name, source, frozenset(re.findall(r"^\s*public class `?(\w+)", text, re.M)))


def batches(models):
    """Starting the compiler costs more than a model does, so models without a class name in common share a run."""
    groups = []
    for model in models:
        for members, classes in groups:
            if len(classes) < CLASSES_PER_BATCH and classes.isdisjoint(model.classes):
                members.append(model)
                classes |= model.classes
                break
        else:
            groups.append(([model], set(model.classes)))
    return [members for members, _ in groups]


def type_check(build, models, app_types):
    """Sets `miss` on the models that fail."""
    stubs = models[0].source.with_name("Stubs.swift")
    command = ["swiftc", "-typecheck", "-wmo", "-warnings-as-errors", "-swift-version", "6", "-module-name", MODULE]
    command += ["-I", build / "Modules", *(f"-I{path.parent}" for path in SYSTEM_MODULES)]
    command += [stubs, *(model.source for model in models)]
    stubs.write_text("import Foundation\n")
    status, messages = run(*command)
    # Only a type that a model names for a transformable attribute may be missing.
    if missing := set(re.findall(r"cannot find type '(\w+)' in scope", messages)) & app_types:
        stubs.write_text("import Foundation\n" + "".join(f"public class {name}: NSObject {{}}\n" for name in missing))
        status, messages = run(*command)
    if status and len(models) == 1:
        models[0].miss = first_errors(messages)
    elif status:
        type_check(build, models[:len(models) // 2], app_types)
        type_check(build, models[len(models) // 2:], app_types)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with coredata-adapt and CoreData, such as .build/debug")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sample", type=int, metavar="N", help="check only N models, always the same ones")
    arguments = parser.parse_args()
    build, corpus = arguments.build.resolve(), arguments.corpus.resolve()
    with open(corpus / "manifest.tsv", encoding="utf-8", newline="") as manifest:
        rows = csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE)
        names = [row["path"] for row in rows if row["kind"] == "model"]
    if arguments.sample is not None:
        names = sorted(random.Random(1).sample(names, max(0, min(arguments.sample, len(names)))))
    app_types = {
        word for name in names for contents in (corpus / name).rglob("contents")
        for spelling in re.findall(r'customClassName="([^"]*)"', contents.read_text("utf-8", "replace"))
        for word in re.findall(r"\w+", spelling)}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(WORKERS) as pool:
        models = list(pool.map(
            lambda pair: generate(build, corpus, pair[1], Path(scratch, f"Model{pair[0]}")), enumerate(names)))
        list(pool.map(lambda batch: type_check(build, batch, app_types), batches(m for m in models if not m.miss)))
    refused = [model for model in models if re.match(r".*/elements:1:1: error: .* Xcode 3's binary format", model.miss)]
    models = [model for model in models if model not in refused]
    passed = [model for model in models if not model.miss]
    for model in models:
        if model.miss:
            print(f"MISS {model.name}\n    {model.miss}")
    classes = sum(len(model.classes) for model in passed)
    print(f"{len(passed)} of {len(models)} models type-check ({classes} classes); {len(refused)} more are from Xcode 3")
    return 0 if models and len(passed) == len(models) else 1


if __name__ == "__main__":
    sys.exit(main())
