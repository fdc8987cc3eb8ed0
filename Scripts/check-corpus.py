#!/usr/bin/env python3
"""Run the coredata tool over a corpus of real models and stores, against checks that share no code with it.

  reads   `coredata query` prints what the tables of each store hold.
  info    `coredata info` loads each XML model version.
  create  A new store for each version has the predicted hashes and tables, both by that version and by the
          store's own model cache.

Exits with 1 on any miss. The corpus is not changed.
"""
import argparse
import csv
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

WORKERS = 2
TIMEOUT = 120


class Miss(Exception):
    """The tool's result differs from the expected one."""


def use_checks(folder):
    """Import the checks, whose place is known only at run time."""
    global check_reads, check_store, model
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    import check_reads
    import check_store
    import model


def run(tool, *arguments):
    result = subprocess.run([tool, *arguments], capture_output=True, encoding="utf-8", timeout=TIMEOUT)
    if result.returncode:
        raise Miss(f"exit {result.returncode}: {result.stderr.strip()[:400]}")
    return result.stdout


def reads(tool, store, source):
    check_reads.compare(tool, store, source, model.load(source or store))


def info(tool, version):
    printed = json.loads(run(tool, "info", version, "--format", "json"))["entities"]
    found = {entity["name"]: {each["name"] for each in entity["properties"]} for entity in printed}
    if found != {name: {each.name for each in entity.own} for name, entity in model.load(version).items()}:
        raise Miss("the entities or properties differ")
    if not run(tool, "info", version):
        raise Miss("the table is empty")


def create(tool, version):
    with tempfile.TemporaryDirectory() as folder:
        store = str(Path(folder, "Store.sqlite"))
        run(tool, "create", store, "--model", version)
        for label, source in (("the version", version), ("the model cache", store)):
            with model.open_store(store) as connection:
                differences = [f"{what} {subject}".strip()
                               for what, subject, agrees in check_store.compare(connection, model.load(source))
                               if not agrees and what not in check_store.ADVISORY]
            if differences:
                raise Miss(f"differs from {label} in: {', '.join(differences)}")


def manifest(corpus, kind):
    with open(corpus / "manifest.tsv", newline="", encoding="utf-8") as file:
        return [corpus / row["path"] for row in csv.DictReader(file, delimiter="\t") if row["kind"] == kind]


def tally(pool, title, check, tool, cases):
    """Run one check on every case, print its misses, and return a line of totals and whether all passed."""
    passed = 0
    for case, future in [(case, pool.submit(check, tool, *case)) for case in cases]:
        error = future.exception()
        if error:
            print(f"{check.__name__}: {case[0]}: {type(error).__name__}: {error}", flush=True)
        else:
            passed += 1
    return f"{title}: {passed}/{len(cases)}", 0 < passed == len(cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("coredata", help="the executable")
    parser.add_argument("corpus", type=Path, help="a folder with a manifest.tsv")
    parser.add_argument("checks", help="the folder with check_reads.py and check_store.py")
    arguments = parser.parse_args()
    use_checks(arguments.checks)

    stores = [(store, source) for store, source, _ in check_reads.stores(str(arguments.corpus))]
    versions = sorted({(str(contents.parent),) for folder in manifest(arguments.corpus, "model")
                       for contents in folder.rglob("contents") if contents.is_file()})
    checks = [("stores read exactly", reads, stores),
              ("model versions loaded", info, versions),
              ("stores created as predicted", create, versions)]
    with ProcessPoolExecutor(WORKERS, initializer=use_checks, initargs=(arguments.checks,)) as pool:
        totals = [tally(pool, title, check, arguments.coredata, cases) for title, check, cases in checks]
    for line, _ in totals:
        print(line)
    return 0 if all(passed for _, passed in totals) else 1


if __name__ == "__main__":
    sys.exit(main())
