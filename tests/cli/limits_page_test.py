"""Goes past the limits of docs/reference/limits.md: each message must have the page's numbers."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[2] / "docs/reference/limits.md"
PROVE = "prove air.json . -o proof --device cpu "
SWIRL = PROVE + "--protocol swirl --reveal "
CIRCLE_FLAGS = ["pow-bits", "queries", "log-blowup", "log-last-layer", "log-lifting", "fold-step"]
PARAMS = """{"l_skip": 4, "n_stack": 7, "w_stack": 2048, "log_blowup": 1, "whir": {"k": 4,
  "rounds": [{"num_queries": 193}], "mu_pow_bits": 15, "query_phase_pow_bits": 20,
  "folding_pow_bits": 5, "proximity": "UniqueDecoding"}, "max_constraint_degree": 3,
  "logup": {"max_interaction_count": 2013265921, "log_max_message_length": 7, "pow_bits": 18}}"""
WIDE_TABLES = [{"name": f"t{i}", "columns": ["a[60000]"]} for i in range(99)]
JOB = '{"air": "air.json", "traces": ".", "out": "proof"}'


def air(n_tables: int = 1, bus: int = 0, lookup: Any = None, **members: Any) -> dict[str, str]:
    lookups = [{"bus": "b", "values": ["a"], "count": "a"} | (lookup or {})]
    table = {"name": "t", "columns": ["a"], "lookups": lookups} | members
    file = {"gyre_air": 1, "buses": {"b": bus}, "tables": [table] * n_tables}
    return {"air.json": json.dumps(file)}


def params(name: str, value: int) -> tuple[str, dict[str, str]]:
    text = re.sub(f'"{name}": \\d+', f'"{name}": {value}', PARAMS)
    return SWIRL + "--params params.json", {"params.json": text}


# By the page's heading and row: a command, and the files that differ from a small valid job's.
CASES: dict[str, dict[str, tuple[str, dict[str, str]]]] = {
    "Both protocols": {
        "AIR file": ("check huge .", {}),
        "Key file": (PROVE + "--key huge", {}),
        "File of public values": ("verify air.json t.csv --public huge", {}),
        "Proof file": ("inspect huge", {}),
        "Nesting in a JSON file": (PROVE, {"air.json": "[" * 999}),
        "Tables in an AIR": (PROVE, air(n_tables=5000)),
        "Columns in a table": (PROVE, air(columns=[f"a{i}" for i in range(70000)])),
        "Nesting of brackets and signs in an expression": (PROVE, air(constraints=["(" * 999])),
        "Exponent": (PROVE, air(constraints=["a^9999999999"])),
        "`weight`": (PROVE, air(lookup={"weight": 2**40})),
        "Values in a tuple": (PROVE, air(lookup={"values": ["a"] * 5000})),
        "Name or `id`": (PROVE, air(name="t" * 999)),
        "`rows` or `max_rows` in an AIR file": (PROVE, air(rows=2**40)),
        "Names and nodes that arrays and lets on other rows add to an AIR": (
            PROVE,
            {"air.json": json.dumps({"gyre_air": 1, "tables": WIDE_TABLES})},
        ),
        "Columns in a key of `row_of`": (
            PROVE,
            air(computed={"c": "row_of(" + ", ".join(["t.a, 0"] * 99) + ")"}),
        ),
        "Steps from one row of a computed value to another": (
            PROVE,
            air(computed={f"c{i}": f"next(c{i + 1})" for i in range(99)} | {"c99": "a"}),
        ),
        "Ranks": (PROVE + "--ranks 99", {}),
    },
    "Circle": {
        "Rows in a table": (PROVE, {"t.csv": "a\n0\n"}),
        "Row offset": (PROVE, air(constraints=["shift(a, 99999999)"])),
        "Bus number": (PROVE, air(bus=2**40)),
        **{f"`--{flag}`": (f"{PROVE} --{flag} 9999", {}) for flag in CIRCLE_FLAGS},
    },
    "SWIRL": {
        "`--log-stack` under `app`": (SWIRL + "--log-stack 99", {}),
        "Bus number": (SWIRL, air(bus=2**20)),
        "Values in a tuple, under a preset": (SWIRL, air(lookup={"values": ["a"] * 500})),
        "`--params` file": (SWIRL + "--params huge", {}),
        "`l_skip`": params("l_skip", 15),
        "`w_stack`": params("w_stack", 2**25),
        "`log_blowup`": params("log_blowup", 20),
        "`max_constraint_degree`": params("max_constraint_degree", 99),
        "`k`": params("k", 9),
        "`num_queries`": params("num_queries", 9999),
        "`mu_pow_bits`": params("mu_pow_bits", 31),
    },
    "Batches": {
        "File of jobs": ("batch huge", {}),
        "Line of jobs": ("batch jobs", {"jobs": " " * 99999 + JOB}),
        "`--workers`": ("batch jobs --workers 999", {}),
        "`--lanes`": ("batch jobs --lanes 999", {}),
    },
}


def numbers_in(text: str) -> set[int]:
    """In any of the forms 4,096, 2^20, 64 MiB, and a power of two less one."""
    shifts = {"": 0, "K": 10, "M": 20, "G": 30}
    found = re.findall(r"(2\^)?(\d+(?:,\d{3})*)(?: ([KMG])iB)?( \N{MINUS SIGN} 1)?", text)
    return {
        (2 ** int(digits) if power else int(digits.replace(",", "")) << shifts[unit]) - bool(less)
        for power, digits, unit, less in found
    }


class LimitsPageTest(unittest.TestCase):
    def test_messages_give_the_limits_of_the_page(self) -> None:
        sections = dict(part.split("\n", 1) for part in PAGE.read_text("utf-8").split("\n## "))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "huge").touch()
        os.truncate(folder / "huge", 2**31)
        for heading, cases in CASES.items():
            limits = dict(re.findall(r"^\| (.+?) \| (.+?) \|", sections[heading], re.MULTILINE))
            for what, (command, files) in cases.items():
                with self.subTest(heading=heading, what=what):
                    for name, text in (air() | {"t.csv": "a\n0\n0\n", "jobs": JOB} | files).items():
                        (folder / name).write_text(text)
                    words = [os.environ["GYRE_PROGRAM"], *command.split(), "--json"]
                    run = subprocess.run(words, cwd=folder, capture_output=True, text=True)
                    self.assertEqual(run.returncode, 2, run.stderr)
                    message, stated = json.loads(run.stdout)["error"], numbers_in(limits[what])
                    self.assertTrue(stated and stated <= numbers_in(message), (stated, message))


if __name__ == "__main__":
    unittest.main()
