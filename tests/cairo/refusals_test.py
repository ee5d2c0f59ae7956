"""What gyre-cairo rejects, and what it refuses to prove."""

import bz2
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import (
    SMALL,
    CairoTest,
    Params,
    call,
    gyre,
    output_of,
    program,
    proof_of,
    require_upstream_to_accept,
    saved,
    scratch,
    try_to_prove,
    verdict_of,
)

P = 2**31 - 1


def changed(proof: Path, place: str, change: Callable[[Any], Any]) -> Path:
    whole = parent = json.loads(proof.read_text())
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("/"))
    for step in steps:
        parent = parent[step]
    parent[last] = change(parent[last])
    return saved("changed", whole)


class VerifierTest(CairoTest):
    def setUp(self) -> None:
        self.proof = proof_of(program("few_steps"), SMALL)

    def test_the_caller_may_accept_a_weak_proof_but_not_a_nonce_without_grinding(self) -> None:
        params = Params(pow_bits=0, queries=1)
        result, weak = try_to_prove(program("few_steps"), params)
        output_of(result)
        self.assertIn(f"`gyre-cairo verify` would reject {weak}: it has 0 bits", result.stderr)
        require_upstream_to_accept(weak, params)
        self.assert_fails(gyre("verify", weak), 1, "0 bits of security, and needs 88")
        self.assertEqual(verdict_of(weak, "--min-security", 0)["security_bits"], 0)
        other = changed(weak, "stark_proof/proof_of_work", lambda _: 1)
        self.assert_fails(gyre("verify", other, "--min-security", 0), 1, "unused nonce")

    def test_the_caller_fixes_the_program_and_the_parameters(self) -> None:
        verdict = verdict_of(self.proof)
        self.assertEqual(verdict_of(self.proof, "--program-hash", verdict["program_hash"]), verdict)
        self.assert_fails(gyre("verify", self.proof, "--program-hash", "0x1"), 1, "another program")
        others = Params(queries=81).file()
        self.assert_fails(gyre("verify", self.proof, "--params", others), 1, "other parameters")

    def test_a_hash_stands_for_a_program_of_all_builtins_unless_told(self) -> None:
        proof = proof_of(program("output_only"), SMALL)
        flags = ["verify", proof, "--program-hash", verdict_of(proof)["program_hash"]]
        self.assert_fails(gyre(*flags), 1, "another program")
        self.assert_fails(gyre(*flags, "--builtins", "output,pedersen"), 1, "another program")
        output_of(gyre(*flags, "--builtins", "output"))

    def test_a_thread_that_cannot_start_is_no_verdict(self) -> None:
        no_room = os.environ | {"RUST_MIN_STACK": str(2**60)}
        self.assert_fails(gyre("verify", self.proof, env=no_room), 3, "cannot start a thread")
        flags = ["-o", scratch("proof"), "--params", SMALL.file()]
        result = gyre("prove", program("few_steps"), *flags, env=no_room)
        self.assert_fails(result, 3, "cannot start a thread")

    def test_a_proof_cannot_make_the_verifier_commit(self) -> None:
        lifted = changed(self.proof, "stark_proof/config/lifting_log_size", lambda _: 30)
        self.assert_fails(gyre("verify", lifted), 2, "--params")

    def test_an_output_with_bits_that_are_not_proved_is_rejected(self) -> None:
        top_limb = "claim/public_data/public_memory/output/0/1/7"
        forged = changed(self.proof, top_limb, lambda limb: limb | 1 << 31)
        require_upstream_to_accept(forged, SMALL)
        self.assert_fails(gyre("verify", forged), 1, "a public value is not reduced")

    def test_each_change_is_rejected_for_its_own_reason(self) -> None:
        memory, stark = "claim/public_data/public_memory", "stark_proof"
        segments, fri = f"{memory}/public_segments", f"{stark}/fri_proof"
        unused = {"log_size": 4, "range_check_builtin_segment_start": 1}
        changes: list[tuple[str, Callable[[Any], Any], str]] = [
            (f"{stark}/commitments/0/0", lambda byte: byte ^ 1, "preprocessed root"),
            ("preprocessed_trace_variant", lambda _: "canonical", "preprocessed root"),
            (f"{stark}/config/fri_config/n_queries", lambda _: 2**40, "n_queries is"),
            ("channel_salt", lambda salt: salt + P, "salt is not reduced"),
            ("claim/ret_opcode/log_size", lambda log_rows: log_rows + 32, "height is out of range"),
            (f"{segments}/ecdsa/stop_ptr/value", lambda end: end + 2, "ecdsa builtin"),
            (
                "claim/range_check_builtin",
                lambda _: unused,
                "builtin that the program does not use",
            ),
            (f"{memory}/safe_call_ids/0", lambda word: word + P, "address is not reduced"),
            (f"{memory}/output", lambda _: [], "not the program's output segment"),
            ("claim/public_data/final_state/ap", lambda ap: ap + 1, "program's output segment"),
            (
                "interaction_claim/ret_opcode/claimed_sum/0/0",
                lambda word: word + P,
                "sum is not red",
            ),
            ("interaction_claim/ret_opcode", lambda _: None, "not those of its tables"),
            (f"{stark}/commitments", lambda roots: roots + roots[-1:], "number of trees"),
            (f"{fri}/last_layer_poly/coeffs", lambda list_: list_ * 2, "last FRI layer"),
            (f"{stark}/queried_values/1/0/0", lambda word: word + P, "a value is not reduced"),
            (f"{stark}/sampled_values/1/0/0/0/0", lambda word: word + P, "a value is not reduced"),
            # These are upstream's to find, and it panics on the last two.
            (f"{stark}/queried_values/1/0/0", lambda word: (word + 1) % P, "rejected"),
            (f"{memory}/program", lambda _: [], "rejected"),
            ("claim/memory_id_to_big", lambda _: None, "rejected"),
        ]
        for place, change, reason in changes:
            with self.subTest(place):
                self.assert_fails(gyre("verify", changed(self.proof, place, change)), 1, reason)

    def test_a_proof_of_another_revision_is_called_that_and_no_key_is_ignored(self) -> None:
        packed = proof_of(program("few_steps"), SMALL, "--format", "binary").read_bytes()
        proofs = {
            "the key `claim.opcodes` is unknown": changed(
                self.proof, "claim", lambda claim: claim | {"opcodes": {}}
            ),
            "`stark_proof.config.note`": changed(
                self.proof, "stark_proof/config", lambda config: config | {"note": "paid"}
            ),
            "missing field": changed(self.proof, "claim/public_data", lambda _: {}),
            "": saved("proof", bz2.compress(bz2.decompress(packed)[4:])),
        }
        for cause, proof in proofs.items():
            result = gyre("verify", proof)
            self.assert_fails(result, 1, "a proof of another revision of stwo-cairo")
            self.assertIn(cause, result.stderr)

    def test_the_caller_fixes_the_output(self) -> None:
        output_of(gyre("verify", self.proof, "--program-output", saved("output", ["0x2a"])))
        for other in ([], [43], [42, 0]):
            result = gyre("verify", self.proof, "--program-output", saved("output", other))
            self.assert_fails(result, 1, "another output")

    def test_damaged_files_are_rejected(self) -> None:
        text = self.proof.read_bytes()
        packed = proof_of(program("few_steps"), SMALL, "--format", "binary").read_bytes()
        plain = bz2.decompress(packed)
        damaged = [b"", b"\xff", text[:-9], text + b"{}", packed[:-9], packed + b"\0"]
        damaged += map(bz2.compress, [plain + b"\0", plain[:-1], b"\xff" * 8 + plain[8:]])
        for index, contents in enumerate(damaged):
            with self.subTest(index):
                self.assert_fails(gyre("verify", saved("proof", contents)), 1, "rejected")
        self.assert_fails(gyre("verify", saved("felts", ["0x1"])), 2, "a felt array")
        self.assert_fails(gyre("verify", scratch("missing")), 2, "missing: No such file")


