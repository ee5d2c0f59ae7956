"""Proves and verifies with an installed package, given the folder of examples."""

import hashlib
import runpy
import sys
from pathlib import Path

import gyre

package = Path(gyre.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

builder = runpy.run_path(f"{sys.argv[1]}/sha256/make_air.py")["sha256_air"]()
for protocol in ("circle", "swirl"):
    air = builder.build(protocol=protocol)
    proof = gyre.prove(air, {"message": b"abc"}, reveal=protocol == "swirl")
    assert bytes(gyre.verify(air, bytes(proof)).public["digest"]) == hashlib.sha256(b"abc").digest()
