#!/usr/bin/env python3
"""Run `swift package diagnose-api-breaking-changes` against the commit in .ci/api-baseline.

On its own, that command also holds `package` declarations and underscored names to the baseline, and both may change
in any release. So this makes the baseline for it, from the recorded commit, and leaves those out.

The arguments are passed on to `swift package`, such as --scratch-path to reuse a build.
"""
import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".build/api"
# CoreData re-exports the second. CoreDataPostgres has nothing public, and CoreDataTerminal is outside the promise.
MODULES = ["CoreData", "OpenCoreDataFoundation"]


def run(*command, **options):
    return subprocess.run(command, cwd=ROOT, check=True, **options)


def is_promised(node):
    """False for what is `package`, and for what has an underscored name or argument label."""
    if node["kind"].startswith("Type") and "declKind" not in node:
        return True
    return not (node.get("isInternal") or re.search(r"(^|[(:])_\w", node["printedName"]))


def pruned(node):
    for key in ("children", "conformances", "accessors"):
        if key in node:
            node[key] = [pruned(child) for child in node[key] if is_promised(child)]
    return node


def write_baseline(commit):
    tree = FOLDER / f"{commit}-tree"
    tree.mkdir(parents=True, exist_ok=True)
    run("tar", "-x", "-C", tree, input=run("git", "archive", commit, stdout=subprocess.PIPE).stdout)
    run("swift", "build", "--quiet", "--package-path", tree, "--target", MODULES[0], "-debug-info-format", "none")
    folders = [tree / ".build/debug/Modules", *(path.parent for path in tree.glob("Sources/*/module.modulemap"))]
    for module in MODULES:
        dump = tree / f"{module}.json"
        includes = [argument for folder in folders for argument in ("-I", folder)]
        run("swift", "api-digester", "-dump-sdk", "-abort-on-module-fail", "-module", module, *includes, "-o", dump)
        api = json.loads(dump.read_text(encoding="utf-8"))
        if not pruned(api["ABIRoot"]).get("children"):
            sys.exit(f"No API was found in {module} at {commit}.")
        (FOLDER / commit).mkdir(exist_ok=True)
        (FOLDER / commit / dump.name).write_text(json.dumps(api), encoding="utf-8")


def main():
    commit = (ROOT / ".ci/api-baseline").read_text(encoding="utf-8").strip()
    if run("git", "rev-parse", "--is-shallow-repository", stdout=subprocess.PIPE).stdout.strip() == b"true":
        run("git", "fetch", "--quiet", "--unshallow")
    if not all((FOLDER / commit / f"{module}.json").exists() for module in MODULES):
        write_baseline(commit)
    targets = [argument for module in MODULES for argument in ("--targets", module)]
    run("swift", "package", *sys.argv[1:], "diagnose-api-breaking-changes", commit, "--baseline-dir", FOLDER, *targets)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"Failed: {' '.join(map(str, failure.cmd))}")
