#!/usr/bin/env python3
"""Checks that each folder of src/gyre includes only from the folders that it may use,
and that the protocol is chosen in one place."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

SOURCE_SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh"}
PUBLIC_HEADERS = {"gyre/gyre.hpp": "api", "gyre/gyre.h": "capi"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
# C++'s standard headers are the ones with neither a folder nor a suffix.
STANDARD_HEADER = re.compile(r"[a-z_]+|std(bool|def|int)\.h")

# The public headers only declare, so any layer that implements a part of them may include them.
AIR = {"base", "io", "math", "air"}
HAL = AIR | {"witness", "hal"}
PROTOCOL = AIR | {"api", "protocol"}
RUNTIME = PROTOCOL | HAL | {"kernels", "shard", "cpu", "gpu", "comm", "runtime"}
# A folder that is not named here belongs to its parent's layer: air/tape to air, for example.
MAY_USE: dict[str, set[str]] = {
    "base": set(),
    "io": {"base"},
    "math": {"base"},
    "air": AIR,
    "air/builder": AIR | {"api"},
    "protocol": PROTOCOL,
    "circle": PROTOCOL,
    "swirl": PROTOCOL,
    "witness": {"base", "math"},
    "hal": HAL,
    "shard": HAL,
    "circle/prover": HAL | {"circle", "shard"},
    "swirl/prover": HAL | {"swirl", "shard"},
    "kernels": {"math"},
    "cpu": HAL,
    "gpu": HAL | {"kernels"},
    "comm": HAL,
    "runtime": RUNTIME,
    "circle/driver": RUNTIME | {"circle", "circle/prover"},
    "swirl/driver": RUNTIME | {"swirl", "swirl/prover"},
    "api": RUNTIME | {"air/builder", "circle", "swirl"},
    "jobs": PROTOCOL | {"comm", "runtime"},
    "capi": PROTOCOL | {"jobs", "witness", "circle", "swirl"},
    "cli": PROTOCOL | {"comm", "gpu", "runtime", "jobs"},
    "python": RUNTIME | {"air/builder", "jobs"},
    "web": PROTOCOL | HAL | {"shard", "cpu", "comm"},
}

PROTOCOL_TEST = re.compile(r"(==|!=|case) Protocol::k|Protocol::k\w+ (==|!=)")
MAY_TEST_PROTOCOL = ("gyre/protocol/choice.hpp", "gyre/circle/", "gyre/swirl/", "gyre/capi/")


@dataclass(frozen=True)
class Include:
    place: str
    header: str
    is_quoted: bool

    @property
    def is_ours(self) -> bool:
        return self.header.startswith("gyre/") and ".." not in self.header


def includes(src: Path, name: str) -> Iterator[Include]:
    for number, line in enumerate((src / name).read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            yield Include(f"{src.name}/{name}:{number}", match[2], match[1] == '"')


def layer_of(name: str) -> str | None:
    if name in PUBLIC_HEADERS:
        return PUBLIC_HEADERS[name]
    folders = map(str, PurePosixPath(name).relative_to("gyre").parents)
    return next((folder for folder in folders if folder in MAY_USE), None)


def layer_faults(src: Path, name: str) -> Iterator[str]:
    layer = layer_of(name)
    if layer is None:
        yield f"{src.name}/{name}: its folder is in no layer; add it to {Path(__file__).name}"
        return
    for include in includes(src, name):
        if include.is_ours:
            if layer_of(include.header) not in MAY_USE[layer] | {layer}:
                yield f"{include.place}: {layer} may not include {include.header}"
        elif include.is_quoted:
            yield f"{include.place}: {include.header} is not a path that starts at gyre/"


def protocol_faults(src: Path, name: str) -> Iterator[str]:
    if name.startswith(MAY_TEST_PROTOCOL):
        return
    for number, line in enumerate((src / name).read_text().splitlines(), 1):
        if PROTOCOL_TEST.search(line):
            yield f"{src.name}/{name}:{number}: ask the proof system or driver, not the protocol"


def public_header_faults(src: Path, public_header: str) -> Iterator[str]:
    """A user of the library must not need the headers of its dependencies."""
    reached = [public_header]
    for name in reached:
        if not (src / name).is_file():
            yield f"{src.name}/{name}: this public header is missing"
            continue
        for include in includes(src, name):
            if include.is_ours:
                if include.header not in reached:
                    reached.append(include.header)
            elif not STANDARD_HEADER.fullmatch(include.header):
                yield f"{include.place}: {public_header} would expose {include.header}"


def faults(src: Path) -> Iterator[str]:
    for path in sorted((src / "gyre").rglob("*")):
        if path.suffix in SOURCE_SUFFIXES and not path.name.endswith("_test.cpp"):
            name = path.relative_to(src).as_posix()
            yield from layer_faults(src, name)
            yield from protocol_faults(src, name)
    for public_header in PUBLIC_HEADERS:
        yield from public_header_faults(src, public_header)


if __name__ == "__main__":
    found = list(faults(Path(__file__).resolve().parents[1] / "src"))
    sys.exit("\n".join(found) or 0)
