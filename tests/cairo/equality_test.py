"""gyre-cairo's proofs are stwo-cairo's, and both verifiers accept them."""

import itertools
import json
import re
import unittest
from pathlib import Path

from support import (
    DEPTH,
    DEVICE,
    IS_LEAN,
    SMALL,
    Params,
    Result,
    call,
    digest,
    gyre,
    needs_full_build,
    output_of,
    program,
    proof_of,
    require_upstream_to_accept,
    saved,
    scratch,
    try_to_prove,
    upstream,
    upstream_proofs,
    verdict_of,
)

CASES = [
    ("few_steps", SMALL),
    ("opcodes", Params(hash="blake2s_m31", salt=7, fold_step=3, log_lifting=22, samples_all=True)),
    ("ledger_small", Params(log_blowup=2, queries=40, log_last_layer=3)),
    ("builtins", Params("canonical", pow_bits=26, queries=70)),
    ("few_steps", Params("canonical_without_pedersen", "blake2s_m31")),
    ("opcodes", Params(hash="poseidon252", salt=42)),
]
# The start of the SHA-256 of upstream's proofs, for a build that lacks its prover.
RECORDED = {
    (*CASES[0], "json"): "4e795504b89aabbd66cfa2dfcaae75ef",
    (*CASES[0], "cairo-serde"): "90410e7183605bbfbda16f2b79d39ba7",
    (*CASES[0], "binary"): "41b07728226e61a273d58e6ccd5b0d2e",
    (*CASES[1], "json"): "8db92632d267e2075e5e3b6da817df03",
    (*CASES[2], "json"): "176598f08f49f63f978fbddf0de81ba0",
    (*CASES[5], "json"): "0771dc37146d21816fdc130bc62a7cf4",
}


