"""The benchmark's Cairo rows. Their runs are long, so each is made once and shared among rows."""

import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from bench_common import (
    PEER_TUNABLES,
    BenchError,
    Peer,
    Record,
    beside,
    median_of,
    parse,
    require_equal,
    run,
    run_json,
    take_sha256,
    timed,
)

STWO_CAIRO = Peer("stwo-cairo 1.3.0", "stwo-cairo", "cpu")
STWO_PRIVACY = Peer("stwo-privacy-prove 1.3.1", "stwo-privacy", "cpu")
RECURSION_PARTS = {
    "running_ms": "Running",
    "proving_ms": "Cairo proof",
    "circuit_ms": "The circuit's run",
    "recursion_ms": "Its proof",
}
STREAM_RUNS = 32
# For the peer, and for Gyre on the CPU.
MOST_CPU_REPEATS = 2
# Upstream's defaults, but for storing coefficients, which makes it faster and changes no byte.
PEER_PARAMS = {
    "channel_hash": "blake2s",
    "channel_salt": 0,
    "pcs_config": {
        "pow_bits": 26,
        "fri_config": {
            "log_blowup_factor": 1,
            "log_last_layer_degree_bound": 0,
            "n_queries": 70,
            "fold_step": 1,
        },
    },
    "preprocessed_trace": "canonical",
    "store_polynomials_coefficients": True,
    "include_all_preprocessed_columns": False,
}


@dataclass(frozen=True)
class Program:
    name: str
    # Its steps, rounded up.
    log_rows: int
    # Estimates: of a proof on the CPU, and of what a GPU must have free for a fair time.
    host_gib: int
    gpu_gib: int


FEW_STEPS = Program("few_steps", 4, host_gib=24, gpu_gib=16)
LEDGER = Program("ledger", 23, host_gib=75, gpu_gib=34)
LEDGER_LARGE = Program("ledger_large", 25, host_gib=300, gpu_gib=40)
TRANSACTION = Program("transaction", 19, host_gib=24, gpu_gib=16)


class Measure(Enum):
    # Gyre from the prover input, beside the peer from finished traces.
    PROVING = auto()
    FROM_INPUT = auto()
    COMMAND = auto()
    STREAM = auto()
    # Gyre alone, from the prover input.
    MEMORY = auto()
    # Both warm, from a PIE to its recursive proof.
    RECURSIVE = auto()


@dataclass(frozen=True)
class CairoCase:
    name: str
    device: str
    measure: Measure
    program: Program = LEDGER
    memory_gib: int | None = None

    @property
    def log_rows(self) -> int:
        return self.program.log_rows

    @property
    def peer(self) -> Peer | None:
        return {Measure.MEMORY: None, Measure.RECURSIVE: STWO_PRIVACY}.get(self.measure, STWO_CAIRO)

    @property
    def estimated_bytes(self) -> dict[str, int]:
        """For each device that the row uses."""
        gib = {"cpu": self.program.host_gib, "gpu": self.memory_gib or self.program.gpu_gib}
        devices = [self.device, *([self.peer.device] if self.peer else [])]
        return {device: gib[device] << 30 for device in devices}


# The GPU's come first, for a run that is cut short.
CAIRO_CASES = [
    CairoCase("cairo", "gpu", Measure.PROVING),
    CairoCase("cairo-from-input", "gpu", Measure.FROM_INPUT),
    CairoCase("cairo-command", "gpu", Measure.COMMAND),
    CairoCase("cairo-tiny", "gpu", Measure.COMMAND, FEW_STEPS),
    CairoCase("cairo-stream", "gpu", Measure.STREAM),
    CairoCase("cairo-recursive", "gpu", Measure.RECURSIVE, TRANSACTION),
    CairoCase("cairo-22gib", "gpu", Measure.MEMORY, memory_gib=22),
    CairoCase("cairo-large", "gpu", Measure.MEMORY, LEDGER_LARGE),
    CairoCase("cairo-large-40gib", "gpu", Measure.MEMORY, LEDGER_LARGE, memory_gib=40),
    CairoCase("cairo-command", "cpu", Measure.COMMAND),
    CairoCase("cairo", "cpu", Measure.PROVING),
]


