#!/usr/bin/env python3
"""Times one proof split over 1, 2, 4 and 8 ranks.

With a GPU for each rank the time is measured. Where ranks have to share a device it is projected,
by the method of docs/internals/benchmarks.md. Other arguments go to `gyre bench`.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

# So short that a proof's time is all round trips and the host's work, which no rank is spared.
FLOOR_LOG_ROWS = 15


@dataclass(frozen=True)
class Run:
    n_ranks: int
    ms: float
    peak_bytes: int
    sent_bytes: int


def projected_ms(run: Run, floor_ms: float, link_gb_per_s: float) -> float:
    """From ranks that took turns on one device, to the same with a device each."""
    shared_ms = max(run.ms - floor_ms, 0)
    return min(floor_ms, run.ms) + (shared_ms + run.sent_bytes / link_gb_per_s / 1e6) / run.n_ranks


def gyre_json(gyre: str, arguments: list[str]) -> Any:
    done = subprocess.run([gyre, *arguments, "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr.strip())
    return json.loads(done.stdout)


def bench(gyre: str, arguments: list[str], n_ranks: int) -> Run:
    result = gyre_json(gyre, ["bench", *arguments, "--ranks", str(n_ranks)])
    sent_bytes = sum(stage["sent_bytes"] for stage in result["stages"])
    return Run(n_ranks, result["ms"], result["peak_bytes"], sent_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--gyre", default="build/gyre")
    parser.add_argument("--log-rows", type=int)
    parser.add_argument("--links", type=float, nargs="+", default=[300, 25], metavar="GB_PER_S")
    options, arguments = parser.parse_known_args()
    n_gpus = len(gyre_json(options.gyre, ["devices"])["gpus"])
    if n_gpus > 1:
        arguments += ["--start-in", "pinned"]
    sized = arguments + ([] if options.log_rows is None else ["--log-rows", str(options.log_rows)])

    for n_ranks in (1, 2, 4, 8):
        run = bench(options.gyre, sized, n_ranks)
        line = f"{n_ranks} ranks: peak {run.peak_bytes / 1e9:.2f} GB, "
        line += f"sent {run.sent_bytes / 1e9:.2f} GB, {run.ms:.1f} ms measured"
        if n_ranks > max(n_gpus, 1):
            line += " on shared devices"
        if n_ranks > 1 >= n_gpus:
            floor = bench(options.gyre, [*arguments, "--log-rows", str(FLOOR_LOG_ROWS)], n_ranks)
            line += f", {floor.ms:.1f} ms at 2^{FLOOR_LOG_ROWS} rows; projected"
            line += ",".join(
                f" {projected_ms(run, floor.ms, link):.1f} ms at {link:g} GB/s"
                for link in options.links
            )
        print(line, flush=True)


if __name__ == "__main__":
    main()
