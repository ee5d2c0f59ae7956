#!/usr/bin/env python3
"""Times one proof split over several ranks.

With a GPU for each rank the time is measured. Otherwise it is projected from each rank's time
alone, by the method of docs/internals/benchmarks.md.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench_common import (
    BenchError,
    Record,
    exit_cleanly_on_signals,
    require_equal,
    run_json,
    take_sha256,
)

CAIRO_PROGRAMS = ("ledger", "ledger_large")
# The workloads that are timed by default, and their ranks.
USUAL_RANKS = {"fibonacci-large": 8, "reth": 8, "ledger_large": 4}
# Split, these are to fit GPUs of this size.
MOST_BYTES_OF_RANK = {"ledger_large": 24 * 10**9}
MEASURED = "measured, with a GPU for each rank"


@dataclass(frozen=True)
class Workload:
    name: str
    command: Sequence[object]
    scratch: Path

    def prove(self, n_ranks: int, *flags: str, **environment: str) -> Record:
        export = self.scratch / "export"
        command = [*self.command, *flags, "--ranks", n_ranks, "--export", export]
        if n_ranks > 1 and self.name in MOST_BYTES_OF_RANK:
            command += ["--memory", MOST_BYTES_OF_RANK[self.name]]
        return run_json(command, **environment) | {"sha256": take_sha256(export)}

    def prove_like(self, whole: Record, n_ranks: int, *flags: str, **environment: str) -> Record:
        run = self.prove(n_ranks, *flags, **environment)
        require_equal(run, whole, "sha256", "proofs", who="but on one rank")
        return run

    def row(self, n_ranks: int, runs: Sequence[Record], whole: Record, method: str) -> Record:
        """The proof takes as long as the slowest of its `runs`."""
        return {
            "workload": self.name,
            "ranks": n_ranks,
            "ms": max(run["ms"] for run in runs),
            "one_rank_ms": whole["ms"],
            "method": method,
            "peak_bytes": max(run["peak_bytes"] for run in runs),
            "runs": [{"ms": run["ms"], "stages": run["stages"]} for run in runs],
        }

    def measured(self, n_ranks: int) -> Iterator[Record]:
        # No one GPU holds the traces for all, so both sides upload them.
        flags = [] if self.name in CAIRO_PROGRAMS else ["--start-in", "pinned"]
        whole = self.prove(1, *flags)
        yield self.row(n_ranks, [self.prove_like(whole, n_ranks, *flags)], whole, MEASURED)

    def projected(self, n_ranks: int, device: str, links: Sequence[int]) -> Iterator[Record]:
        record, flags = self.scratch / "record", ["--device", device]
        whole = self.prove(1, *flags)
        # A rank can take minutes, so a run that is cut short should still have shown its times.
        print(f"{self.name} on one rank: {whole['ms']:.1f} ms", flush=True)
        replays: dict[int, list[Record]] = {link: [] for link in links}
        # One at a time, since the records of all the ranks may not fit on the disk.
        for rank in range(n_ranks):
            self.prove_like(whole, n_ranks, *flags, GYRE_RECORD=f"{rank}:{record}")
            for link, runs in replays.items():
                runs.append(self.prove_like(whole, n_ranks, *flags, GYRE_REPLAY=f"{link}:{record}"))
                print(f"  rank {rank} at {link} GB/s: {runs[-1]['ms']:.1f} ms", flush=True)
            record.unlink()
        for link, runs in replays.items():
            yield self.row(n_ranks, runs, whole, f"projected on {device}, at {link} GB/s")


def command_of(name: str, options: argparse.Namespace) -> list[object]:
    repeats = ["--repeats", options.repeats]
    if name in CAIRO_PROGRAMS:
        program = options.gyre.with_name("cairo") / f"{name}.json"
        return [options.gyre.with_name("gyre-cairo"), "bench", program, *repeats]
    command = [options.gyre, "bench", name, "--json", *repeats]
    command += ["--log-rows", options.log_rows] if options.log_rows else []
    return command + (["--profile", options.profile] if name == "reth" else [])


def reason_to_skip(name: str, options: argparse.Namespace, n_gpus: int) -> str | None:
    if name == "reth" and not options.profile:
        return "set RETH_PROFILE: see docs/internals/benchmarks.md"
    if name in CAIRO_PROGRAMS and not options.gyre.with_name("gyre-cairo").exists():
        return "run make cairo"
    if name == "ledger_large" and n_gpus == 0:
        return "it needs a GPU"
    return None


def line_of(row: Record) -> str:
    return (
        f"{row['workload']} on {row['ranks']} ranks, {row['method']}: {row['ms']:.1f} ms, against "
        f"{row['one_rank_ms']:.1f} on one: {row['one_rank_ms'] / row['ms']:.2f}x, "
        f"in {row['peak_bytes'] / 1e9:.2f} GB a rank"
    )


def parse_options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        default=list(USUAL_RANKS),
        help=f"those of `gyre bench`, or {' or '.join(CAIRO_PROGRAMS)} (default: %(default)s)",
    )
    parser.add_argument("--ranks", type=int, nargs="+", choices=[2, 4, 8, 16])
    parser.add_argument("--links", type=int, nargs="+", default=[300, 25], metavar="GB_PER_S")
    parser.add_argument("--log-rows", type=int, help="replaces each size, except a program's")
    parser.add_argument("--repeats", type=int, default=3, help="warm runs of each (default: 3)")
    parser.add_argument("--gyre", type=Path, default=Path("build/gyre"), help="Gyre's program")
    parser.add_argument(
        "--profile",
        default=os.environ.get("RETH_PROFILE"),
        help="the block that reth replays (default: $RETH_PROFILE)",
    )
    parser.add_argument("--output", type=Path, default=Path("build/scaling.json"))
    options = parser.parse_args(arguments)
    if not options.gyre.is_file():
        parser.error(f"there is no file {options.gyre}")
    options.gyre = options.gyre.resolve()
    return options


def rows_of(name: str, options: argparse.Namespace, n_gpus: int) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as scratch:
        workload = Workload(name, command_of(name, options), Path(scratch))
        for n_ranks in options.ranks or [USUAL_RANKS.get(name, 8)]:
            if n_ranks <= n_gpus:
                yield from workload.measured(n_ranks)
            else:
                yield from workload.projected(n_ranks, "gpu:0" if n_gpus else "cpu", options.links)


def main(arguments: Sequence[str]) -> int:
    options = parse_options(arguments)
    n_gpus = len(run_json([options.gyre, "devices", "--json"])["gpus"])
    rows: list[Record] = []
    has_failed = False
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text("[]\n")
    for name in options.workloads:
        if reason := reason_to_skip(name, options, n_gpus):
            print(f"{name}: skipped: {reason}")
            continue
        try:
            for row in rows_of(name, options, n_gpus):
                print(line_of(row), flush=True)
                rows.append(row)
                options.output.write_text(json.dumps(rows, indent=2) + "\n")
        except (BenchError, OSError) as error:
            print(f"{name}: FAILED: {error}")
            has_failed = True
    print(f"Wrote {options.output}")
    return int(has_failed)


if __name__ == "__main__":
    exit_cleanly_on_signals()
    sys.exit(main(sys.argv[1:]))
