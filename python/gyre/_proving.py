"""One proof, its key and its plan."""

import json
from typing import Any, TypedDict, Unpack

from gyre import _core
from gyre._devices import Device
from gyre._errors import warn
from gyre._inputs import Public, StrPath, Traces, device_for, make_job
from gyre._proofs import Key, Proof, file_of
from gyre._waiting import run


class Settings(TypedDict, total=False):
    """The flags of `gyre prove`. With `reveal`, a proof may give its traces away."""

    reveal: bool
    # Circle's.
    hash: str
    pow_bits: int
    queries: int
    log_blowup: int
    fold_step: int
    log_last_layer: int
    log_lifting: int
    # SWIRL's.
    preset: str
    log_stack: int
    params: StrPath


def proof_of(file: _core.ProofFile, report: str) -> Proof:
    proof = Proof(file)
    proof.report = fields = json.loads(report)
    warn(fields.pop("warnings"))
    bits, least = proof.statement.security_bits, _core.MIN_SECURITY_BITS
    if bits < least:
        warn([f"the proof has {bits} bits of security, and by default `verify` wants {least}"])
    return proof


def prove(
    air: _core.Air,
    traces: Traces,
    public: Public = None,
    *,
    device: Device | str = "auto",
    key: Key | None = None,
    progress: bool | None = None,
    **settings: Unpack[Settings],
) -> Proof:
    """Proves that the traces satisfy the AIR, and verifies the proof. Otherwise `Unsatisfied`.

    `traces` maps each table and input to an array of the shape (rows, columns), a data frame, a
    mapping of columns, or bytes. It may also be a folder. Arrays may be on a GPU, and must not
    change during the call. Progress shows by default in a terminal or a notebook.
    """
    chosen = device_for(device, traces)
    job = make_job(air, traces, public, key=file_of(key), settings=settings, device=chosen)
    return proof_of(*run(lambda watch: _core.prove(job, chosen._open, watch), "proving", progress))


def make_key(
    air: _core.Air,
    traces: Traces | None = None,
    *,
    device: Device | str = "auto",
    progress: bool | None = None,
    **settings: Unpack[Settings],
) -> Key:
    """Makes a key for the traces' heights. Where the AIR gives them all, it needs no traces."""
    given = {} if traces is None else traces
    chosen = device_for(device, given)
    job = make_job(air, given, None, settings=settings, device=chosen)
    return Key(run(lambda watch: _core.make_key(job, chosen._open, watch), "keying", progress))


def plan(
    air: _core.Air,
    traces: Traces,
    public: Public = None,
    *,
    device: Device | str = "auto",
    key: Key | None = None,
    **settings: Unpack[Settings],
) -> dict[str, Any]:
    """Predicts a proof's memory and time, as `gyre plan --json` does."""
    chosen = device_for(device, traces)
    job = make_job(air, traces, public, key=file_of(key), settings=settings, device=chosen)
    return dict(json.loads(run(lambda _: _core.plan(job, chosen._open), "planning", None)))
