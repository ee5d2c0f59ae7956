"""Write AIRs, and prove them on a GPU or the CPU for Stwo's and OpenVM's verifiers.

>>> air = gyre.Air.load("air.json")
>>> proof = gyre.prove(air, {"words": array}, public={"total": 7})
>>> gyre.verify(air, bytes(proof)).accepted
True
"""

from gyre import formula
from gyre._batch import Job, prove_batch
from gyre._checking import Report, WholeTraces, check, trace
from gyre._core import VERSION, Air, AirBuilder, Expr, Table, Word32, choose, pack
from gyre._devices import Device, Workers
from gyre._errors import DeviceError, Error, GyreWarning, InvalidInput, OutOfMemory, Unsatisfied
from gyre._proofs import Key, Proof, PublicValues, Statement, Verdict, verify
from gyre._proving import Settings, make_key, plan, prove

__version__ = VERSION

__all__ = [
    "Air",
    "AirBuilder",
    "Device",
    "DeviceError",
    "Error",
    "Expr",
    "GyreWarning",
    "InvalidInput",
    "Job",
    "Key",
    "OutOfMemory",
    "Proof",
    "PublicValues",
    "Report",
    "Settings",
    "Statement",
    "Table",
    "Unsatisfied",
    "Verdict",
    "WholeTraces",
    "Word32",
    "Workers",
    "check",
    "choose",
    "formula",
    "make_key",
    "pack",
    "plan",
    "prove",
    "prove_batch",
    "trace",
    "verify",
]
