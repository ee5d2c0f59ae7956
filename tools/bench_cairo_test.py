import contextlib
import io
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import bench
from bench_cairo import CAIRO_CASES
from performance import PAGES, RESULTS, render, trim

# Stands for every program. A proof is its program's text, and $FAULT says what goes wrong.
FAKE = r"""#!/bin/sh
name=${0##*/} task=$1
echo "$name $*" >>calls
if [ "$name" = stwo-cairo ]; then
  [ "$FAULT" != peer-fails ] || exit 2
  cp "$3" "$4/json"
  [ "$6" = 0 ] && ms=null || ms=600
  exec echo '{"ms": '$ms', "command": {"traces_ms": 300, "total_ms": 5000}}'
fi
if [ "$name" = stwo-privacy ]; then
  exec echo '{"ms": 900, "output": ["tx"]}'
fi
if [ "$task" = verify ]; then
  [ "$(cat "$4")" = "[\"$(tr '\n' n <"$2")\"]" ]
  exit
fi
for word; do
  case $last:$word in
    -o:* | --export:*) out=$word ;;
    --memory:*) memory=$word ;;
    *.json | *.zip) programs="$programs $word" ;;
  esac
  last=$word
done
n=$(grep -c '^gyre-cairo prove' calls)
[ "$FAULT:$task" != uneven:prove ] || case $n in 1) sleep 1 ;; 3) sleep 0.5 ;; esac
report='"steps": 1000, "cells": 9, "peak_bytes": 2e9, "stages": [{"name": "traces", "ms": 1}]'
case $task in
  bench) [ -n "$memory" ] && ms=40 || ms=30; report=$report', "cold_ms": 90, "ms": '$ms ;;
  prove) report=$report', "running_ms": '$n ;;
esac
for program in $programs; do
  file=$out
  if [ "$programs" != " $program" ]; then
    mkdir -p "$out"
    file=$out/$(basename "$program" .json).proof
  fi
  cp "$program" "$file"
  case $FAULT in "$task" | "prove-$n" | "${file##*/}" | "$memory") echo >>"$file" ;; esac
  echo "{$report}"
done
"""
WORKLOADS = sorted({case.name for case in CAIRO_CASES})


