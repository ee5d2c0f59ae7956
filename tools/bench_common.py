"""What the benchmark's rows share: their description, and running and comparing programs."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# The peers allocate afresh for every proof. Stwo is 1.7 times as fast if malloc keeps its pages.
PEER_TUNABLES = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=68719476736"
)


@dataclass(frozen=True)
class Peer:
    name: str
    program: str
    device: str


class BenchError(Exception):
    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def exit_cleanly_on_signals() -> None:
    """They would otherwise skip the removal of scratch files, which take gigabytes."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))


def run(command: Sequence[object], **environment: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != 0:
        message = f"{Path(words[0]).name} exited with {done.returncode}: {done.stderr.strip()}"
        raise BenchError(message, done.returncode)
    sys.stderr.write(done.stderr)
    return done.stdout


def timed(command: Sequence[object], **environment: str) -> tuple[str, float]:
    """Also returns the milliseconds from the start of the process to its end."""
    start = time.monotonic()
    return run(command, **environment), 1e3 * (time.monotonic() - start)


def parse(output: str, program: object) -> Record:
    try:
        return dict(json.loads(output))
    except ValueError as error:
        raise BenchError(f"{program} printed no JSON object: {error}") from error


def run_json(command: Sequence[object], **environment: str) -> Record:
    return parse(run(command, **environment), command[0])


def take_sha256(path: Path) -> str:
    """Removes the file, so that it cannot pass for the next program's."""
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    path.unlink()
    return digest


def require_equal(ours: Record, other: Record, key: str, what: str, who: str = "the peer") -> None:
    if ours[key] != other[key]:
        raise BenchError(f"the {what} differ: Gyre has {key} {ours[key]}, {who} {other[key]}")


def median_of(runs: Sequence[Record]) -> Record:
    median = sorted(runs, key=lambda run: run["ms"])[len(runs) // 2]
    for run in runs:
        require_equal(run, median, "sha256", "proofs", who="but in another run")
    return median | {"runs_ms": [run["ms"] for run in runs]}


def beside(ours: Record, peer: Peer, theirs: Record) -> Record:
    details = ["ms", "runs_ms", "segments_ms", "stages", "peak_bytes", "command"]
    details += ["settings", "tried"]
    kept = {f"peer_{key}": theirs[key] for key in details if theirs.get(key) is not None}
    return ours | {"peer": peer.name} | kept
