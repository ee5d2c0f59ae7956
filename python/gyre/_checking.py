"""Looking at traces without proving them."""

import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gyre import _core
from gyre._inputs import Public, Traces, make_job
from gyre._proofs import Key, PublicValues, file_of
from gyre._waiting import run


@dataclass(frozen=True)
class Report:
    """True if the traces satisfy the AIR. The warnings say what the AIR may fail to prove."""

    failures: list[str]
    warnings: list[str]

    def __bool__(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        verdict = "the traces satisfy the AIR" if self else "the traces break the AIR"
        return "\n".join([*(f"warning: {each}" for each in self.warnings), *self.failures, verdict])


def check(
    air: _core.Air,
    traces: Traces,
    public: Public = None,
    *,
    key: Key | None = None,
    progress: bool | None = None,
) -> Report:
    """Evaluates every constraint and lookup, and probes for cells that none of them binds."""
    job = make_job(air, traces, public, key=file_of(key))
    return Report(**json.loads(run(lambda _: _core.check(job), "checking", progress)))


@dataclass(frozen=True)
class WholeTraces:
    """Read-only arrays by table and then by column, so `DataFrame(tables[name])` shows one."""

    tables: dict[str, dict[str, NDArray[np.uint32]]]
    public: PublicValues


def trace(
    air: _core.Air, traces: Traces, public: Public = None, *, progress: bool | None = None
) -> WholeTraces:
    """Gives every column, padded, with the fixed and the computed ones."""
    job = make_job(air, traces, public)
    tables, values = run(lambda _: _core.trace(job), "computing", progress)
    return WholeTraces({name: dict(columns) for name, columns in tables}, PublicValues(values))