class EqualityTest(unittest.TestCase):
    def assert_upstreams(self, proof: Path, name: str, params: Params, form: str = "json") -> None:
        if IS_LEAN:
            self.assertEqual(digest(proof), RECORDED[name, params, form])
        else:
            self.assertEqual(digest(proof), digest(upstream_proofs(name, params) / form))

    def need(self, params: Params) -> None:
        if params.depth() > DEPTH:
            self.skipTest("it needs a greater CAIRO_DEPTH")

    @needs_full_build
    def test_the_recorded_digests_are_upstreams(self) -> None:
        for (name, params, form), recorded in RECORDED.items():
            with self.subTest(f"{name} {params} {form}"):
                self.need(params)
                self.assertEqual(digest(upstream_proofs(name, params) / form), recorded)

    def test_each_case_has_upstreams_bytes_and_passes_both_verifiers(self) -> None:
        for name, params in CASES:
            with self.subTest(f"{name} {params}"):
                self.need(params)
                proof = proof_of(program(name), params)
                self.assert_upstreams(proof, name, params)
                require_upstream_to_accept(proof, params)
                verdict = verdict_of(proof, "--params", params.file())
                least = 88 if params.depth() == 0 else 84  # The field costs tall tables a few bits.
                self.assertIn(verdict["security_bits"], range(least, 90))

    def test_the_cases_use_every_table(self) -> None:
        self.need(Params("canonical"))
        proofs = [proof_of(program(name), p) for name, p in CASES if p.depth() <= DEPTH]
        claims = [json.loads(proof.read_text())["claim"] for proof in proofs]
        unused = [table for table in claims[0] if all(claim[table] is None for claim in claims)]
        self.assertEqual((len(claims[0]), unused), (1 + 68, []))

    def test_every_format_is_upstreams(self) -> None:
        path = program("few_steps")
        verdict = verdict_of(proof_of(path, SMALL))
        self.assertEqual(verdict["output"], ["0x2a"])
        for form in ("cairo-serde", "binary"):
            self.assert_upstreams(proof_of(path, SMALL, "--format", form), *CASES[0], form)
        for form in ("binary", "extended-binary"):
            self.assertEqual(verdict_of(proof_of(path, SMALL, "--format", form)), verdict)

    @needs_full_build
    def test_an_extended_proof_has_upstreams_contents(self) -> None:
        ours = proof_of(program("few_steps"), SMALL, "--format", "extended-binary")
        output_of(upstream(SMALL, "compare", ours, upstream_proofs(*CASES[0]) / "extended-binary"))

    def bytes_needed(self, result: Result) -> int:
        """The planner's refusal names no stage, since none has begun."""
        found = re.search(r"out of memory: .* needs at least (\d+) bytes", result.stderr)
        assert found and "in stage" not in result.stderr, result.stderr
        self.assertEqual(result.returncode, 3)
        return int(found[1])

    def test_bytes_ignore_ranks_and_memory(self) -> None:
        name, params = CASES[2]
        for ranks, budget in ((4, 0), (1, 500 << 20), (2, 200 << 20)):
            with self.subTest(ranks=ranks, budget=budget):
                flags = ["--ranks", ranks, *(["--memory", budget] if budget else [])]
                result, proof = try_to_prove(program(name), params, *flags)
                # A GPU needs more working memory than the CPU.
                if result.returncode != 0 and ranks == 2 and DEVICE != "cpu":
                    self.assertGreater(self.bytes_needed(result), budget)
                else:
                    output_of(result)
                    self.assert_upstreams(proof, name, params)

    def test_too_small_a_budget_is_refused_with_one_that_suffices(self) -> None:
        path, folder = program("few_steps"), scratch("proofs")
        result, proof = try_to_prove(path, SMALL, "--memory", "1MiB")
        least = self.bytes_needed(result)
        self.assertFalse(proof.exists())
        # The second proof follows the first one's plan, beside the tree that the first has left.
        inputs = [path, saved("again.json", path.read_bytes())]
        flags = ["-o", folder, "--params", SMALL.file(), "--memory", least, "--json"]
        first, second = map(json.loads, output_of(gyre("prove", *inputs, *flags)).splitlines())
        for line in (first, second):
            self.assertIn(line["peak_bytes"], range(least // 2, least + 1))
            self.assert_upstreams(Path(line["out"]), *CASES[0])

    def test_a_prover_input_gives_its_programs_proof(self) -> None:
        prover_input = scratch("input.json")
        output_of(call("cairo-runner", "adapt", program("few_steps"), prover_input))
        self.assert_upstreams(proof_of(prover_input, SMALL), *CASES[0])

    def test_several_inputs_share_one_preprocessing_and_outlive_a_failure(self) -> None:
        name, folder = "a\x7f\x9b\u202eb", scratch("proofs")
        windows = saved(f"{name}.json", program("few_steps").read_text().encode("utf-16"))
        inputs = [program("few_steps"), program("ecdsa"), windows]
        result = gyre("prove", *inputs, "-o", folder, "--params", SMALL.file(), "--json")
        first, failed, last = map(json.loads, result.stdout.splitlines())
        self.assertEqual((result.returncode, failed["ok"]), (2, False))
        self.assertLess(10 * last["preprocessing_ms"], first["preprocessing_ms"])
        self.assertTrue(result.stdout.replace("\n", "").isprintable(), ascii(result.stdout))
        self.assertEqual(last["out"], str(folder / f"{name}.proof"))
        self.assertEqual({file.stem for file in folder.iterdir()}, {"few_steps", name})
        for proof in folder.iterdir():
            self.assert_upstreams(proof, *CASES[0])

    def test_a_program_may_declare_only_the_builtins_that_it_uses(self) -> None:
        proof = proof_of(program("output_only"), SMALL)
        require_upstream_to_accept(proof, SMALL)
        self.assertEqual(verdict_of(proof)["builtins"], ["output"])

    def test_the_verifier_knows_the_root_of_each_variant_and_hash(self) -> None:
        variants = ["canonical_small", "canonical_without_pedersen", "canonical"]
        for variant, name in itertools.product(variants, ["blake2s", "blake2s_m31", "poseidon252"]):
            with self.subTest(f"{variant} {name}"):
                params = Params(variant, name)
                self.need(params)
                proof = proof_of(program("few_steps"), params)
                self.assertEqual(verdict_of(proof)["output"], ["0x2a"])