def names_of(*measures: Measure) -> list[str]:
    return list(dict.fromkeys(case.name for case in CAIRO_CASES if case.measure in measures))


class CairoBench:
    def __init__(
        self,
        gyre: Path,
        peers: Path,
        pie: Path | None,
        repeats: int,
        scratch: Path,
        cases: Sequence[CairoCase],
    ) -> None:
        """`cases` are all that will be asked for, which decides how much the peer must do."""
        self.gyre, self.programs = gyre.with_name("gyre-cairo"), gyre.parent / "cairo"
        self.peers, self.repeats, self.scratch, self.cases = peers, repeats, scratch, cases
        self.pie = pie
        self.outcomes: dict[Hashable, Record | BenchError | OSError] = {}

    def row(self, case: CairoCase) -> Record:
        rows = {
            Measure.PROVING: self.proving_row,
            Measure.FROM_INPUT: self.from_input_row,
            Measure.COMMAND: self.command_row,
            Measure.STREAM: self.stream_row,
            Measure.MEMORY: self.memory_row,
            Measure.RECURSIVE: self.recursive_row,
        }
        return rows[case.measure](case) | {"program": case.program.name, "log_rows": case.log_rows}

    def proving_row(self, case: CairoCase) -> Record:
        ours, whole = self.warm_proofs(case), self.whole_command(case)
        peer = self.agreeing_peer(case, ours, whole)
        return beside(ours | {"command": whole["command"]}, STWO_CAIRO, peer)

    def from_input_row(self, case: CairoCase) -> Record:
        ours = self.warm_proofs(case)
        peer = self.agreeing_peer(case, ours)
        return beside(ours, STWO_CAIRO, {"ms": peer["command"]["traces_ms"] + peer["ms"]})

    def command_row(self, case: CairoCase) -> Record:
        ours = self.whole_command(case)
        command = self.agreeing_peer(case, ours)["command"]
        return beside(ours, STWO_CAIRO, {"ms": command["total_ms"], "command": command})

    def stream_row(self, case: CairoCase) -> Record:
        links = [self.scratch / f"run_{index}.json" for index in range(STREAM_RUNS)]
        for link in links:
            link.symlink_to(self.file(case))
        folder = self.scratch / "stream"
        reports, total_ms = self.prove(case, links, folder)
        proofs = [{"sha256": take_sha256(folder / f"{link.stem}.proof")} for link in links]
        peer = self.agreeing_peer(case, *proofs)
        ours = proofs[0] | {
            "ms": total_ms / STREAM_RUNS,
            "runs": STREAM_RUNS,
            "steps": reports[0]["steps"],
            "steps_per_second": 1e3 * sum(report["steps"] for report in reports) / total_ms,
            "peak_bytes": max(report["peak_bytes"] for report in reports),
        }
        return beside(ours, STWO_CAIRO, {"ms": peer["command"]["total_ms"]})

    def memory_row(self, case: CairoCase) -> Record:
        ours = free = self.warm_proofs(case)
        if case.memory_gib:
            ours = self.warm_proofs(case, "--memory", memory := f"{case.memory_gib}GiB")
            require_equal(ours, free, "sha256", "proofs", who="but with no limit")
            unconstrained = {key: free[key] for key in ("ms", "peak_bytes")}
            ours = ours | {"memory": memory, "unconstrained": unconstrained}
        if any(other.peer and other.program == case.program for other in self.cases):
            self.agreeing_peer(case, ours)
        return ours

    def recursive_row(self, case: CairoCase) -> Record:
        proof, output = self.scratch / "recursive.proof", self.scratch / "output.json"
        command = [self.gyre, "bench", self.file(case), "--device", case.device, "--recursive"]
        ours = run_json([*command, "--repeats", self.repeats, "--export", proof])
        command = [self.peers / STWO_PRIVACY.program, self.file(case), self.scratch / "peer.proof"]
        peer = run_json([*command, "--repeats", self.repeats], GLIBC_TUNABLES=PEER_TUNABLES)
        # The bytes may differ: see docs/integrations/stwo.md.
        output.write_text(json.dumps(peer["output"]))
        run([self.gyre, "verify", proof, "--program-output", output])
        parts = {key: ms for key, ms in ours.items() if key in RECURSION_PARTS}
        return beside(ours | {"parts": parts}, STWO_PRIVACY, {"ms": peer["ms"]})

    def warm_proofs(self, case: CairoCase, *flags: str) -> Record:
        """`gyre-cairo bench`, which proves from the prover input."""

        def measure() -> Record:
            proof = self.scratch / "warm.proof"
            repeats = self.repeats if case.device == "gpu" else min(self.repeats, MOST_CPU_REPEATS)
            command = [self.gyre, "bench", self.file(case), "--device", case.device, *flags]
            report = run_json([*command, "--repeats", repeats, "--export", proof])
            return report | {"sha256": take_sha256(proof)}

        return self.once(("bench", case.program, case.device, flags), measure)

    def whole_command(self, case: CairoCase) -> Record:
        """The median run of `gyre-cairo prove`."""

        def one_run() -> Record:
            proof = self.scratch / "whole.proof"
            (report,), ms = self.prove(case, [self.file(case)], proof)
            parts = {key: part for key, part in report.items() if key.endswith("_ms")}
            ours = {key: report[key] for key in ("steps", "cells", "peak_bytes", "stages")}
            command = parts | {"total_ms": ms}
            return ours | {"ms": ms, "command": command, "sha256": take_sha256(proof)}

        def measure() -> Record:
            runs = [one_run() for _ in range(self.repeats if case.device == "gpu" else 1)]
            return median_of(runs)

        return self.once(("prove", case.program, case.device), measure)

    def prove(
        self, case: CairoCase, programs: Sequence[Path], out: Path
    ) -> tuple[list[Record], float]:
        """Each program's report, and the time of the process, which finds its kernels cached."""
        device = ["--device", case.device]
        self.once(("compile", case.device), lambda: {"log": run([self.gyre, "compile", *device])})
        output, ms = timed([self.gyre, "prove", *programs, *device, "-o", out, "--json"])
        reports = [parse(line, self.gyre) for line in output.splitlines()]
        if len(reports) != len(programs):
            raise BenchError(f"{self.gyre} reported on {len(reports)} of {len(programs)} programs")
        return reports, ms

    def agreeing_peer(self, case: CairoCase, *proofs: Record) -> Record:
        """The peer's one run of this program, provided that its proof equals each of Gyre's."""

        def measure() -> Record:
            measures = {other.measure for other in self.cases if other.program == case.program}
            needs_warm = measures & {Measure.PROVING, Measure.FROM_INPUT}
            repeats = min(self.repeats, MOST_CPU_REPEATS) if needs_warm else 0
            params = self.scratch / "params.json"
            params.write_text(json.dumps(PEER_PARAMS))
            task = ["prove", self.file(case), self.scratch, "--repeats", repeats]
            command = [self.peers / STWO_CAIRO.program, params, *task]
            report = run_json(command, GLIBC_TUNABLES=PEER_TUNABLES)
            return report | {"sha256": take_sha256(self.scratch / "json")}

        peer = self.once(("peer", case.program), measure)
        for proof in proofs:
            require_equal(proof, peer, "sha256", "proofs")
        return peer

    def file(self, case: CairoCase) -> Path:
        if case.program == TRANSACTION and self.pie:
            return self.pie
        return self.programs / f"{case.program.name}.json"

    def once(self, key: Hashable, measure: Callable[[], Record]) -> Record:
        """A run that failed is not made again either."""
        if key not in self.outcomes:
            try:
                self.outcomes[key] = measure()
            except (BenchError, OSError) as error:
                self.outcomes[key] = error
        if isinstance(outcome := self.outcomes[key], Exception):
            raise outcome
        return outcome
