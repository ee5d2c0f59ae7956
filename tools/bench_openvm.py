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
    # A smaller guest of the same config, for the SDK takes minutes to compile a large one.
    peers_warm_up: "GuestCase | None" = None
    # One more run must stay within this much of the GPU's memory.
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


KECCAK = GuestCase("keccak", 46_500, 25)
GUEST_CASES = [
    GuestCase("fibonacci", 20_000_000, 28),
    KECCAK,
    GuestCase("revm", 3_640, 28, peers_warm_up=KECCAK, most_bytes=24_000_000_000),
]


def entry_of(count: int) -> str:
    """As `gyre-openvm prove --input` takes it."""
    return "0x01" + count.to_bytes(4, "little").hex()


def guest_row(case: GuestCase, build: Path, repeats: int, scratch: Path) -> Record:
    guests = build / "openvm"
    folder = guests / case.guest
    of_host = run([folder / "host", case.count]).strip()

    def time(program: str, who: str, *flags: object, warm_up: GuestCase = case) -> Record:
        command = [build / program, folder / "guest.elf", "--config", folder / "openvm.toml"]
        first = ["--warm-up-elf", guests / warm_up.guest / "guest.elf"]
        first += ["--warm-up-input", entry_of(warm_up.count // WARM_UP_DIVISOR)]
        result = run_json([*command, "--input", entry_of(case.count), *first, *flags])
        if result["public_values"] != of_host:
            raise BenchError(f"{who} proves other public values than the host computes")
        return result

    proofs = [scratch / "gyre.proof", scratch / "pipelined.proof"]
    ours = time(PIPELINE, "Gyre", "--repeats", repeats, "--export", proofs[0])
    pipelined = time(PIPELINE, "upstream's prover", "--upstreams-prover", "--export", proofs[1])
    require_equal(ours, pipelined, "segments", "segments", who="upstream's prover")
    if case.most_bytes:
        proofs.append(scratch / "lean.proof")
        lean = time(PIPELINE, "Gyre", "--memory", case.most_bytes, "--export", proofs[2])
        if lean["peak_bytes"] > case.most_bytes:
            raise BenchError(f"allowed {case.most_bytes} bytes, Gyre took {lean['peak_bytes']}")
        kept = {key: lean[key] for key in ("ms", "peak_bytes")}
        ours["in_less_memory"] = kept | {"segments": len(lean["segments"])}

    judged = [f"--verify={proof}" for proof in proofs]
    peer = time(OPENVM_SDK.program, "the peer", *judged, warm_up=case.peers_warm_up or case)
    require_equal(ours, peer, "segments", "segments")
    return beside(ours, OPENVM_SDK, peer) | {
        "log_rows": case.log_rows,
        "instructions": sum(ours["segments"]),
        "segments": len(ours["segments"]),
        "pipelined_peer_ms": pipelined["ms"],
        "peer_compiling_ms": peer["compiling_ms"],
    }