class CairoBenchTest(unittest.TestCase):
    def run_bench(self, fault: str, *arguments: str, host_bytes: int = 1 << 37) -> int:
        """Leaves `report`, `rows` and `calls`."""
        machine = bench.Machine("A machine", host_bytes, 78 << 30)
        argv = ["bench.py", "--gyre=gyre", "--peers=.", "--repeats=3", "--workloads", *arguments]
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
            contextlib.redirect_stdout(io.StringIO()) as report,
            mock.patch.dict(os.environ, FAULT=fault, RETH_PROFILE="", CAIRO_PIE="tx.zip"),
            mock.patch.object(sys, "argv", argv),
            mock.patch.object(bench, "inspect_machine", return_value=machine),
        ):
            for name in ("gyre", "gyre-cairo", "stwo-cairo", "stwo-privacy"):
                Path(name).write_text(FAKE)
                Path(name).chmod(0o755)
            Path("tx.zip").write_text("tx")
            Path("cairo").mkdir()
            for name in ("few_steps", "ledger", "ledger_large"):
                Path(f"cairo/{name}.json").write_text(name)
            code = bench.main()
            rows = json.loads(Path("build/bench.json").read_text())
            self.calls = Path("calls").read_text().replace(f"{Path.cwd()}/cairo/", "")
        self.report = report.getvalue()
        self.rows = {(row["workload"], row["device"]): row for row in rows}
        return code

    def test_no_run_is_made_twice(self) -> None:
        self.assertEqual(self.run_bench("none", *WORKLOADS), 0, self.report)
        self.assertEqual(len(self.rows), len(CAIRO_CASES))
        counts = {
            "stwo-cairo": 2,
            "gyre-cairo compile --device gpu": 1,
            "gyre-cairo bench ledger.json --device gpu --repeats 3": 1,
            "gyre-cairo bench ledger.json --device cpu --repeats 2": 1,
            "gyre-cairo bench tx.zip --device gpu --recursive": 1,
            "stwo-privacy tx.zip": 1,
            "gyre-cairo bench": 6,
            "gyre-cairo prove ledger.json --device gpu": 3,
            "gyre-cairo prove ledger.json --device cpu": 1,
            "gyre-cairo prove few_steps.json": 3,
            "gyre-cairo prove": 8,
        }
        self.assertEqual({start: self.calls.count(f"\n{start}") for start in counts}, counts)
        self.assertRegex(self.calls, r"stwo-cairo .* ledger.json .* --repeats 2\n")
        self.assertRegex(self.calls, r"stwo-cairo .* few_steps.json .* --repeats 0\n")
        self.assertLess(self.calls.index("cairo compile"), self.calls.index("cairo prove"))

    def test_each_row_has_the_peers_time_for_its_work_and_reaches_the_docs(self) -> None:
        self.run_bench("none", *WORKLOADS)
        on_gpu = {name: row for (name, device), row in self.rows.items() if device == "gpu"}
        times = {name: row["peer_ms"] for name, row in on_gpu.items() if "peer" in row}
        commands = dict.fromkeys(["cairo-command", "cairo-tiny", "cairo-stream"], 5000)
        self.assertEqual(
            times, {"cairo": 600, "cairo-from-input": 900, "cairo-recursive": 900} | commands
        )
        self.assertEqual(on_gpu["cairo"]["command"]["total_ms"], on_gpu["cairo-command"]["ms"])
        stream = on_gpu["cairo-stream"]
        self.assertAlmostEqual(stream["steps_per_second"] * stream["ms"] / 1e3, 1000)

        files = render(trimmed := trim(list(self.rows.values())))
        self.assertEqual(trim(json.loads(files[RESULTS])), trimmed)
        for expected in (
            "| `cairo-stream`, 32 runs of 1,000 steps | GPU |",
            "| `cairo-tiny` | stwo-cairo 1.3.0 on the CPU |  | 300 ms |",
            "| 30.0 ms | 900 ms | 30\N{MULTIPLICATION SIGN} faster |",
            "| `ledger`, 1,000 steps | No limit | 30.0 ms | 2.00 GB |\n"
            "| `ledger`, 1,000 steps | `22GiB` | 40.0 ms | 2.00 GB |\n"
            "| `ledger_large`, 1,000 steps | No limit | 30.0 ms | 2.00 GB |\n"
            "| `ledger_large`, 1,000 steps | `40GiB` | 40.0 ms | 2.00 GB |\n\n",
        ):
            self.assertIn(expected, files[PAGES[0]])

    def test_a_command_has_the_parts_of_its_median_run_and_no_warm_peer(self) -> None:
        self.run_bench("uneven", "cairo-command", "--devices=gpu")
        row = self.rows["cairo-command", "gpu"]
        self.assertEqual(row["command"], {"running_ms": 3, "total_ms": row["runs_ms"][2]})
        self.assertRegex(self.calls, r"stwo-cairo .* --repeats 0\n")

    def test_any_different_proof_fails_its_row(self) -> None:
        for fault, workload in (
            ("bench", "cairo"),
            ("prove", "cairo"),
            ("bench", "cairo-from-input"),
            ("prove", "cairo-tiny"),
            ("prove-2", "cairo-command"),
            ("run_31.proof", "cairo-stream"),
            ("22GiB", "cairo-22gib"),
            ("40GiB", "cairo-large-40gib"),
        ):
            with self.subTest(fault=fault, workload=workload):
                code = self.run_bench(fault, workload, "--devices=gpu")
                self.assertEqual((code, self.rows), (1, {}))
                self.assertIn("the proofs differ", self.report)

    def test_a_recursive_proof_must_be_of_the_peers_output(self) -> None:
        self.assertEqual((self.run_bench("bench", "cairo-recursive"), self.rows), (1, {}))
        self.assertIn("gyre-cairo verify", self.calls)

    def test_a_peer_that_failed_is_not_run_again(self) -> None:
        self.assertEqual(self.run_bench("peer-fails", "cairo", "cairo-command"), 1)
        self.assertEqual((self.rows, self.calls.count("\nstwo-cairo")), ({}, 1))

    def test_the_memory_rows_need_no_peer(self) -> None:
        self.assertEqual(self.run_bench("none", "cairo-memory", "cairo", host_bytes=1 << 34), 0)
        self.assertEqual(len(self.rows), 3)
        self.assertNotIn("\nstwo-cairo", self.calls)
        self.assertRegex(self.report, r"\ncairo-22gib +gpu +2\^23 +40.00 +90.0 +2.00\n")
        self.assertIn("cairo on gpu: skipped: it needs about", self.report)