class ProverTest(CairoTest):
    def assert_refused(self, path: Path, params: Params, message: str, *flags: object) -> None:
        result, out = try_to_prove(path, params, *flags)
        self.assert_fails(result, 2, message)
        self.assertEqual(list(out.parent.iterdir()), [])

    def test_builtins_without_tables_are_refused_by_name(self) -> None:
        for name in ("ecdsa", "keccak"):
            self.assert_refused(program(name), SMALL, f"uses the {name} builtin")
        self.assert_refused(program("builtins"), SMALL, "uses the ec_op builtin")
        without = Params("canonical_without_pedersen")
        self.assert_refused(program("ledger_small"), without, "uses the pedersen builtin")

    def test_bad_files_are_named(self) -> None:
        few_steps = program("few_steps")
        for contents in (b"", b"func main() {}", b"{}", b"[1]", few_steps.read_bytes()[:-9]):
            self.assert_refused(saved("bad.json", contents), SMALL, "bad.json: it is ")
        for encoding in ("utf-16-le", "utf-16-be"):
            unmarked = saved("wide.json", few_steps.read_text().encode(encoding))
            self.assert_refused(unmarked, SMALL, "nor UTF-16 with a byte-order mark")
        self.assert_refused(few_steps, Params(fold_step=0), "params.json: fold_step is 0")
        self.assert_refused(few_steps, Params(hash="sha\x1b"), "unknown variant `sha\\u{1b}`")

    def test_parameters_of_other_revisions_get_defaults_or_are_refused_by_name(self) -> None:
        path, whole = program("few_steps"), json.loads(SMALL.file().read_text())
        fri = {"log_blowup_factor": 1, "n_queries": SMALL.queries}
        pcs = {"pow_bits": SMALL.pow_bits, "fri_config": fri}
        old = {"preprocessed_trace": "canonical_small", "channel_salt": None, "pcs_config": pcs}
        proof = scratch("proof")
        output_of(gyre("prove", path, "--params", saved("old.json", old), "-o", proof))
        self.assertEqual(proof.read_bytes(), proof_of(path, SMALL).read_bytes())
        # Without a `pcs_config` they are valid, and have upstream's 26 bits of grinding.
        least = saved("least.json", {"preprocessed_trace": "canonical_small"})
        self.assert_fails(gyre("verify", proof, "--params", least), 1, "other parameters")
        refused = {
            "`opt_n_id_to_big_components`": whole | {"opt_n_id_to_big_components": None},
            "`pcs_config.min_lifting_log_size`": {"pcs_config": pcs | {"min_lifting_log_size": 0}},
            "`fri_config`": {"fri_config": fri},
            "missing field `pow_bits`": {"pcs_config": {"fri_config": fri}},
        }
        for name, contents in refused.items():
            result = gyre("prove", path, "--params", saved("new.json", contents), "-o", proof)
            self.assert_fails(result, 2, name)

    def test_a_prover_input_of_another_revision_is_called_that(self) -> None:
        path = scratch("input.json")
        output_of(call("cairo-runner", "adapt", program("few_steps"), path))
        newer = changed(path, "memory", lambda memory: memory | {"inst_cache": []})
        for other in (newer, changed(path, "memory", lambda _: {})):
            self.assert_refused(other, SMALL, "of another revision")

    def test_a_false_run_gets_no_proof(self) -> None:
        path = scratch("input.json")
        output_of(call("cairo-runner", "adapt", program("few_steps"), path))
        false = changed(path, "state_transitions/final_state/pc", lambda pc: pc + 1)
        result, out = try_to_prove(false, SMALL)
        self.assert_fails(result, 1, "the run is not valid")
        self.assertFalse(out.exists())

    def test_a_step_outside_the_memory_is_bad_input(self) -> None:
        path = scratch("input.json")
        output_of(call("cairo-runner", "adapt", program("few_steps"), path))
        step = "state_transitions/casm_states_by_opcode/ret_opcode/0"
        wild = changed(path, f"{step}/fp", lambda _: 1 << 28)
        self.assert_refused(wild, SMALL, "an index lies outside")

    def test_no_input_is_replaced_under_any_name(self) -> None:
        path = saved("program.json", program("few_steps").read_bytes())
        params, arguments = SMALL.file(), saved("arguments", b"1")
        flags = ["--params", params, "--arguments", arguments]
        for file in (path, params, arguments):
            contents, hard, soft = file.read_bytes(), scratch("hard"), scratch("soft")
            hard.hardlink_to(file)
            soft.symlink_to(file)
            for out in (file, hard, soft):
                self.assert_fails(gyre("prove", path, *flags, "-o", out), 2, "it is an input")
                self.assert_fails(gyre("bench", path, *flags, "--export", out), 2, "it is an input")
            self.assertEqual(file.read_bytes(), contents)
        with path.open() as source:
            result = gyre("prove", "/dev/stdin", "-o", path, stdin=source)
        self.assert_fails(result, 2, "it is an input")
        in_the_way = saved("program.proof", b"1")
        flags = ["-o", in_the_way.parent, "--arguments", in_the_way]
        result = gyre("prove", path, program("few_steps"), *flags)
        self.assert_fails(result, 2, "it is an input")

    def test_an_output_that_cannot_be_kept_is_refused_first(self) -> None:
        path = program("few_steps")
        self.assert_fails(gyre("prove", path, path, "-o", scratch("proofs")), 2, "have one name")
        self.assert_fails(gyre("prove", path, "-o", scratch("no") / "proof"), 2, "no/proof: ")
