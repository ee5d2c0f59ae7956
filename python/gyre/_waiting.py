"""Runs the engine beside the caller's thread, which stays free for progress and for Ctrl-C."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from tqdm import tqdm

from gyre._core import Watch

Result = TypeVar("Result")

_REFRESH_SECONDS = 0.1


class _Helper(threading.local):
    """One thread for each caller's, since OpenMP starts a team for each thread that it meets."""

    def __init__(self) -> None:
        self.replace()

    def replace(self) -> None:
        self.executor = ThreadPoolExecutor(1, "gyre")


_helper = _Helper()
os.register_at_fork(after_in_child=_helper.replace)


def _has_audience() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def run(
    work: Callable[[Watch], Result], title: str, progress: bool | None, total: int | None = None
) -> Result:
    """Returns `work(watch)`. An interrupt is raised at once, and asks the work to stop."""
    watch = Watch()
    if not threading.main_thread().is_alive():
        return work(watch)  # The interpreter is ending, and starts no more work on threads.
    try:
        future = _helper.executor.submit(work, watch)
        if not wait([future], _REFRESH_SECONDS).done:
            with tqdm(
                desc=title,
                total=total,
                unit="proof",
                bar_format=None if total else "{desc} [{elapsed}{postfix}]",
                leave=False,
                disable=not (_has_audience() if progress is None else progress),
            ) as bar:
                while not wait([future], _REFRESH_SECONDS).done:
                    bar.update(watch.done - bar.n)
                    bar.set_postfix_str(watch.stage)
        return future.result()
    finally:
        watch.stop()
