"""Every kind of task that an operator may hold, and how each runs."""

import json
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from support import (
    SMALL,
    CairoTest,
    call,
    executable,
    gyre,
    output_of,
    outputs_of,
    pie,
    program,
    proof_of,
    require_upstream_to_accept,
    run,
    saved,
    scratch,
    verdict_of,
    within,
)

PRIME = 2**251 + 17 * 2**192 + 1
WEIGHTED = {"weight": 3, "values": ["0x10", "0x4"]}


@cache
def privacy_bootloader() -> Path:
    """Upstream's file, less its debugging information, which takes seconds to parse."""
    output_of(call("cairo-runner", "bootloader", path := scratch("whole.json")))
    return saved("bootloader.json", json.loads(path.read_text()) | {"debug_info": None})


def parts_of(output: list[int]) -> list[list[int]]:
    """Each task's output, from a bootloader's."""
    parts, rest = [], output[1:]
    while rest:
        parts.append(rest[2 : rest[0]])
        rest = rest[rest[0] :]
    assert len(parts) == output[0]
    return parts


def prover_input(path: Path) -> dict[str, Any]:
    contents = dict(json.loads(path.read_text()))
    # Upstream takes these from a hash map.
    return contents | {"public_memory_addresses": sorted(contents["public_memory_addresses"])}


class ArgumentsTest(CairoTest):
    def test_an_executable_takes_values_as_scarb_does_or_a_file(self) -> None:
        file, windows = saved("a.json", ["0x6", 7]), saved("w", '["6", "7"]\r\n'.encode("utf-16"))
        for given in ("6,7", "0x6, 7", file, windows):
            self.assertEqual(outputs_of(executable(), "--arguments", given), [13, 42])
        self.assertEqual(outputs_of(executable(), "--arguments", "-1,2"), [1, PRIME - 2])

    def test_a_file_that_is_named_like_a_value_is_not_guessed_at(self) -> None:
        flags, folder = [executable(), "--arguments"], saved("6,7", [2, 3]).parent
        self.assert_fails(run(*flags, "6,7", cwd=folder), 2, "write ./6,7 for the file")
        for given, product in (("./6,7", "0x6"), ("6,7,", "0x2a")):
            self.assertEqual(
                json.loads(output_of(run(*flags, given, cwd=folder)))["output"][1], product
            )

    def test_an_argument_is_never_reduced(self) -> None:
        for value in (PRIME, PRIME + 7, -PRIME):
            for given in (f"1,{value}", saved("a.json", [1, value]), saved("a", [1, hex(value)])):
                self.assert_fails(run(executable(), "--arguments", given), 2, "item 2: ")
        self.assert_fails(run(executable(), "--arguments", "1,2.5"), 2, "2.5 is no integer")
        self.assert_fails(run(executable(), "--arguments", "a.json"), 2, "a.json: No such file")

    def test_a_panic_shows_its_data_and_a_wrong_number_of_arguments_says_so(self) -> None:
        cases = {
            "0,1": "panicked with 0x",
            "7": "1 argument, which is too few",
            "1,2,3": "too many",
        }
        for flags in ([], ["--bootloader", "simple"]):
            for given, message in cases.items():
                self.assert_fails(run(executable(), "--arguments", given, *flags), 2, message)
        self.assertIn("('the first is zero')", run(executable(), "--arguments", "0,1").stderr)

    def test_what_a_program_prints_is_kept_from_the_results(self) -> None:
        result = run(executable(), "--arguments", "6,7")
        self.assertEqual((len(result.stdout.splitlines()), result.stderr.count("[DEBUG]")), (1, 2))

    def test_hints_read_program_input(self) -> None:
        path, given = program("weighted_sum"), saved("input.json", WEIGHTED)
        self.assertEqual(
            verdict_of(proof_of(path, SMALL, "--arguments", given))["output"], ["0x3c"]
        )
        self.assert_fails(run(path), 2, "it needs a file of JSON (--arguments)")
        self.assert_fails(run(path, "--arguments", "7"), 2, "takes its program_input from a file")
        wrong = {
            'no key "values"': {"weight": 1},
            "not below the prime": WEIGHTED | {"weight": PRIME + 7},
            "an assertion failed": WEIGHTED | {"values": ["1"] * 101},
        }
        for message, contents in wrong.items():
            self.assert_fails(run(path, "--arguments", saved("input.json", contents)), 2, message)


