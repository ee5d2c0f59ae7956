"""The rows that prove AIR files: each times Gyre and a peer, and checks they did the same work."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench_commands import ProveCommand, write_fibonacci_trace, write_sha256_job
from bench_common import (
    PEER_TUNABLES,
    BenchError,
    Peer,
    Record,
    beside,
    require_equal,
    run_json,
    take_sha256,
)

DEVICE_ERROR = 3
# Columns, as if all were as tall as the tallest. Under SWIRL their lookups count as more.
COLUMNS = {
    "fibonacci": 100,
    "poseidon2": 320,
    "reth": 200,
    "keccak": 2633,
    "vm": 110,
    "sha256": 500,
}
# A trace, its coefficients, its extension and the trees over them, in units of the trace.
TRACES_IN_MEMORY = 6
# They open the block's profile, and recursion follows them.
APPLICATION_SEGMENTS = 149
SHA256_COMMANDS = ("sha256-cold", "sha256-command")

STWO = Peer("stwo 2.3.0", "stwo-bench", "cpu")
OPENVM_CPU = Peer("openvm-cpu-backend 2.0.1", "openvm-cpu-bench", "cpu")
OPENVM_CUDA = Peer("openvm-cuda-backend 2.0.1", "openvm-cuda-bench", "gpu")
# No upstream prover computes an AIR file's traces.
GYRE_CPU = Peer("Gyre", "gyre", "cpu")
GYRE_REVEALED = Peer("Gyre without hiding", "gyre", "gpu")


@dataclass(frozen=True)
class Case:
    name: str
    device: str
    log_rows: int
    peer: Peer

    @property
    def peer_workload(self) -> str:
        return self.name.partition("-")[0]

    @property
    def estimated_bytes(self) -> dict[str, int]:
        """For each device that the row uses."""
        size = (TRACES_IN_MEMORY * 4 * COLUMNS[self.peer_workload]) << self.log_rows
        return {self.device: size, self.peer.device: size}


CASES = [
    Case("fibonacci", "cpu", 22, STWO),
    Case("fibonacci", "gpu", 22, STWO),
    Case("poseidon2", "cpu", 20, STWO),
    Case("poseidon2", "gpu", 20, STWO),
    Case("fibonacci-small", "gpu", 16, STWO),
    Case("fibonacci-large", "gpu", 24, STWO),
    Case("fibonacci-host", "gpu", 22, STWO),
    Case("sha256", "gpu", 20, GYRE_CPU),
    *(Case(name, "gpu", 20, GYRE_CPU) for name in SHA256_COMMANDS),
    Case("poseidon2-hidden", "gpu", 20, GYRE_REVEALED),
    Case("sha256-hidden", "gpu", 20, GYRE_REVEALED),
    Case("reth", "cpu", 18, OPENVM_CPU),
    Case("reth", "gpu", 22, OPENVM_CUDA),
    Case("keccak", "cpu", 13, OPENVM_CPU),
    Case("keccak", "gpu", 17, OPENVM_CUDA),
    Case("vm", "cpu", 18, OPENVM_CPU),
    Case("vm", "gpu", 22, OPENVM_CUDA),
    Case("reth-block", "gpu", 22, OPENVM_CUDA),
]


def require_same_inputs(ours: Record, peer: Record, of: str = "") -> None:
    """OpenVM grinds in no fixed order, so only what precedes all grinding can be compared."""
    require_equal(ours, peer, "key_hash", f"keys{of}")
    require_equal(ours, peer, "trace_root", f"traces{of}")


def total_of(block: Record) -> Record:
    times = [segment["ms"] for segment in block["segments"]]
    peak_bytes = max(segment["peak_bytes"] for segment in block["segments"])
    return {"ms": sum(times), "segments_ms": times, "peak_bytes": peak_bytes}


class Bench:
    def __init__(
        self, gyre: Path, peers: Path, profile: Path | None, repeats: int, scratch: Path
    ) -> None:
        self.gyre, self.peers, self.profile = gyre, peers, profile
        self.repeats, self.scratch = repeats, scratch
        self.stwo_runs: dict[tuple[str, int], Record] = {}

    def why_no_gpu(self) -> str | None:
        """Asks once, with a tiny proof: in a row, the same exit code means that the GPU failed."""
        arguments = ["fibonacci", "--device", "gpu", "--log-rows", 8, "--repeats", 1, "--json"]
        try:
            run_json([self.gyre, "bench", *arguments])
        except BenchError as error:
            return str(error) if error.exit_code == DEVICE_ERROR else None
        return None

    def row(self, case: Case) -> Record:
        beside_openvm = self.replay_block if case.name == "reth-block" else self.beside_openvm
        measures = {STWO: self.beside_stwo, GYRE_CPU: self.beside_own_cpu}
        measures[GYRE_REVEALED] = self.beside_revealed
        if case.name in SHA256_COMMANDS:
            measures[GYRE_CPU] = self.beside_own_cpus_command
        ours, peer = measures.get(case.peer, beside_openvm)(case)
        return beside(ours, case.peer, peer)

    def beside_own_cpu(self, case: Case) -> tuple[Record, Record]:
        export = self.scratch / "export.json"
        flags = ["--log-rows", case.log_rows, "--export", export]
        ours, peer = (
            self.run_gyre(replace(case, device=device), flags) | {"sha256": take_sha256(export)}
            for device in (case.device, case.peer.device)
        )
        require_equal(ours, peer, "sha256", "proofs")
        return ours, peer | {"stages": None}

    def beside_own_cpus_command(self, case: Case) -> tuple[Record, Record]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            files = write_sha256_job(self.gyre, Path(folder), case.log_rows)
            command = self.command(case.device, files)
            ours = command.cold() if case.name == "sha256-cold" else command.warm_beside_opening()
            peer = self.command(case.peer.device, files).warm()
        require_equal(ours, peer, "sha256", "proofs")
        return ours | {"log_rows": case.log_rows}, peer

    def beside_revealed(self, case: Case) -> tuple[Record, Record]:
        plain, flags = replace(case, name=case.peer_workload), ["--log-rows", case.log_rows]
        ours = self.run_gyre(plain, [*flags, "--hide"])
        return ours, self.run_gyre(plain, flags) | {"stages": None}

    def beside_stwo(self, case: Case) -> tuple[Record, Record]:
        export, air = self.scratch / "export.json", self.scratch / "air.json"
        binds_air = case.peer_workload == "poseidon2"
        flags = ["--log-rows", case.log_rows, "--export", export, "--save-air", air]
        ours = self.run_gyre(case, flags) | {"sha256": take_sha256(export)}
        if case.name == "fibonacci":
            write_fibonacci_trace(
                trace := self.scratch / "wide.npy", case.log_rows, COLUMNS["fibonacci"]
            )
            ours["command"] = self.whole_command(case, [air, self.scratch])
            trace.unlink()

        size = (case.peer_workload, case.log_rows)
        if size not in self.stwo_runs:
            peer = self.run_peer(case, ["--export", export, *(["--air", air] if binds_air else [])])
            self.stwo_runs[size] = peer | {"sha256": take_sha256(export)}
        require_equal(ours, self.stwo_runs[size], "sha256", "proofs")
        return ours, self.stwo_runs[size]

    def beside_openvm(self, case: Case) -> tuple[Record, Record]:
        if case.name == "keccak":
            inputs = self.scratch / "keccak"
            # Its other settings give the constraints only the scratch memory that lookups took, and
            # Keccak has no lookups.
            settings = ["--settings", "everything"] if case.peer == OPENVM_CUDA else []
            peer = self.run_peer(case, ["--write-inputs", inputs, *settings])
            ours = self.run_gyre(case, ["--inputs", inputs])
            files = [inputs / "air.json", inputs / "traces", "--key", inputs / "key.bin"]
            ours["command"] = self.whole_command(case, files)
            shutil.rmtree(inputs)
        else:
            flags = ["--profile", self.profile] if case.name == "reth" else []
            ours = self.run_gyre(case, ["--log-rows", case.log_rows, *flags])
            peer = self.run_peer(case, flags)
        require_same_inputs(ours, peer)
        return ours, peer

    def replay_block(self, case: Case) -> tuple[Record, Record]:
        """Gyre's first proof of each application segment, beside the peer's second."""
        if self.profile is None:
            raise BenchError("there is no profile")
        profile = self.scratch / "application.jsonl"
        lines = self.profile.read_bytes().splitlines(keepends=True)
        profile.write_bytes(b"".join(lines[:APPLICATION_SEGMENTS]))
        flags = ["--profile", profile, "--segment", "all"]
        ours = self.run_gyre(replace(case, name="reth"), ["--log-rows", case.log_rows, *flags])
        peer = self.run_peer(case, [*flags, "--settings", "everything"], repeats=1)
        if len(ours["segments"]) != len(peer["segments"]):
            raise BenchError("the numbers of segments differ")
        for index, pair in enumerate(zip(ours["segments"], peer["segments"], strict=True)):
            require_same_inputs(*pair, of=f" of segment {index}")
        return total_of(ours) | {"log_rows": case.log_rows}, total_of(peer)

    def command(self, device: str, files: Sequence[object]) -> ProveCommand:
        return ProveCommand(self.gyre, files, device, self.repeats, self.scratch)

    def whole_command(self, case: Case, files: Sequence[object]) -> Record:
        command = self.command(case.device, files)
        cold = {"cold_total_ms": command.cold()["ms"]} if case.device == "gpu" else {}
        return cold | {"total_ms": command.warm()["ms"]}

    def run_gyre(self, case: Case, flags: Sequence[object]) -> Record:
        command = [self.gyre, "bench", case.name, "--device", case.device, "--json"]
        return run_json([*command, "--repeats", self.repeats, *flags])

    def run_peer(self, case: Case, flags: Sequence[object], repeats: int | None = None) -> Record:
        command = [self.peers / case.peer.program, case.peer_workload, "--log-rows", case.log_rows]
        command += ["--repeats", repeats or self.repeats]
        return run_json([*command, *flags], GLIBC_TUNABLES=PEER_TUNABLES)
