"""What Gyre raises, and how it warns."""

import inspect
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of Gyre's exceptions. By itself, a failed self-check: a fault of the hardware."""


class Unsatisfied(Error):
    """The traces break the AIR. The message has the failures that `check` finds."""


class InvalidInput(Error, ValueError):
    """A wrong argument, or an unreadable file."""


class OutOfMemory(Error, MemoryError):
    """The work does not fit. `plan` shows the choices."""


class DeviceError(Error):
    """A GPU or its driver failed."""


class GyreWarning(UserWarning):
    """What an AIR may fail to prove, a weak proof, or a device that is slower than it could be."""


def warn(messages: Iterable[str]) -> None:
    """Blames the caller's line, however deep in this package the cause was found."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, GyreWarning, stacklevel=level)
