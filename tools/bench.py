#!/usr/bin/env python3
"""Times Gyre and Stwo on the built-in workloads, and checks that their proofs are the same."""

import argparse
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Record = dict[str, Any]

PEER = "stwo 2.3.0"
DEVICE_ERROR = 3
# Stwo allocates afresh for every proof, and is 1.7 times as fast if malloc keeps its pages.
PEER_TUNABLES = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=68719476736"
)
COLUMNS = {"fibonacci": 100, "poseidon2": 320}
# A trace, its coefficients, its extension and the trees over them, in units of the trace.
TRACES_IN_MEMORY = 6


@dataclass(frozen=True)
class Workload:
    name: str
    peer_name: str
    log_rows: int
    devices: tuple[str, ...]

    @property
    def estimated_bytes(self) -> int:
        return (TRACES_IN_MEMORY * 4 * COLUMNS[self.peer_name]) << self.log_rows


WORKLOADS = [
    Workload("fibonacci", "fibonacci", 22, ("cpu", "gpu")),
    Workload("poseidon2", "poseidon2", 20, ("cpu", "gpu")),
    Workload("fibonacci-small", "fibonacci", 16, ("gpu",)),
    Workload("fibonacci-large", "fibonacci", 24, ("gpu",)),
    Workload("fibonacci-host", "fibonacci", 22, ("gpu",)),
]


class BenchError(Exception):
    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def run_json(command: Sequence[object], **environment: str) -> Record:
    words = [str(word) for word in command]
    run = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
    if run.returncode != 0:
        message = f"{Path(words[0]).name} exited with {run.returncode}: {run.stderr.strip()}"
        raise BenchError(message, run.returncode)
    sys.stderr.write(run.stderr)
    try:
        return dict(json.loads(run.stdout))
    except ValueError as error:
        raise BenchError(f"{words[0]} printed no JSON object: {error}") from error


def take_sha256(path: Path) -> str:
    """Removes the file, so that it cannot pass for the next program's."""
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    path.unlink()
    return digest


class Bench:
    def __init__(self, gyre: Path, stwo: Path, repeats: int, scratch: Path) -> None:
        self.gyre, self.stwo, self.repeats = gyre, stwo, repeats
        self.export, self.air = scratch / "export.json", scratch / "air.json"
        self.peer_runs: dict[tuple[str, int], Record] = {}

    def why_no_gpu(self) -> str | None:
        """Asks once, with a tiny proof: in a row, the same exit code means that the GPU failed."""
        arguments = ["fibonacci", "--device", "gpu", "--log-rows", 8, "--repeats", 1, "--json"]
        try:
            run_json([self.gyre, "bench", *arguments])
        except BenchError as error:
            return str(error) if error.exit_code == DEVICE_ERROR else None
        return None

    def row(self, workload: Workload, device: str) -> Record:
        common = ["--log-rows", workload.log_rows, "--repeats", self.repeats]
        common += ["--export", self.export]
        binds_air = workload.peer_name == "poseidon2"

        command = [self.gyre, "bench", workload.name, "--device", device, "--json", *common]
        ours = run_json(command + (["--save-air", self.air] if binds_air else []))
        sha256 = take_sha256(self.export)

        size = (workload.peer_name, workload.log_rows)
        if size not in self.peer_runs:
            command = [self.stwo, workload.peer_name, *common]
            command += ["--air", self.air] if binds_air else []
            result = run_json(command, GLIBC_TUNABLES=PEER_TUNABLES)
            self.peer_runs[size] = result | {"sha256": take_sha256(self.export)}
        peer = self.peer_runs[size]

        if sha256 != peer["sha256"]:
            raise BenchError(f"the proofs differ: Gyre's is {sha256}, Stwo's {peer['sha256']}")
        return ours | {
            "workload": workload.name,
            "device": device,
            "peer": PEER,
            "peer_ms": peer["ms"],
            "peer_runs_ms": peer["runs_ms"],
            "sha256": sha256,
        }


@dataclass(frozen=True)
class Machine:
    description: str
    host_bytes: int
    gpu_bytes: int | None

    def why_too_small(self, workload: Workload, device: str) -> str | None:
        # Stwo needs the host's memory whichever device Gyre uses.
        limits = {"host": self.host_bytes, "GPU": self.gpu_bytes if device == "gpu" else None}
        for place, limit in limits.items():
            if limit is not None and workload.estimated_bytes > limit:
                need = gigabytes(workload.estimated_bytes)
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


def print_details(row: Record) -> None:
    for stage in row["stages"]:
        print(f"  {stage['name']:<32}{stage['ms']:>10.2f} ms")
    print(f"  both exports have SHA-256 {row['sha256']}", flush=True)


def print_table(rows: list[Record]) -> None:
    layout = "{:<17}{:<7}{:>5}{:>11}{:>11}{:>10}{:>10}{:>11}{:>9}"
    titles = ["Gyre ms", "Stwo ms", "speed-up", "cold ms", "upload ms", "peak GB"]
    print(layout.format("workload", "device", "rows", *titles))
    for row in rows:
        label = [row["workload"], row["device"], f"2^{row['log_rows']}"]
        warm = [f"{row['ms']:.2f}", f"{row['peer_ms']:.2f}", f"{row['peer_ms'] / row['ms']:.2f}x"]
        once = [f"{row['cold_ms']:.1f}", f"{row['upload_ms']:.1f}"]
        print(layout.format(*label, *warm, *once, gigabytes(row["peak_bytes"])))


def parse_options() -> argparse.Namespace:
    names, devices = [workload.name for workload in WORKLOADS], ["cpu", "gpu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=names, default=names)
    parser.add_argument("--devices", nargs="+", choices=devices, default=devices)
    parser.add_argument("--repeats", type=int, default=5, help="warm runs of each (default: 5)")
    parser.add_argument("--log-rows", type=int, help="replaces every workload's own size")
    parser.add_argument("--require-gpu", action="store_true", help="fail, not skip, without one")
    parser.add_argument("--gyre", type=Path, default=Path("build/gyre"), help="Gyre's program")
    parser.add_argument("--stwo", type=Path, required=True, help="the program stwo-bench")
    parser.add_argument("--output", type=Path, default=Path("build/bench.json"))
    options = parser.parse_args()
    for program in (options.gyre, options.stwo):
        if not program.is_file():
            parser.error(f"there is no program {program}")
    options.cases = [
        (replace(each, log_rows=options.log_rows or each.log_rows), device)
        for each in WORKLOADS
        for device in each.devices
        if each.name in options.workloads and device in options.devices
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
        gyre, stwo = options.gyre.resolve(), options.stwo.resolve()
        bench = Bench(gyre, stwo, options.repeats, Path(scratch))
        no_gpu = None if options.require_gpu or "gpu" not in options.devices else bench.why_no_gpu()
        for workload, device in options.cases:
            label = f"{workload.name} on {device}"
            if reason := (device == "gpu" and no_gpu) or machine.why_too_small(workload, device):
                skipped.append(f"{label}: skipped: {reason}")
                continue
            print(f"\n{label}, 2^{workload.log_rows} rows", flush=True)
            try:
                row = bench.row(workload, device)
            except (BenchError, OSError) as error:
                failed.append(f"{label}: FAILED: {error}")
                continue
            print_details(row)
            rows.append(row | {"hardware": machine.description})
            # After every row, so that a run that is cut short keeps what it measured.
            options.output.write_text(json.dumps(rows, indent=2) + "\n")
    print()
    print_table(rows)
    print(*skipped, *failed, f"Wrote {options.output}", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
