"""The hardware that proves."""

import os
from typing import Literal, TypeVar

from gyre import _core
from gyre._errors import InvalidInput, warn
from gyre._waiting import run

Compile = Literal["background", "first", "never"]


def _options(memory: int | None, ranks: int, compile: Compile) -> _core.DeviceOptions:
    if compile not in _core.Compilation.__members__:
        raise InvalidInput(f"compile must be 'background', 'first' or 'never', not {compile!r}")
    if not isinstance(memory, int | None):
        raise TypeError("memory must be a whole number of bytes")
    return _core.DeviceOptions(memory, _core.Compilation[compile], ranks)


class Device:
    """The CPU or some GPUs, with the memory, kernels and commitments of their latest proofs.

    `choice` is "auto", "cpu", "gpu" or "gpu:N". Only "auto" falls back to the CPU, and warns.
    `memory` limits each rank's bytes, `ranks` splits each proof, and `compile` says when a GPU
    compiles an AIR's constraints. Threads may share a device, and then take turns.
    """

    def __init__(
        self,
        choice: str = "auto",
        *,
        memory: int | None = None,
        ranks: int = 1,
        compile: Compile = "background",
    ) -> None:
        options = _options(memory, ranks, compile)
        self._open = run(lambda _: _core.OpenDevice.open(choice, options), "opening", None)
        warn(self._open.notes())

    @staticmethod
    def shared(choice: str = "auto") -> "Device":
        """The one that calls use when they are given this name. It stays open."""
        return chosen(Device, choice)

    @property
    def name(self) -> str:
        """Such as "cpu" or "gpu:0"."""
        return self._open.name

    def trim(self) -> None:
        """Gives back the memory that it keeps for later proofs."""
        run(lambda _: self._open.trim(), "trimming", None)

    def __repr__(self) -> str:
        return f"<gyre.Device {self.name}>"


class Workers:
    """Devices that are open for batches, and stay warm from one to the next.

    `choice` may also list GPUs, as in "gpu:0,2", and "gpu" takes them all. By default there is a
    worker for each GPU, which holds up to four jobs at once: its `lanes`. The rest is as for
    `Device`.
    """

    def __init__(
        self,
        choice: str = "auto",
        *,
        workers: int | None = None,
        lanes: int | None = None,
        memory: int | None = None,
        ranks: int = 1,
        compile: Compile = "background",
    ) -> None:
        options = _options(memory, ranks, compile)
        self._open = run(
            lambda _: _core.OpenWorkers.open(choice, options, workers, lanes), "opening", None
        )
        warn(self._open.notes())

    @staticmethod
    def shared(choice: str = "auto") -> "Workers":
        """Those that batches use when they are given this name. They stay open."""
        return chosen(Workers, choice)

    @property
    def name(self) -> str:
        """Each worker's device."""
        return " ".join(self._open.names)

    def __repr__(self) -> str:
        return f"<gyre.Workers {self.name}>"


Hardware = TypeVar("Hardware", Device, Workers)

# By process, since a forked child cannot use its parent's.
_open_by_name: dict[tuple[int, type, str], Device | Workers] = {}


def chosen(kind: type[Hardware], choice: Hardware | str) -> Hardware:
    if isinstance(choice, kind):
        return choice
    if not isinstance(choice, str):
        raise TypeError(f"device must be a name such as 'gpu', or a gyre.{kind.__name__}")
    key = (os.getpid(), kind, choice)
    if key not in _open_by_name:
        opened = kind(choice)
        # "auto", "gpu" and "gpu:0" may be one device, which should have one pool of memory.
        same = _open_by_name.setdefault((os.getpid(), kind, opened.name), opened)
        _open_by_name.setdefault(key, same)
    found = _open_by_name[key]
    assert isinstance(found, kind)
    return found
