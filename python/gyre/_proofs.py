"""Proofs, keys, and the verifier."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from gyre import _core
from gyre._inputs import Public, StrPath, require_air, to_json
from gyre._waiting import run


class PublicValues(dict[str, Any]):
    """Integers by name. The name of an array, such as "digest", gives a list of its elements."""

    def __missing__(self, name: str) -> list[int]:
        elements: list[int] = []
        while (element := f"{name}[{len(elements)}]") in self:
            elements.append(self[element])
        if not elements:
            raise KeyError(name)
        return elements

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or super().__contains__(f"{name}[0]")

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


@dataclass(frozen=True)
class Statement:
    """What a proof claims, besides its AIR. A table that is absent has the height None."""

    protocol: str
    public: PublicValues
    heights: dict[str, int | None]
    hiding: bool
    security_bits: int
    proven_bits: int
    settings: dict[str, Any]
    # These two under SWIRL.
    key_hash: str | None = None
    cached_roots: dict[str, list[str]] | None = None


def _statement_of(fields: dict[str, Any]) -> Statement:
    return Statement(**fields | {"public": PublicValues(fields["public"])})


class _File:
    _kind: type[_core.ProofFile] | type[_core.KeyFile]

    def __init__(self, file: Any) -> None:
        self._file = file

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Reads a file, which may be the program's."""
        return cls(cls._kind.load(path))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `bytes`."""
        return cls(cls._kind.from_bytes(bytes(data)))

    def save(self, path: StrPath) -> None:
        """Writes a file, atomically."""
        self._file.save(path)

    def export(self) -> bytes:
        """In the encoding of upstream's verifier, as `gyre export` writes it."""
        return bytes(self._file.export())

    @cached_property
    def statement(self) -> Statement:
        """What it says of itself. Only `verify` tells whether that is true."""
        return _statement_of(json.loads(self._file.statement()))

    def __bytes__(self) -> bytes:
        return bytes(self._file.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (bytes(self),)

    def __repr__(self) -> str:
        return f"<gyre.{type(self).__name__} {self.statement.protocol} {self.statement.heights}>"


class Proof(_File):
    """A well-formed proof. `bytes(proof)` is its file."""

    _kind = _core.ProofFile

    report: dict[str, Any] | None = None
    """The device, memory and stages of `gyre prove --json`. A proof that was read has none."""

    @property
    def public(self) -> PublicValues:
        """The public values that it claims, the computed ones too."""
        return self.statement.public


class Key(_File):
    """Pins an AIR, its settings, heights and fixed columns, and whether proofs hide."""

    _kind = _core.KeyFile


def file_of(key: Key | None) -> _core.KeyFile | None:
    if key is not None and not isinstance(key, Key):
        raise TypeError("key must be a gyre.Key, such as gyre.Key.load(path) gives")
    return None if key is None else key._file


@dataclass(frozen=True)
class Verdict:
    """True if the proof was accepted, and then it has a `statement`. Otherwise a `reason`."""

    statement: Statement | None
    reason: str

    @property
    def accepted(self) -> bool:
        return self.statement is not None

    @property
    def public(self) -> PublicValues:
        """The public values that were proved: none, if the proof was rejected."""
        return PublicValues() if self.statement is None else self.statement.public

    def __bool__(self) -> bool:
        return self.accepted


def verify(
    air: _core.Air,
    proof: Proof | bytes | bytearray | memoryview,
    *,
    public: Public = None,
    key: Key | None = None,
    min_security: int = _core.MIN_SECURITY_BITS,
) -> Verdict:
    """Gives a verdict on any bytes. Only a fault in the other arguments raises.

    The proof must have the values of `public`, and may have any for the rest. Without a key, the
    verifier commits to the AIR's fixed columns itself.
    """
    require_air(air)
    if not isinstance(proof, Proof | bytes | bytearray | memoryview):
        raise TypeError("proof must be a gyre.Proof or its bytes")
    arguments = (air, bytes(proof), to_json(public), file_of(key), min_security)
    result = json.loads(run(lambda _: _core.verify(*arguments), "verifying", None))
    statement = _statement_of(result["statement"]) if "statement" in result else None
    return Verdict(statement, result["reason"])
