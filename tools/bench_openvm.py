"""The benchmark's rows for OpenVM's guests, from the ELF to the aggregated proof."""

from dataclasses import dataclass
from pathlib import Path

from bench_common import BenchError, Peer, Record, beside, require_equal, run, run_json

OPENVM_SDK = Peer("openvm-sdk 2.0.2", "openvm-sdk-bench", "gpu")
PIPELINE = "openvm-pipeline-bench"
# The warm-up's share of the work. It still fills a segment, and so the pools of memory.
WARM_UP_DIVISOR = 4


@dataclass(frozen=True)
class GuestCase:
    guest: str
    # The guest's input.
    count: int
    # Its instructions, rounded up.
    log_rows: int
    # A second run must stay within this much of the GPU's memory.
    most_bytes: int | None = None
    device: str = "gpu"
    peer: Peer = OPENVM_SDK

    @property
    def name(self) -> str:
        return f"openvm-{self.guest}"

    @property
    def estimated_bytes(self) -> dict[str, int]:
        """Upstream's prover takes a segment's memory in each of the pipeline's lanes."""
        return {"cpu": 48 << 30, "gpu": 56 << 30}


GUEST_CASES = [
    GuestCase("fibonacci", 20_000_000, 28),
    GuestCase("keccak", 46_500, 25),
    GuestCase("revm", 3_640, 28, most_bytes=24_000_000_000),
]


def entry_of(count: int) -> str:
    """As `gyre-openvm prove --input` takes it."""
    return "0x01" + count.to_bytes(4, "little").hex()


def guest_row(case: GuestCase, build: Path, repeats: int, scratch: Path) -> Record:
    folder = build / "openvm" / case.guest
    workload: list[object] = [folder / "guest.elf", "--config", folder / "openvm.toml"]
    workload += ["--input", entry_of(case.count)]
    workload += ["--warm-up-input", entry_of(case.count // WARM_UP_DIVISOR)]
    own, other = scratch / "gyre.proof", scratch / "pipelined.proof"
    ours = run_json([build / PIPELINE, *workload, "--repeats", repeats, "--export", own])
    pipelined = run_json([build / PIPELINE, *workload, "--upstreams-prover", "--export", other])
    peer = run_json([build / OPENVM_SDK.program, *workload, "--verify", own, "--verify", other])

    host = {"public_values": run([folder / "host", case.count]).strip()}
    require_equal(ours, host, "public_values", "public values", who="the host")
    for who, theirs in {"the peer": peer, "upstream's prover": pipelined}.items():
        require_equal(ours, theirs, "public_values", "public values", who)
        require_equal(ours, theirs, "segments", "segments", who)
    if case.most_bytes:
        lean = run_json([build / PIPELINE, *workload, "--memory", case.most_bytes, "--export", own])
        require_equal(lean, host, "public_values", "public values", who="the host")
        if lean["peak_bytes"] > case.most_bytes:
            raise BenchError(f"allowed {case.most_bytes} bytes, it took {lean['peak_bytes']}")
        kept = {key: lean[key] for key in ("ms", "peak_bytes")}
        ours["in_less_memory"] = kept | {"segments": len(lean["segments"])}
    return beside(ours, OPENVM_SDK, peer) | {
        "log_rows": case.log_rows,
        "instructions": sum(ours["segments"]),
        "segments": len(ours["segments"]),
        "pipelined_peer_ms": pipelined["ms"],
        "peer_compiling_ms": peer["compiling_ms"],
    }
