"""From the arguments that a caller holds to those of the engine."""

import json
import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from gyre import _core
from gyre._devices import Device, chosen
from gyre._errors import InvalidInput

StrPath: TypeAlias = str | os.PathLike[str]
# Arrays, data frames, mappings of columns or bytes, by table or input. Or a folder of traces.
Traces: TypeAlias = Mapping[str, Any] | StrPath
Public: TypeAlias = Mapping[str, Any] | None

# DLPack's kDLCUDA.
_CUDA = 2


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes | bytearray):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else operator.index(value)


def to_json(values: Mapping[str, Any] | None) -> str:
    return json.dumps(dict(values or {}), default=_plain)


def _gpu_of(array: Any) -> str | None:
    if not hasattr(array, "__dlpack_device__") or isinstance(array, np.ndarray):
        return None
    kind, ordinal = array.__dlpack_device__()
    return f"gpu:{ordinal}" if kind == _CUDA else None


def _columns_of(table: Any) -> dict[str, Any] | None:
    if isinstance(table, Mapping):
        names = list(table)
    elif isinstance(table, np.ndarray):
        names = list(table.dtype.names or ())
    else:
        # Arrow's `columns` are arrays, and those of pandas and Polars are names.
        names = list(getattr(table, "column_names", getattr(table, "columns", ())))
    columns = {str(name): table[name] for name in names}
    if len(columns) < len(names):
        raise InvalidInput(f"a table has two columns of one name, among {names}")
    return columns if columns or isinstance(table, Mapping) else None


def _arrays_in(traces: Traces) -> Iterator[Any]:
    for table in traces.values() if isinstance(traces, Mapping) else ():
        yield from table.values() if isinstance(table, Mapping) else [table]


def device_for(device: Device | str, traces: Traces) -> Device:
    """A choice that leaves the GPU open takes the one that has the traces."""
    holders = filter(None, map(_gpu_of, _arrays_in(traces)))
    return chosen(Device, next(holders, device) if device in ("auto", "gpu") else device)


def _host_array(values: Any, origin: str) -> np.ndarray[Any, Any]:
    if isinstance(values, bytes):
        return np.frombuffer(values, np.uint8)
    if np.ma.is_masked(values):
        raise InvalidInput(f"{origin} has masked cells; fill them")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InvalidInput(f"{origin} is no array: {error}") from None
    if array.size == 0:
        return array.astype(np.uint8)
    if array.dtype.kind not in "biuf":
        raise InvalidInput(
            f"{origin} holds values of type {array.dtype}; expected integers or bools"
        )
    # DLPack can describe neither a foreign byte order nor the fields of packed records.
    if not array.dtype.isnative or any(stride % array.itemsize for stride in array.strides):
        return array.astype(array.dtype.newbyteorder("="))
    return array


def _array(values: Any, origin: str, device: Device | None) -> _core.Array:
    name = _gpu_of(values)
    if name is None:
        return _core.Array(_host_array(values, origin), None)
    gpu = (device if device is not None and device.name == name else Device.shared(name))._open
    return _core.Array(values.__dlpack__(stream=gpu.stream), gpu)


def _with_arrays_spread(columns: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A matrix stands for an array of columns."""
    for name, values in columns.items():
        if getattr(values, "ndim", 1) == 2 and values.shape[1] > 1:
            yield from ((f"{name}[{i}]", values[:, i]) for i in range(values.shape[1]))
        else:
            yield name, values


def require_air(air: object) -> None:
    if not isinstance(air, _core.Air):
        raise TypeError("air must be a gyre.Air, from Air.load(path) or a builder's build()")


def _table(
    table: Any, origin: str, device: Device | None
) -> _core.Array | list[tuple[str, _core.Array]]:
    columns = _columns_of(table)
    if columns is None:
        return _array(table, origin, device)
    return [
        (name, _array(values, f"{origin}[{name!r}]", device))
        for name, values in _with_arrays_spread(columns)
    ]


def make_job(
    air: _core.Air,
    traces: Traces,
    public: Public,
    *,
    key: _core.KeyFile | None = None,
    settings: Mapping[str, Any] | None = None,
    device: Device | None = None,
) -> _core.Job:
    """Call it on the caller's thread, whose current stream is the one that wrote the arrays."""
    require_air(air)
    if isinstance(traces, str | os.PathLike):
        return _core.Job(air, traces, to_json(public), to_json(settings), key)
    if not isinstance(traces, Mapping):
        raise TypeError("traces must be a folder, or a mapping such as {'table': array}")
    tables = {name: _table(each, f"traces[{name!r}]", device) for name, each in traces.items()}
    return _core.Job(air, tables, to_json(public), to_json(settings), key)
