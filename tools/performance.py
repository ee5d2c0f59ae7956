#!/usr/bin/env python3
"""Puts the benchmark's results into the docs: the performance page, its chart and the README.

A page marks each part that comes from here with `<!-- begin NAME -->` and `<!-- end -->`.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench import ALL_CASES
from bench_cairo import RECURSION_PARTS, Measure, names_of
from bench_common import Record
from bench_openvm import GUEST_CASES
from bench_rows import CASES, GYRE_REVEALED, SHA256_COMMANDS
from chart import draw, duration, durations, peer_of, size_of, three_digits, verdict

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "docs/reference/performance.json"
PAGES = [RESULTS.with_suffix(".md"), ROOT / "README.md"]
KEPT = {"workload", "device", "log_rows", "ms", "cold_ms", "upload_ms", "peak_bytes", "stages"}
KEPT |= {"command", "hardware", "peer", "peer_ms", "peer_peak_bytes"}
KEPT |= {"peer_command", "program", "steps", "runs", "steps_per_second", "memory", "unconstrained"}
KEPT |= {"parts", "instructions", "segments", "pipelined_peer_ms", "in_less_memory", "opening_ms"}
COMMANDS = [*names_of(Measure.COMMAND, Measure.STREAM), *SHA256_COMMANDS]
RECURSIVE = names_of(Measure.RECURSIVE)
GUESTS = [case.name for case in GUEST_CASES]
HIDDEN = [case.name for case in CASES if case.peer == GYRE_REVEALED]


def trim(rows: list[Record]) -> list[Record]:
    """Keeps what the docs show, with the GPU first. Of two rows for one case, the later stays."""
    latest = {(row["workload"], row["device"]): row for row in rows}
    gpu_first = sorted(ALL_CASES, key=lambda case: case.device != "gpu")
    cases = [(case.name, case.device) for case in gpu_first]
    trimmed = []
    for case in sorted(latest, key=cases.index):
        row = {key: value for key, value in latest[case].items() if key in KEPT}
        # Runs on one machine differ in their free memory.
        row["hardware"] = re.sub(r", [\d.]+ GB free", "", row["hardware"])
        stages: Counter[str] = Counter()
        for stage in row.get("stages", []):
            stages.update({stage["name"]: stage["ms"]})
        row["stages"] = [{"name": name, "ms": round(ms, 3)} for name, ms in stages.items()]
        trimmed.append(row)
    return trimmed


def table(n_labels: int, titles: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """The columns after the first `n_labels` hold figures."""
    if not lines:
        return "The latest run of the benchmark did not measure this."
    rule = ["---"] * n_labels + ["--:"] * (len(titles) - n_labels)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [titles, rule, *lines])


def cell(record: Record, key: str) -> str:
    if record.get(key) is None:
        return ""
    return f"{record[key] / 1e9:.2f} GB" if key.endswith("bytes") else duration(record[key])


def label(row: Record) -> list[str]:
    runs = f"{row['runs']} runs of " if "runs" in row else ""
    return [f"`{row['workload']}`, {runs}{size_of(row)}", row["device"].upper()]


def whole_jobs(rows: list[Record]) -> str:
    """The commands that have a peer come first."""
    lines = []
    for row in filter(lambda row: row["workload"] in COMMANDS, rows):
        ours, theirs = durations(row)
        if rate := row.get("steps_per_second"):
            ours += f" a run, or {three_digits(rate / 1e6)} million steps a second"
        if "opening_ms" in row:
            ours += f", of which {cell(row, 'opening_ms')} start the GPU and exit"
        peer = f"{theirs}, with {peer_of(row)}"
        lines.append([*label(row), ours, peer, verdict(row["ms"], row["peer_ms"])])
    for row in filter(lambda row: "command" in row and "peer_command" not in row, rows):
        ours = cell(row["command"], "total_ms")
        if cold := cell(row["command"], "cold_total_ms"):
            ours += f", or {cold} with no kernel cached"
        lines.append([*label(row), ours, "Not measured", ""])
    return table(2, ["Workload", "Gyre on", "Gyre's whole command", "The peer's", "Gyre is"], lines)


def cairo_parts(rows: list[Record]) -> str:
    parts = ["running", "traces", "preprocessing", "proving", "verifying", "writing", "total"]
    lines = []
    for workload in names_of(Measure.COMMAND):
        own = [row for row in rows if row["workload"] == workload]
        commands = {f"Gyre on the {row['device'].upper()}": row["command"] for row in own}
        commands |= {peer_of(row): row["peer_command"] for row in own}
        for who, ms in commands.items():
            lines.append([f"`{workload}`", who, *(cell(ms, f"{part}_ms") for part in parts)])
    return table(2, ["Workload", "Prover", *map(str.capitalize, parts)], lines)


def recursion(rows: list[Record]) -> str:
    lines = [
        [
            *label(row),
            *(cell(row["parts"], part) for part in RECURSION_PARTS),
            duration(row["ms"]),
            f"{duration(row['peer_ms'])}, with {peer_of(row)}",
            verdict(row["ms"], row["peer_ms"]),
        ]
        for row in rows
        if row["workload"] in RECURSIVE
    ]
    titles = ["Workload", "Gyre on", *RECURSION_PARTS.values(), "Total", "The peer's", "Gyre is"]
    return table(2, titles, lines)


def guests(rows: list[Record]) -> str:
    lines = [
        [label(row)[0], str(row["segments"]), cell(row, "ms"), cell(row, "peak_bytes")]
        + [
            f"{cell(row, key)}: Gyre is {verdict(row['ms'], row[key])}"
            for key in ("peer_ms", "pipelined_peer_ms")
        ]
        for row in rows
    ]
    peers = ["OpenVM's SDK", "Gyre's pipeline with OpenVM's prover"]
    return table(1, ["Workload", "Segments", "Gyre", "Its peak", *peers], lines)


def guests_in_less_memory(rows: list[Record]) -> str:
    limits = {case.name: {"bytes": case.most_bytes} for case in GUEST_CASES}
    lines = [
        [f"`{row['workload']}`", cell(limits[row["workload"]], "bytes"), str(lean["segments"])]
        + [cell(lean, key) for key in ("ms", "peak_bytes")]
        for row in rows
        if (lean := row.get("in_less_memory"))
    ]
    return table(1, ["Workload", "`--memory`", "Segments", "Gyre", "Its peak"], lines)


def without_provers_stages(row: Record) -> Record:
    """Leaves one figure for them all. Upstream's name for it would include waiting for a turn."""
    parts = [stage for stage in row["stages"] if stage["name"].startswith("proving: ")]
    others = [s for s in row["stages"] if not s["name"].startswith(("proving: ", "stark_"))]
    return row | {"stages": [*others, {"name": "proving", "ms": sum(s["ms"] for s in parts)}]}


