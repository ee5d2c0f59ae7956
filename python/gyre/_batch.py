"""Many independent proofs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

from gyre import _core
from gyre._devices import Workers, chosen
from gyre._errors import Error
from gyre._inputs import Public, Traces, make_job
from gyre._proofs import Key, Proof, file_of
from gyre._proving import Settings, proof_of
from gyre._waiting import run


@dataclass(frozen=True)
class Job:
    """The arguments of one `prove`."""

    air: _core.Air
    traces: Traces = field(repr=False)
    public: Public = None
    key: Key | None = None
    settings: Settings | None = None


def _prepared(job: Job, defaults: Settings) -> _core.Job | Error:
    settings = {**defaults, **(job.settings or {})}
    try:
        return make_job(job.air, job.traces, job.public, key=file_of(job.key), settings=settings)
    except Error as error:
        return error


def prove_batch(
    jobs: Sequence[Job],
    *,
    device: Workers | str = "auto",
    progress: bool | None = None,
    **settings: Unpack[Settings],
) -> list[Proof | Error]:
    """Proves on every GPU at once. In the jobs' order, it gives each one's proof or its error.

    `settings` are those of a job that does not give its own.
    """
    if not isinstance(jobs, Sequence):
        # A generator that refills one array would have every job prove its last contents.
        raise TypeError("jobs must be a list, whose arrays do not change during the call")
    workers = chosen(Workers, device)._open
    prepared = [_prepared(job, settings) for job in jobs]
    ready = [job for job in prepared if not isinstance(job, Error)]
    outcomes = iter(
        run(lambda watch: _core.prove_batch(ready, workers, watch), "proving", progress, len(ready))
    )
    results = (job if isinstance(job, Error) else next(outcomes) for job in prepared)
    return [result if isinstance(result, Error) else proof_of(*result) for result in results]
