"""`gyre-cairo batch`. The jobs library has tests of its own, in tests/cli."""

import json
from pathlib import Path
from typing import Any

from support import (
    SMALL,
    CairoTest,
    Params,
    Result,
    executable,
    gyre,
    pie,
    program,
    proof_of,
    scratch,
)

Job = dict[str, Any]


def lines_of(jobs: list[Job]) -> str:
    return "".join(json.dumps(job, default=str) + "\n" for job in jobs)


def results_of(result: Result) -> list[Job]:
    return [json.loads(line) for line in result.stdout.splitlines()]


class BatchTest(CairoTest):
    def setUp(self) -> None:
        self.file = scratch("jobs.jsonl")
        self.folder = self.file.parent

    def batch(self, jobs: list[Job], *flags: object) -> tuple[int, list[Job]]:
        self.file.write_text(lines_of(jobs))
        result = gyre("batch", self.file, "--params", SMALL.file(), *flags)
        self.assertEqual(len(results_of(result)), len(jobs), result.stderr)
        return result.returncode, results_of(result)

    def sum_of(self, arguments: object, out: str | Path, **more: object) -> Job:
        return {"task": executable(), "arguments": arguments, "out": out, **more}

    def test_each_job_has_its_own_task_and_a_failure_costs_no_other(self) -> None:
        endless = {"task": program("endless"), "out": "endless"}
        salted = Params(salt=5).file()
        code, results = self.batch([
            self.sum_of([6, 7], "first", id="first"),
            endless | {"arguments": {"stride": 0}, "max_steps": 1000},
            endless | {"arguments": {"stride": 1 << 40}, "out": "hungry"},
            self.sum_of([0, 1], "panic"),
            self.sum_of([1, 2], "typo", argument=1),
            {"task": pie("few_steps"), "out": "pie", "params": salted, "format": "binary"},
            {"task": program("few_steps"), "out": "last", "program_output": "output.json"},
        ])  # fmt: skip
        first, *failed, of_pie, last = results
        causes = ["limit of 1000 steps", "out of host memory", "the first is zero", "`argument`"]
        for result, cause in zip(failed, causes, strict=True):
            self.assertIn(cause, result["error"])
        self.assertEqual((code, first["id"], first["output"]), (3, "first", ["0xd", "0x2a"]))
        self.assertEqual((of_pie["bootloader"], last["attempts"]), ("simple", 1))
        names = {"jobs.jsonl", ".gyre-receipts", "first", "pie", "last", "output.json"}
        self.assertEqual({path.name for path in self.folder.iterdir()}, names)
        alone = proof_of(program("few_steps"), SMALL)
        self.assertEqual((self.folder / "last").read_bytes(), alone.read_bytes())
        self.assertEqual(json.loads((self.folder / "output.json").read_text()), ["0x2a"])

    def test_a_job_is_skipped_until_an_input_or_an_output_changes(self) -> None:
        given = self.folder / "arguments.json"
        given.write_text("[2, 3]")
        jobs = [self.sum_of(given.name, "a", program_output="a.json"), self.sum_of([4, 5], "b")]

        def outcomes() -> list[tuple[bool, str]]:
            return [(result["skipped"], result["output"][0]) for result in self.batch(jobs)[1]]

        self.assertEqual(outcomes(), [(False, "0x5"), (False, "0x9")])
        self.assertEqual(outcomes(), [(True, "0x5"), (True, "0x9")])
        (self.folder / "a.json").unlink()
        jobs[1]["arguments"] = [4, 6]
        self.assertEqual(outcomes(), [(False, "0x5"), (False, "0xa")])
        given.write_text("[2, 4]")
        self.assertEqual(outcomes(), [(False, "0x6"), (True, "0xa")])

    def test_no_output_replaces_another_jobs_input_or_output(self) -> None:
        given = self.folder / "arguments.json"
        given.write_text("[0, 0]")
        jobs = [
            self.sum_of([1, 2], given.name),
            self.sum_of(given.name, "taken"),
            self.sum_of([1, 2], "other", save_input="taken"),
        ]
        code, results = self.batch(jobs)
        self.assertIn("is one of the batch's inputs", results[0]["error"])
        self.assertIn("is also that of the job on line 2", results[2]["error"])
        self.assertEqual((code, given.read_text()), (2, "[0, 0]"))

    def test_a_stream_replaces_only_what_a_batch_has_written(self) -> None:
        (self.folder / "precious").write_text("notes")
        jobs = [self.sum_of([1, 2], "precious"), self.sum_of([1, 2], "new")]
        for is_again in (False, True):
            result = gyre(
                "batch", "-", "--params", SMALL.file(), input=lines_of(jobs), cwd=self.folder
            )
            refused, proved = results_of(result)
            self.assertIn("remove it first", refused["error"])
            self.assertEqual((proved["ok"], proved["skipped"]), (True, is_again))

    def test_a_worker_that_is_ended_is_started_again(self) -> None:
        endless = {"task": program("endless"), "arguments": {"stride": 0}, "out": "endless"}
        code, (slow, next_one) = self.batch([endless, self.sum_of([0, 1], "panic")], "--timeout", 1)
        self.assertEqual((code, slow["attempts"], slow["stage"]), (3, 3, "running"))
        self.assertIn("timeout of 1 second", slow["error"])
        self.assertIn("the first is zero", next_one["error"])
