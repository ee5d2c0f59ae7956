#!/usr/bin/env python3
"""Proves a real Starknet transaction, and compares that with StarkWare's own proof of it."""

import argparse
import bz2
import sys
from pathlib import Path

from support import gyre, output_of, scratch, verdict_of

# The salt and the preprocessed trace's variant follow an extended proof's auxiliary openings.
TAIL_BYTES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="test_data/privacy of stwo-circuits at ff4673ba")
    folder, proof = parser.parse_args().folder, scratch("proof")
    flags = ["--bootloader", folder / "privacy_simple_bootloader_compiled.json"]
    flags += ["--params", folder / "prover_params.json", "--format", "binary", "-o", proof]
    output_of(gyre("prove", folder / "privacy_tx_cairo_pie.zip", *flags))
    ours, theirs = (bz2.decompress(path.read_bytes()) for path in (proof, folder / "proof.bin"))
    # Those openings are in no fixed order, but `verify` accepts only one set of them.
    if not (theirs.startswith(ours[:-TAIL_BYTES]) and theirs.endswith(ours[-TAIL_BYTES:])):
        sys.exit("the proofs differ")
    print(
        f"both have these {len(ours)} bytes, and the output",
        verdict_of(folder / "proof.bin")["output"],
    )


if __name__ == "__main__":
    main()
