#!/usr/bin/env python3
"""Prints src/gyre/math/poseidon252_constants.hpp."""

import hashlib

MODULUS = 2**251 + 17 * 2**192 + 1
HALF_FULL_ROUNDS = 4
PARTIAL_ROUNDS = 83

HEADER = """#pragma once

// Made by tools/poseidon252_constants.py.

#include "gyre/math/felt252.hpp"

namespace gyre {

// One constant for each S-box, in order of use and in Montgomery form.
#ifdef __CUDACC__
__constant__ const Felt252 kHadesConstants[] = {
#else
inline constexpr Felt252 kHadesConstants[] = {
#endif"""


def published_constant(index: int) -> int:
    return int.from_bytes(hashlib.sha256(f"Hades{index}".encode()).digest(), "big")


def sbox_constants() -> list[int]:
    """A constant that meets no S-box passes through the linear layer into the next round's."""
    constants: list[int] = []
    carried = [0, 0, 0]
    for round_index in range(2 * HALF_FULL_ROUNDS + PARTIAL_ROUNDS):
        a, b, c = (carried[i] + published_constant(3 * round_index + i) for i in range(3))
        if HALF_FULL_ROUNDS <= round_index < HALF_FULL_ROUNDS + PARTIAL_ROUNDS:
            constants.append(c)
            carried = [3 * a + b, a - b, a + b]
        else:
            constants += [a, b, c]
            carried = [0, 0, 0]
    return constants


def main() -> None:
    print(HEADER)
    for constant in sbox_constants():
        montgomery = (constant << 256) % MODULUS
        limbs = ", ".join(f"0x{montgomery >> 64 * i & (2**64 - 1):016x}" for i in range(4))
        print(f"    {{{{{limbs}}}}},")
    print("};\n\n}  // namespace gyre")


if __name__ == "__main__":
    main()