class BootloaderTest(CairoTest):
    def setUp(self) -> None:
        self.tasks: list[dict[str, Any]] = [
            {"type": "CairoPiePath", "path": str(pie("ledger_small"))},
            {"type": "RunProgramTask", "path": str(program("few_steps"))},
            {"type": "Cairo1Executable", "path": str(executable()), "user_args_list": [6, 7]},
        ]
        for task, name in zip(self.tasks, ("blake", "pedersen", "poseidon"), strict=True):
            task["program_hash_function"] = name

    def test_a_list_gives_upstreams_prover_input_and_preimage(self) -> None:
        ours, theirs = scratch("input.json"), scratch("input.json")
        dump = scratch("preimage.json")
        contents = {
            "tasks": self.tasks,
            "single_page": False,
            "output_preimage_dump_path": str(dump),
        }
        tasks = saved("tasks.json", contents)
        output_of(call("cairo-runner", "adapt", privacy_bootloader(), theirs, "--input", tasks))
        expected = dump.rename(dump.with_name("theirs")).read_bytes()
        output = outputs_of(tasks, "--bootloader", "privacy", "--save-input", ours)
        self.assertTrue(prover_input(ours) == prover_input(theirs))
        self.assertEqual(dump.read_bytes(), expected)
        preimage = [int(word, 16) for word in json.loads(expected)]
        self.assertEqual(parts_of(preimage), [outputs_of(program("ledger_small")), [42], [13, 42]])
        self.assertEqual(outputs_of(ours), output)
        # Upstream's tools take the two in this order.
        self.assertEqual(outputs_of(privacy_bootloader(), "--arguments", tasks), output)

    def test_a_pie_is_proved_with_its_output_and_fact_topologies_as_files(self) -> None:
        output, topologies = scratch("output.json"), scratch("topologies.json")
        flags = ["--program-output", output, "--fact-topologies", topologies]
        proof = proof_of(pie("few_steps"), SMALL, *flags)
        require_upstream_to_accept(proof, SMALL)
        words = verdict_of(proof, "--program-output", output)["output"]
        self.assertEqual((parts_of([int(word, 16) for word in words]), len(words)), ([[42]], 4))
        pages = {"fact_topologies": [{"tree_structure": [1, 0], "page_sizes": [1]}]}
        self.assertEqual(json.loads(topologies.read_text()), pages)

    def test_an_executable_of_few_builtins_has_a_felt_array(self) -> None:
        proof, flags = scratch("proof"), ["--format", "cairo-serde", "--arguments", "6,7", "--json"]
        result = gyre("prove", executable(), "--params", SMALL.file(), "-o", proof, *flags)
        report = json.loads(output_of(result))
        self.assertEqual((report["bootloader"], report["output"][3:]), ("simple", ["0xd", "0x2a"]))
        self.assertIn("0x2a", json.loads(proof.read_text()))

    def test_the_simple_bootloader_simulates_builtins_that_have_no_table(self) -> None:
        for name in ("ecdsa", "keccak"):
            proof = proof_of(program(name), SMALL, "--bootloader", "simple")
            output = [int(word, 16) for word in verdict_of(proof)["output"]]
            self.assertEqual(output, outputs_of(pie(name)))

    def test_the_hash_function_and_the_layout_can_be_chosen(self) -> None:
        flags = [pie("few_steps"), "--program-hash-function"]
        hashes = {outputs_of(*flags, name)[2] for name in ("blake", "poseidon", "pedersen")}
        self.assertEqual(len(hashes), 3)
        layouts = [
            run(pie("few_steps"), "--layout", name) for name in ("all_cairo_stwo", "stwo_no_ecop")
        ]
        usual, simulating = (json.loads(output_of(result)) for result in layouts)
        self.assertEqual(usual["output"], simulating["output"])
        self.assertLess(usual["steps"], simulating["steps"])

    def test_a_lists_paths_are_relative_to_it(self) -> None:
        given = saved("arguments.json", ["0x2", "0x3"])
        given.with_name("program.json").write_bytes(executable().read_bytes())
        inline = json.loads(program("weighted_sum").read_text())
        tasks = [
            {"type": "Cairo1Executable", "path": "program.json", "user_args_file": given.name},
            {"type": "RunProgramTask", "program": inline, "program_input": WEIGHTED},
        ]
        path = given.with_name("tasks.json")
        path.write_text(json.dumps({"tasks": tasks}))
        self.assertEqual(parts_of(outputs_of(path)), [[5, 6], [60]])
        self.assert_fails(run(path, "--save-input", given), 2, "it is an input")
        path.write_text(json.dumps({"tasks": tasks, "fact_topologies_path": "program.json"}))
        self.assert_fails(run(path), 2, "it is an input")

    def test_mistakes_are_named(self) -> None:
        def list_of(**changes: object) -> Path:
            return saved("tasks.json", {"tasks": [self.tasks[2] | changes]})

        archive = scratch("photos.zip")
        zipfile.ZipFile(archive, "w").close()
        twice, packed = scratch("twice"), {"type": "CompositePackedOutput", "outputs": [1.5]}
        cases: list[tuple[list[object], str]] = [
            ([list_of(user_args=[1])], "`tasks.0.user_args` is unknown"),
            ([saved("tasks.json", {"tasks": []})], "has no task"),
            ([saved("tasks.json", {"tasks": [], "packed_outputs": [packed]})], "tasks.json: "),
            ([list_of(user_args_list=[1, PRIME])], "task 1: the arguments: item 2"),
            ([list_of(type="CairoPiePath")], "task 1: its file or its arguments are not"),
            ([list_of(program_hash_function="sha")], "pedersen, poseidon or blake"),
            ([list_of(), "--arguments", "1"], "takes no others"),
            ([archive], "no Cairo PIE"),
            ([saved("cut.zip", pie("few_steps").read_bytes()[:-30])], "no Cairo PIE"),
            ([pie("few_steps"), "--arguments", "1"], "takes no arguments"),
            ([pie("few_steps"), "--bootloader", program("few_steps")], "it is no bootloader"),
            ([privacy_bootloader()], "name it with --bootloader"),
            ([program("few_steps"), "--fact-topologies", twice], "has no fact topologies"),
            ([pie("few_steps"), "--save-input", twice, "--program-output", twice], "two outputs"),
        ]
        for arguments, message in cases:
            with self.subTest(message):
                self.assert_fails(run(*arguments), 2, message)
        self.assertFalse(twice.exists())


