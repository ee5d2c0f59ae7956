"""gyre-cairo's proofs are stwo-cairo's, and both verifiers accept them."""

import filecmp
import itertools
import json
import unittest
from pathlib import Path

from support import (
    DEPTH,
    DEVICE,
    Params,
    call,
    gyre,
    output_of,
    program,
    proof_of,
    saved,
    scratch,
    upstream,
    upstream_proofs,
    verdict_of,
)

SMALL = Params()
CASES = [
    ("few_steps", SMALL),
    ("opcodes", Params(hash="blake2s_m31", salt=7, fold_step=3, log_lifting=22, samples_all=True)),
    ("ledger_small", Params(log_blowup=2, queries=40, log_last_layer=3)),
    ("builtins", Params("canonical", pow_bits=26, queries=70)),
    ("few_steps", Params("canonical_without_pedersen", "blake2s_m31")),
    ("opcodes", Params(hash="poseidon252", salt=42)),
]


class EqualityTest(unittest.TestCase):
    def assert_same(self, ours: Path, theirs: Path) -> None:
        self.assertTrue(filecmp.cmp(ours, theirs, shallow=False), "the proofs differ")

    def need(self, params: Params) -> None:
        if params.depth() > DEPTH:
            self.skipTest("it needs a greater CAIRO_DEPTH")

    def test_each_case_has_upstreams_bytes_and_passes_both_verifiers(self) -> None:
        for name, params in CASES:
            with self.subTest(f"{name} {params}"):
                self.need(params)
                proof = proof_of(program(name), params)
                self.assert_same(proof, upstream_proofs(name, params) / "json")
                output_of(upstream(params, "verify", proof, "json"))
                self.assertEqual(verdict_of(proof, "--params", params.file())["security_bits"], 96)

    def test_the_cases_use_every_table(self) -> None:
        self.need(Params("canonical"))
        proofs = [proof_of(program(name), p) for name, p in CASES if p.depth() <= DEPTH]
        claims = [json.loads(proof.read_text())["claim"] for proof in proofs]
        unused = [table for table in claims[0] if all(claim[table] is None for claim in claims)]
        self.assertEqual((len(claims[0]), unused), (1 + 68, []))

    def test_every_format_is_upstreams(self) -> None:
        path, theirs = program("few_steps"), upstream_proofs("few_steps", SMALL)
        verdict = verdict_of(proof_of(path, SMALL))
        self.assertEqual(verdict["output"], ["0x2a"])
        for name in ("cairo-serde", "binary"):
            self.assert_same(proof_of(path, SMALL, "--format", name), theirs / name)
        extended = proof_of(path, SMALL, "--format", "extended-binary")
        output_of(upstream(SMALL, "compare", extended, theirs / "extended-binary"))
        for proof in (extended, theirs / "binary"):
            self.assertEqual(verdict_of(proof), verdict)

    def test_bytes_ignore_ranks_and_memory(self) -> None:
        name, params = CASES[2]
        for flags in (["--ranks", 4], ["--memory", "500MiB"], ["--ranks", 2, "--memory", "200MiB"]):
            with self.subTest(flags):
                if "200MiB" in flags and DEVICE != "cpu":
                    self.skipTest("a GPU runs out of memory in so small a budget")
                proof = proof_of(program(name), params, *flags)
                self.assert_same(proof, upstream_proofs(name, params) / "json")

    def test_several_inputs_share_one_preprocessing_and_outlive_a_failure(self) -> None:
        prover_input, folder = scratch("input.json"), scratch("proofs")
        output_of(call("stwo-cairo", "adapt", program("few_steps"), prover_input))
        windows = saved("windows.json", program("few_steps").read_text().encode("utf-16"))
        inputs = [prover_input, program("ecdsa"), windows]
        result = gyre("prove", *inputs, "-o", folder, "--params", SMALL.file(), "--json")
        first, failed, last = map(json.loads, result.stdout.splitlines())
        self.assertEqual((result.returncode, failed["ok"]), (1, False))
        self.assertLess(10 * last["preprocessing_ms"], first["preprocessing_ms"])
        self.assertEqual({file.name for file in folder.iterdir()}, {"input.proof", "windows.proof"})
        for proof in folder.iterdir():
            self.assert_same(proof, upstream_proofs("few_steps", SMALL) / "json")

    def test_an_executable_takes_its_arguments(self) -> None:
        executable = Path(__file__).with_name("programs") / "executable.json"
        proof = proof_of(executable, SMALL, "--arguments", saved("arguments", ["0x6", "0x7"]))
        output_of(upstream(SMALL, "verify", proof, "json"))
        self.assertEqual(verdict_of(proof)["output"], ["0xd", "0x2a"])

    def test_a_program_may_declare_only_the_builtins_that_it_uses(self) -> None:
        proof = proof_of(program("output_only"), SMALL)
        output_of(upstream(SMALL, "verify", proof, "json"))
        self.assertEqual(verdict_of(proof)["builtins"], ["output"])

    def test_the_verifier_knows_the_root_of_each_variant_and_hash(self) -> None:
        variants = ["canonical_small", "canonical_without_pedersen", "canonical"]
        for variant, name in itertools.product(variants, ["blake2s", "blake2s_m31", "poseidon252"]):
            with self.subTest(f"{variant} {name}"):
                params = Params(variant, name)
                self.need(params)
                proof = proof_of(program("few_steps"), params)
                self.assertEqual(verdict_of(proof)["output"], ["0x2a"])