def cairo_memory(rows: list[Record]) -> str:
    runs = {}
    for row in filter(lambda row: row["workload"] in names_of(Measure.MEMORY), rows):
        program = f"`{row['program']}`, {size_of(row)}"
        runs[program, "No limit"] = row.get("unconstrained", row)
        if "memory" in row:
            runs[program, f"`{row['memory']}`"] = row
    lines = [[*labels, cell(run, "ms"), cell(run, "peak_bytes")] for labels, run in runs.items()]
    return table(2, ["Program", "`--memory`", "From the prover input", "Peak"], lines)


def proving(rows: list[Record]) -> str:
    lines = [[*label(r), peer_of(r), *durations(r), verdict(r["ms"], r["peer_ms"])] for r in rows]
    titles = ["Workload", "Gyre on", "Peer", "Gyre's proving", "The peer's", "Gyre is"]
    return table(3, titles, lines)


def hiding(rows: list[Record]) -> str:
    lines = [
        [*label(row), *durations(row), f"{row['ms'] / row['peer_ms']:.1f}\N{MULTIPLICATION SIGN}"]
        + [cell(row, key) for key in ("peak_bytes", "peer_peak_bytes")]
        for row in rows
    ]
    titles = ["Hidden", "Revealed", "Hiding costs", "Peak, hidden", "Peak, revealed"]
    return table(2, ["Workload", "Gyre on", *titles], lines)


def costs(rows: list[Record]) -> str:
    keys = ["cold_ms", "upload_ms", "peak_bytes", "peer_peak_bytes"]
    lines = [[*label(row), *(cell(row, key) for key in keys)] for row in rows]
    titles = ["First proof", "Upload", "Peak", "The peer's peak"]
    return table(2, ["Workload", "Gyre on", *titles], lines)


def stages(rows: list[Record]) -> str:
    times = {row["workload"]: {s["name"]: s["ms"] for s in row["stages"]} for row in rows}
    # The workload with the most stages sets their order.
    longest_first = sorted(times.values(), key=len, reverse=True)
    names = dict.fromkeys(name for of_row in longest_first for name in of_row)
    lines = [[name, *(cell(of_row, name) for of_row in times.values())] for name in names]
    return table(1, ["Stage", *(f"`{workload}`" for workload in times)], lines)


def render(rows: list[Record]) -> dict[Path, str]:
    """What each file must hold, given trimmed rows."""
    on_gpu = [row for row in rows if row["device"] == "gpu"]
    apart = [*COMMANDS, *RECURSIVE, *GUESTS, *HIDDEN]
    warm = [row for row in rows if "peer" in row and row["workload"] not in apart]

    def of(*workloads: str) -> list[Record]:
        return [row for row in on_gpu if row["workload"] in workloads]

    regions = {
        "machine": "\n".join(dict.fromkeys(f"- {row['hardware']}" for row in rows)),
        "whole jobs": whole_jobs(rows),
        "cairo's parts": cairo_parts(rows),
        "recursion": recursion(rows),
        "guests": guests(of(*GUESTS)),
        "guests in less memory": guests_in_less_memory(rows),
        "guests' stages": stages([without_provers_stages(row) for row in of(*GUESTS)]),
        "proving": proving(warm),
        "hiding": hiding(of(*HIDDEN)),
        "costs": costs(
            [row for row in warm if row["workload"] not in names_of(Measure.FROM_INPUT)]
        ),
        "cairo in less memory": cairo_memory(rows),
        "circle's stages": stages(of("fibonacci", "poseidon2", "sha256")),
        "cairo's stages": stages(of("cairo", "cairo-from-input")[:1]),
        "swirl's stages": stages(of("reth", "keccak", "vm")),
        "whole jobs on the gpu": whole_jobs(on_gpu),
        "proving on the gpu": proving(
            of("fibonacci", "sha256", "reth", "keccak", "cairo", "cairo-from-input")
        ),
    }

    def fill(match: re.Match[str]) -> str:
        return f"<!-- begin {match[1]} -->\n\n{regions[match[1]]}\n\n<!-- end -->"

    region = re.compile(r"<!-- begin (.+?) -->.*?<!-- end -->", re.DOTALL)
    return {page: region.sub(fill, page.read_text("utf-8")) for page in PAGES} | {
        RESULTS: "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n",
        RESULTS.with_suffix(".svg"): draw(warm),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files such as build/bench.json")
    try:
        rows = [row for path in parser.parse_args().results for row in json.loads(path.read_text())]
        files = render(trim(rows))
    except (OSError, KeyError, TypeError, ValueError) as error:
        parser.error(f"that is not the benchmark's output: {error!r}")
    if not rows:
        parser.error("the benchmark measured no row")
    for path, text in files.items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
