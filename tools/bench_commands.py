"""Times `gyre prove` from the start of its process to the end, and writes its input files."""

import json
import statistics
import tempfile
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench_common import BenchError, Record, median_of, parse, run_json, take_sha256, timed

SHA256_AIR = Path(__file__).resolve().parents[1] / "examples/sha256/air.json"
SHA256_LEAST_PADDING = 9
MOST_RUNS_TO_FILL_CACHE = 50


@dataclass(frozen=True)
class ProveCommand:
    gyre: Path
    files: Sequence[object]
    device: str
    repeats: int
    scratch: Path

    def run(self, *flags: str, **environment: str) -> Record:
        proof = self.scratch / "whole.proof"
        command = [self.gyre, "prove", *self.files, "--device", self.device, "--json", "-o", proof]
        output, ms = timed([*command, *flags], **environment)
        report = parse(output, self.gyre)
        kept = {key: report[key] for key in ("peak_bytes", "interpreted_pieces")}
        return kept | {"ms": ms, "sha256": take_sha256(proof)}

    def fill_cache(self) -> None:
        self.run("--compile", "first")

    def warm(self) -> Record:
        self.fill_cache()
        return median_of([self.run() for _ in range(self.repeats)])

    def warm_beside_opening(self) -> Record:
        """The two take turns, so that a host's drift does not count as their difference."""
        self.fill_cache()
        pairs = [(self.run(), opening_ms(self.gyre)) for _ in range(self.repeats)]
        opening = statistics.median(ms for _, ms in pairs)
        return median_of([run for run, _ in pairs]) | {"opening_ms": opening}

    def cold(self) -> Record:
        return median_of([self.first_run() for _ in range(self.repeats)])

    def first_run(self) -> Record:
        """More runs follow until the cache is full, so that no compiler slows what comes next."""
        cache = tempfile.mkdtemp(dir=self.scratch)
        first = self.run(GYRE_CACHE_DIR=cache)
        for n_runs in range(2, MOST_RUNS_TO_FILL_CACHE + 1):
            if self.run(GYRE_CACHE_DIR=cache)["interpreted_pieces"] == 0:
                return first | {"first_compiled_run": n_runs}
        raise BenchError(f"the kernels are not cached after {MOST_RUNS_TO_FILL_CACHE} commands")


def opening_ms(gyre: Path) -> float:
    """The time of a command that only starts the GPU and exits."""
    return timed([gyre, "devices", "--device", "gpu:0"])[1]


def write_fibonacci_trace(path: Path, log_rows: int, n_columns: int) -> None:
    """As a column-major .npy. No constraint links two rows, so the first 4,096 are repeated."""
    n_rows = 1 << log_rows
    header = f"{{'descr': '<u4', 'fortran_order': True, 'shape': ({n_rows}, {n_columns})}}"
    n_distinct = min(n_rows, 4096)
    left, right = [1] * n_distinct, list(range(n_distinct))
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode())
        for _ in range(n_columns):
            file.write(array("I", left) * (n_rows // n_distinct))
            squares = [a * a + b * b for a, b in zip(left, right, strict=True)]
            left, right = right, [square % (2**31 - 1) for square in squares]


def without_formulas(air: Record, whole: Record) -> Record:
    """The AIR whose trace files have every column. `whole` is what `gyre trace --npy` printed."""
    formulas = {"computed", "words", "computed_public", "least_rows", "free"}
    tables = []
    for written in air["tables"]:
        table = {key: value for key, value in written.items() if key not in formulas}
        # The name that Gyre gives a column of counts is not one that a file may have.
        names = [name.removeprefix("#") for name in whole["columns"][table["name"]]]
        uses = (name[1:] for name in whole["columns"][table["name"]] if name.startswith("#"))
        table["columns"] = declarations_of(names)
        table["public"] = declarations_of(list(whole["public"]))
        table["lookups"] = [
            lookup | {"count": f"-{next(uses)}"} if lookup.get("count") == "auto" else lookup
            for lookup in table["lookups"]
        ]
        tables.append(table)
    return {"gyre_air": air["gyre_air"], "secret": False, "tables": tables}


def declarations_of(names: Sequence[str]) -> list[str]:
    """From `a[0]`, `a[1]` and `b` to `a[2]` and `b`."""
    sizes = Counter(name.partition("[")[0] for name in names)
    return [stem if stem in names else f"{stem}[{size}]" for stem, size in sizes.items()]


def write_sha256_job(gyre: Path, folder: Path, log_rows: int) -> list[Path]:
    """The message of the workload `sha256`, with every column in a file. Returns AIR and TRACES."""
    air, traces, message = folder / "air.json", folder / "traces", folder / "message.bytes"
    message.write_bytes(bytes(i % 251 for i in range((1 << log_rows) - SHA256_LEAST_PADDING)))
    whole = run_json([gyre, "trace", SHA256_AIR, folder, "-o", traces, "--npy", "--json"])
    air.write_text(json.dumps(without_formulas(json.loads(SHA256_AIR.read_text()), whole)))
    return [air, traces]
