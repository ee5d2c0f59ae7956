#!/usr/bin/env python3
"""Times Gyre and its peers on the built-in workloads, and checks that they did the same work."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from bench_cairo import CAIRO_CASES, CairoBench, CairoCase, Measure, names_of
from bench_common import BenchError, Record, exit_cleanly_on_signals
from bench_openvm import GUEST_CASES, PIPELINE, GuestCase, guest_row
from bench_rows import CASES, Bench, Case

AnyCase = Case | CairoCase | GuestCase
ALL_CASES: list[AnyCase] = [*CASES, *GUEST_CASES, *CAIRO_CASES]
# Names that select several workloads.
GROUPS = {"cairo-memory": names_of(Measure.MEMORY)}


@dataclass(frozen=True)
class Machine:
    description: str
    host_bytes: int
    gpu_bytes: int | None

    def why_too_small(self, case: AnyCase) -> str | None:
        for device, limit in {"cpu": self.host_bytes, "gpu": self.gpu_bytes}.items():
            if limit is not None and (size := case.estimated_bytes.get(device, 0)) > limit:
                need, place = gigabytes(size), "host" if device == "cpu" else "GPU"
                return f"it needs about {need} GB, and the {place} has {gigabytes(limit)} GB free"
        return None


def free_host_bytes() -> int:
    (kibibytes,) = re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
    free = int(kibibytes) << 10
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else "max"
    return free if limit == "max" else min(free, int(limit))


def inspect_machine() -> Machine:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    host_bytes, gpu_bytes = free_host_bytes(), None
    description = f"{model[1] if model else platform.machine()}, "
    description += f"{len(os.sched_getaffinity(0))} threads, {gigabytes(host_bytes)} GB free"
    if shutil.which("nvidia-smi"):
        fields = "--query-gpu=name,driver_version,memory.free"
        command = ["nvidia-smi", "--id=0", fields, "--format=csv,noheader,nounits"]
        query = subprocess.run(command, capture_output=True, text=True)
        if query.returncode == 0:
            name, driver, mebibytes = query.stdout.strip().rsplit(", ", 2)
            # A GPU that shares the host's memory reports none.
            gpu_bytes = int(mebibytes) << 20 if mebibytes.isdigit() else None
            description += f"; {name}, driver {driver}"
    return Machine(description, host_bytes, gpu_bytes)


def gigabytes(count: int) -> str:
    return f"{count / 1e9:.2f}"


def print_stages(title: str, stages: list[Record]) -> None:
    print(f"  {title}")
    for stage in stages:
        print(f"    {stage['name']:<32}{stage['ms']:>10.2f} ms")


def print_details(row: Record) -> None:
    if "segments_ms" in row:
        ratios = [
            peer / ours
            for ours, peer in zip(row["segments_ms"], row["peer_segments_ms"], strict=True)
        ]
        print(
            f"  {len(ratios)} segments, with speed-ups of {min(ratios):.2f}x to {max(ratios):.2f}x"
        )
    if "stages" in row:
        print_stages("Gyre", row["stages"])
    if "peer_stages" in row:
        settings = f", with the settings {row['peer_settings']}" if "peer_settings" in row else ""
        print_stages(row["peer"] + settings, row["peer_stages"])
    if ms := row.get("pipelined_peer_ms"):
        print(f"  around upstream's prover, Gyre's pipeline takes {ms:.2f} ms")
    for who, key in {"Gyre": "command", row.get("peer"): "peer_command"}.items():
        if key in row:
            parts = [{"name": name.removesuffix("_ms"), "ms": ms} for name, ms in row[key].items()]
            print_stages(f"{who}'s whole command", parts)
    if "opening_ms" in row:
        print(f"  starting the GPU and exiting takes {row['opening_ms']:.2f} ms")
    if "first_compiled_run" in row:
        print(f"  of commands in a row, number {row['first_compiled_run']} finds all its kernels")
    if "steps_per_second" in row:
        print(
            f"  {row['runs']} runs, at {row['steps_per_second'] / 1e6:.2f} million steps a second"
        )
    if free := row.get("unconstrained"):
        peak = gigabytes(free["peak_bytes"])
        print(f"  with no limit on its memory, Gyre takes {free['ms']:.2f} ms and {peak} GB")
    who = "both have" if "peer" in row else "Gyre has"
    shared = {"sha256": "export's SHA-256", "key_hash": "key hash", "trace_root": "trace root"}
    for key in filter(row.__contains__, shared):
        print(f"  {who} the {shared[key]} {row[key]}", flush=True)


def print_table(rows: list[Record]) -> None:
    layout = "{:<19}{:<7}{:>5}{:>11}{:>11}{:>10}{:>10}{:>11}{:>9}{:>9}  {}"
    titles = [
        "Gyre ms",
        "peer ms",
        "speed-up",
        "cold ms",
        "upload ms",
        "peak GB",
        "peer GB",
        "peer",
    ]
    print(layout.format("workload", "device", "rows", *titles))
    for row in rows:
        label = [row["workload"], row["device"], f"2^{row['log_rows']}"]
        warm = [f"{row['ms']:.2f}", "", ""]
        if "peer" in row:
            warm[1:] = f"{row['peer_ms']:.2f}", f"{row['peer_ms'] / row['ms']:.2f}x"
        once = [f"{row[key]:.1f}" if key in row else "" for key in ("cold_ms", "upload_ms")]
        peaks = [
            gigabytes(row[key]) if key in row else "" for key in ("peak_bytes", "peer_peak_bytes")
        ]
        print(layout.format(*label, *warm, *once, *peaks, row.get("peer", "")).rstrip())


def parse_options() -> argparse.Namespace:
    names, devices = list(dict.fromkeys(case.name for case in ALL_CASES)), ["cpu", "gpu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=[*names, *GROUPS], default=names)
    parser.add_argument("--devices", nargs="+", choices=devices, default=devices)
    parser.add_argument("--repeats", type=int, default=5, help="warm runs of each (default: 5)")
    parser.add_argument("--log-rows", type=int, help="replaces each size, except a program's")
    parser.add_argument("--require-gpu", action="store_true", help="fail, not skip, without one")
    parser.add_argument("--gyre", type=Path, default=Path("build/gyre"), help="Gyre's program")
    parser.add_argument("--peers", type=Path, required=True, help="holds the peers' programs")
    parser.add_argument(
        "--profile",
        type=Path,
        default=os.environ.get("RETH_PROFILE") or None,
        help="the block that reth replays (default: $RETH_PROFILE)",
    )
    parser.add_argument(
        "--pie",
        type=Path,
        default=os.environ.get("CAIRO_PIE") or None,
        help="the transaction that cairo-recursive proves (default: $CAIRO_PIE)",
    )
    parser.add_argument("--output", type=Path, default=Path("build/bench.json"))
    options = parser.parse_args()
    for file in (options.gyre, options.profile, options.pie):
        if file and not file.is_file():
            parser.error(f"there is no file {file}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    chosen = {name for given in options.workloads for name in GROUPS.get(given, [given])}
    resized = [replace(case, log_rows=options.log_rows or case.log_rows) for case in CASES]
    cases: list[AnyCase] = [*resized, *GUEST_CASES, *CAIRO_CASES]
    options.cases = [
        case for case in cases if case.name in chosen and case.device in options.devices
    ]
    if not options.cases:
        parser.error("none of those workloads runs on those devices")
    return options


def main() -> int:
    options, machine = parse_options(), inspect_machine()
    print(machine.description)
    rows: list[Record] = []
    skipped, failed = [], []
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text("[]\n")
    with tempfile.TemporaryDirectory() as scratch:
        gyre, peers = options.gyre.resolve(), options.peers.resolve()
        bench = Bench(gyre, peers, options.profile, options.repeats, Path(scratch))
        no_gpu = None if options.require_gpu or "gpu" not in options.devices else bench.why_no_gpu()
        no_profile = not options.profile and "set RETH_PROFILE: see docs/reference/performance.md"
        no_pie = not options.pie and "set CAIRO_PIE: see docs/internals/benchmarks.md"
        no_guests = not gyre.with_name(PIPELINE).exists() and "run make openvm, beside a GPU"
        cases: list[AnyCase] = []
        for case in options.cases:
            replays = isinstance(case, Case) and case.peer_workload == "reth"
            recurses = isinstance(case, CairoCase) and case.measure is Measure.RECURSIVE
            lack = (
                (case.device == "gpu" and no_gpu)
                or (replays and no_profile)
                or (recurses and no_pie)
                or (isinstance(case, GuestCase) and no_guests)
            )
            if reason := lack or machine.why_too_small(case):
                skipped.append(f"{case.name} on {case.device}: skipped: {reason}")
            else:
                cases.append(case)
        of_cairo = [case for case in cases if isinstance(case, CairoCase)]
        cairo = CairoBench(gyre, peers, options.pie, options.repeats, Path(scratch), of_cairo)
        for case in cases:
            label = f"{case.name} on {case.device}"
            print(f"\n{label}, 2^{case.log_rows} rows", flush=True)
            try:
                if isinstance(case, GuestCase):
                    row = guest_row(case, gyre.parent, options.repeats, Path(scratch))
                else:
                    row = cairo.row(case) if isinstance(case, CairoCase) else bench.row(case)
            except (BenchError, OSError) as error:
                failed.append(f"{label}: FAILED: {error}")
                continue
            print_details(row)
            row |= {"workload": case.name, "device": case.device, "hardware": machine.description}
            rows.append(row)
            # After every row, so that a run that is cut short keeps what it measured.
            options.output.write_text(json.dumps(rows, indent=2) + "\n")
    print()
    print_table(rows)
    print(*skipped, *failed, f"Wrote {options.output}", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    exit_cleanly_on_signals()
    sys.exit(main())