class LimitsTest(CairoTest):
    def endless(self, stride: int) -> list[object]:
        return [program("endless"), "--arguments", saved("input.json", {"stride": stride})]

    def test_a_run_may_take_its_limit_of_steps_and_no_more(self) -> None:
        path = program("few_steps")
        steps = json.loads(output_of(run(path)))["steps"]
        self.assertEqual(outputs_of(path, "--max-steps", steps), [42])
        self.assert_fails(run(path, "--max-steps", steps - 1), 2, f"limit of {steps - 1} steps")

    def test_an_endless_program_ends_at_a_limit(self) -> None:
        self.assert_fails(run(*self.endless(0), "--max-steps", 300_000), 2, "(--max-steps)")
        self.assert_fails(run(*self.endless(9), "--max-cells", 100_000), 2, "(--max-cells)")

    def test_a_lack_of_host_memory_is_an_error(self) -> None:
        self.assert_fails(run(*self.endless(1 << 40)), 3, "out of host memory")
        self.assert_fails(run(*self.endless(1 << 20), **within(1 << 30)), 3, "out of host memory")
        bomb = scratch("bomb.zip")
        with (
            zipfile.ZipFile(pie("few_steps")) as whole,
            zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as out,
        ):
            for name in whole.namelist():
                out.writestr(name, bytes(40 << 22) if name == "memory.bin" else whole.read(name))
        self.assert_fails(run(bomb, **within(600 << 20)), 3, "out of host memory")

    def test_the_other_programs_of_a_call_outlive_an_endless_one(self) -> None:
        folder = scratch("proofs")
        path, *flags = self.endless(1 << 40)
        flags += ["--params", SMALL.file(), "-o", folder]
        result = gyre(
            "prove", saved("empty.json", {"tasks": []}), path, program("few_steps"), *flags
        )
        self.assert_fails(result, 3, "2 of 3 tasks failed")
        self.assertEqual(verdict_of(folder / "few_steps.proof")["output"], ["0x2a"])
