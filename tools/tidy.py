#!/usr/bin/env python3
"""Runs clang-tidy in parallel over the project's files, and remembers the ones that are clean."""

import argparse
import functools
import hashlib
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLANG_TIDY = os.environ.get("CLANG_TIDY", "clang-tidy")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gyre" / "tidy"

# The commands are GCC's, whose warnings the build has already judged.
CLANG_FLAGS = ["-Wno-error", "-Wno-unknown-warning-option", "-Qunused-arguments"]
# libstdc++ 12 calls functions that it has itself deprecated.
CLANG_FLAGS += ["-Wno-deprecated-declarations"]
# Highway would compile the same source once for each target. One vector target shows all of it.
HIGHWAY_FLAGS = ["-DHWY_COMPILE_ONLY_STATIC"]
if platform.machine() == "x86_64":
    HIGHWAY_FLAGS += ["-march=haswell", "-maes"]

HEADER_SUFFIXES = (".h", ".hpp", ".cuh")
DIAGNOSTIC_START = re.compile(r"^(?=(?:\S.*:\d+:\d+: )?(?:warning|error): )", re.MULTILINE)
UNESCAPED_SPACE = re.compile(r"(?<!\\)\s+")


@dataclass(frozen=True)
class Unit:
    """A translation unit, and the command that compiles it less its output."""

    source: Path
    folder: Path
    command: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    diagnostics: list[str]
    seconds: float | None  # None if the cache answered.


def read_units(build: Path) -> Iterator[Unit]:
    entries = json.loads((build / "compile_commands.json").read_text())
    for source, entry in {Path(entry["file"]).resolve(): entry for entry in entries}.items():
        if source.is_relative_to(ROOT) and not source.is_relative_to(build):
            command = shlex.split(entry["command"])
            output = command.index("-o")
            del command[output : output + 2]
            if "-include" in command:  # GCC's precompiled header.
                header = command.index("-include")
                del command[header : header + 2]
            if any(flag.startswith("-DHWY_") for flag in command):
                command += HIGHWAY_FLAGS
            yield Unit(source, Path(entry["directory"]), tuple(command))


@functools.cache
def inputs(unit: Unit) -> list[Path]:
    """The source and all that it includes; nothing if it does not preprocess."""
    scan = subprocess.run([*unit.command, "-M"], cwd=unit.folder, capture_output=True, text=True)
    if scan.returncode != 0:
        return []
    _, *names = UNESCAPED_SPACE.split(scan.stdout.replace("\\\n", " ").strip())
    return [Path(os.path.normpath(unit.folder / name.replace("\\ ", " "))) for name in names]


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    text = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    return re.sub(r"Host CPU: .*", "", text)


def cache_entry(unit: Unit) -> Path:
    """Names all that the verdict depends on but the checkout's path, so that clones share it."""
    configurations = [folder / ".clang-tidy" for folder in unit.source.parents]
    files = [*filter(Path.exists, configurations), *inputs(unit)]
    parts = [tidy_version(), *unit.command, *CLANG_FLAGS]
    parts += [f"{path} {digest(path)}" for path in files]
    return CACHE / hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def run_tidy(unit: Unit) -> list[str]:
    entry = {
        "directory": str(unit.folder),
        "file": str(unit.source),
        "arguments": [*unit.command, *CLANG_FLAGS],
    }
    # A database of its own, since clang-tidy would run every command that the build has for a file.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        run = subprocess.run(
            [CLANG_TIDY, "--quiet", "-p", folder, unit.source], capture_output=True, text=True
        )
    diagnostics = [text for text in DIAGNOSTIC_START.split(run.stdout) if text.strip()]
    # clang-tidy reports a broken configuration, then carries on with its defaults and exits with 0.
    if "Error parsing" in run.stderr or (run.returncode != 0 and not diagnostics):
        diagnostics.append(f"{unit.source}: {CLANG_TIDY} failed\n{run.stderr}")
    return diagnostics


def check(unit: Unit) -> Result:
    entry = cache_entry(unit)
    if entry.exists():
        return Result([], None)
    start = time.monotonic()
    diagnostics = run_tidy(unit)
    # A file edited since it was hashed is not the one that the entry names.
    unchanged = all(digest.__wrapped__(path) == digest(path) for path in inputs(unit))
    if inputs(unit) and unchanged and not diagnostics:
        entry.touch()
    return Result(diagnostics, time.monotonic() - start)


def units_for(files: list[Path], units: list[Unit]) -> list[Unit]:
    """Each file's own unit, or else one that includes it."""
    chosen = [unit for unit in units if unit.source in files]
    for file in sorted(set(files) - {unit.source for unit in chosen}):
        # Finding a unit's includes takes time, so the likeliest go first.
        nearest = sorted(units, key=lambda unit: -len(os.path.commonprefix([unit.source, file])))
        user = next((unit for unit in [*chosen, *nearest] if file in inputs(unit)), None)
        if user is None:
            sys.exit(f"{file}: no compile command reaches this file, so it cannot be checked")
        if user not in chosen:
            chosen.append(user)
    return chosen


def changed_since(commit: str, root: Path) -> list[Path]:
    """The files that are new or differ, committed or not."""
    listings = [["diff", "--name-only", "--diff-filter=d", "-z", commit, "--"]]
    listings += [["ls-files", "--others", "--exclude-standard", "-z"]]
    text = "".join(
        subprocess.check_output(["git", *each], cwd=root, text=True) for each in listings
    )
    return [root / name for name in text.split("\0") if name]


def files_to_check(units: list[Unit], since: str | None, root: Path = ROOT) -> list[Path]:
    # Only the simulator gives the kernels a command, so make sure that it has.
    sources = [*(unit.source for unit in units), *root.glob("src/**/*.cu")]
    if since is None:
        return sources
    if subprocess.run(["git", "cat-file", "-e", since], cwd=root, check=False).returncode != 0:
        print(f"{since} is not in this clone, so every file is checked", file=sys.stderr)
        return sources
    changed = changed_since(since, root)
    if any(file.name == ".clang-tidy" for file in changed):
        return sources
    return [file for file in changed if file in sources or file.suffix in HEADER_SUFFIXES]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="sources or headers (default: all)")
    parser.add_argument("--since", metavar="COMMIT", help="only the files that differ from it")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    units = list(read_units(options.build.resolve()))
    files = [file.resolve() for file in options.files] or files_to_check(units, options.since)
    chosen = units_for(files, units)

    CACHE.mkdir(parents=True, exist_ok=True)
    headlines: set[str] = set()
    cached = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for unit, result in zip(chosen, pool.map(check, chosen), strict=True):
            if result.seconds is None:
                cached += 1
                continue
            print(f"{result.seconds:5.1f} s  {unit.source.relative_to(ROOT)}", file=sys.stderr)
            for diagnostic in result.diagnostics:
                # A header's fault is found through every unit, with notes that may differ.
                headline = diagnostic.partition("\n")[0]
                if headline not in headlines:
                    headlines.add(headline)
                    print(diagnostic.replace(f"{ROOT}/", "").rstrip(), flush=True)
    print(f"{len(chosen)} files, {cached} of them known to be clean: {len(headlines)} findings")
    return 1 if headlines else 0


if __name__ == "__main__":
    sys.exit(main())
