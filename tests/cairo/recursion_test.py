"""The recursive proof is stwo-privacy-prove's, and its verifier accepts it."""

import json
from functools import cache
from pathlib import Path

from support import (
    SMALL,
    CairoTest,
    call,
    digest,
    gyre,
    needs_full_build,
    output_of,
    outputs_of,
    pie,
    program,
    saved,
    scratch,
    verdict_of,
)

# The start of the SHA-256 of upstream's proof, for a build that lacks its prover.
RECORDED = "c136f0e31ce584903aa1d984434f81ec"


@cache
def proof_and_output() -> tuple[Path, Path]:
    proof, output = scratch("proof"), scratch("output.json")
    output_of(
        gyre("prove", pie("two_transfers"), "--recursive", "-o", proof, "--program-output", output)
    )
    return proof, output


class RecursionTest(CairoTest):
    def test_it_has_upstreams_bytes_and_the_simple_bootloaders_output(self) -> None:
        proof, output = proof_and_output()
        self.assertEqual(digest(proof), RECORDED)
        verdict = verdict_of(proof, "--program-output", output)
        self.assertEqual(
            [int(word, 16) for word in verdict["output"]], outputs_of(pie("two_transfers"))
        )
        self.assertEqual(verdict["security_bits"], 88)

    @needs_full_build
    def test_the_recorded_digest_is_upstreams(self) -> None:
        output_of(call("stwo-privacy", pie("two_transfers"), proof := scratch("proof")))
        self.assertEqual(digest(proof), RECORDED)

    def test_another_output_and_any_other_bytes_are_rejected(self) -> None:
        proof, output = proof_and_output()
        self.assert_fails(gyre("verify", proof), 2, "give that too (--program-output)")
        other = saved("output.json", [*json.loads(output.read_text())[:-1], 43])
        self.assert_fails(gyre("verify", proof, "--program-output", other), 1, "of another output")
        whole, empty_frame = proof.read_bytes(), bytes.fromhex("502a4d1800000000")
        changes = {
            "version 1.4.1": whole[:1] + b"\4" + whole[2:],
            "bytes after its end": whole + empty_frame,
            "cut short": whole[:-1],
            "it is false": whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:],
        }
        for cause, contents in changes.items():
            result = gyre("verify", saved("proof", contents), "--program-output", output)
            self.assert_fails(result, 1, cause)
        result = gyre("verify", proof, "--program-output", output, "--min-security", 89)
        self.assert_fails(result, 1, "it has 88 bits")

    def test_what_the_circuit_cannot_verify_is_refused(self) -> None:
        flags = ["--recursive", "-o", scratch("proof")]
        result = gyre("prove", program("opcodes"), *flags)
        self.assert_fails(result, 2, "the circuit lacks its table generic_opcode")
        result = gyre("prove", program("few_steps"), *flags)
        self.assert_fails(result, 2, "use both the pedersen and the poseidon builtin")
        result = gyre("prove", pie("two_transfers"), *flags, "--params", SMALL.file())
        self.assert_fails(result, 2, "has its own parameters")
