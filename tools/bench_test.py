import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

# Stands for every program. Its proof is its size, and $FAULT says how Gyre goes wrong.
FAKE = """#!/bin/sh
name=${0##*/}
echo "$name $*" >>calls
if [ "$1" = trace ]; then
  exec echo '{"columns": {"rounds": ["a[0]", "a[1]"], "bytes": ["#uses1"]}, "public": {"n": 1}}'
fi
if [ -n "$GYRE_CACHE_DIR" ]; then
  echo >>"$GYRE_CACHE_DIR/runs"
  [ "$(wc -l <"$GYRE_CACHE_DIR/runs")" -ge 4 ] && [ "$FAULT" != no-compiler ] || pieces=1
fi
while [ $# -gt 0 ]; do
  case $1 in
    --device) device=$2 ;; --export | -o) file=$2 ;; --log-rows) size=$2 ;;
    --profile) profile=$2 ;; --segment) segment=$2 ;;
    --write-inputs) mkdir "$2" ;; --inputs) [ -d "$2" ] || exit 2 ;;
  esac
  shift
done
case $FAULT:$name:$device:$size in
  no-gpu:gyre:gpu:* | gpu-fails:gyre:gpu:12) exit 3 ;;
  terminated:gyre:gpu:12) kill -TERM $PPID ;;
  other-proof:gyre:gpu:*) size=0 ;;
  other-key:gyre:gpu:*) key=0 ;;
  other-trace:gyre:gpu:*) root=0 ;;
esac
[ -z "$file" ] || echo "$size" >"$file"
[ "$name" = gyre ] && ms=2 || ms=6
report='{"ms": '$ms', "runs_ms": [], "log_rows": 12, "cold_ms": 9, "upload_ms": 1,
         "key_hash": "'$key'", "trace_root": "'$root'", "settings": "default",
         "interpreted_pieces": '${pieces:-0}',
         "peak_bytes": 1, "stages": [{"name": "commit", "ms": 1}]}'
[ "$segment" = all ] || exec echo "$report"
while read -r _; do reports="$reports$report,"; done <"$profile"
echo '{"segments": ['"${reports%,}"']}'
"""


class BenchTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("gyre", "stwo-bench", "openvm-cpu-bench", "openvm-cuda-bench"):
            (self.folder / name).write_text(FAKE)
            (self.folder / name).chmod(0o755)

    def bench(self, fault: str, *arguments: str) -> tuple[int, str, list[str]]:
        """The exit code, the report, and the devices of the rows that were written."""
        command = [sys.executable, str(Path(__file__).resolve().with_name("bench.py"))]
        command += ["--gyre=gyre", "--peers=.", "--workloads=fibonacci", "--log-rows=12"]
        run = subprocess.run(
            ["env", "RETH_PROFILE=", "GYRE_CACHE_DIR=", f"FAULT={fault}", *command, *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
        )
        rows = json.loads((self.folder / "build/bench.json").read_text())
        return run.returncode, run.stdout, [row["device"] for row in rows]

    def test_rows_of_one_size_share_the_peer(self) -> None:
        code, report, devices = self.bench("none")
        self.assertEqual((code, devices), (0, ["cpu", "gpu"]))
        self.assertIn("3.00x", report)
        self.assertEqual((self.folder / "calls").read_text().count("stwo-bench fibonacci"), 1)

    def test_a_terminated_run_keeps_its_rows_and_leaves_no_scratch_files(self) -> None:
        scratch = self.folder / "scratch"
        scratch.mkdir()
        with mock.patch.dict(os.environ, TMPDIR=str(scratch)):
            code, _, devices = self.bench("terminated")
        self.assertEqual(list(scratch.iterdir()), [])
        self.assertEqual((code, devices), (128 + signal.SIGTERM, ["cpu"]))

    def test_rows_with_files_time_the_whole_command_once_its_kernels_are_cached(self) -> None:
        self.bench("none", "--workloads", "fibonacci", "keccak", "vm", "--devices=gpu")
        rows = json.loads((self.folder / "build/bench.json").read_text())
        self.assertEqual(["command" in row for row in rows], [True, True, False])
        runs = r"gyre prove .*--key .* --compile first\n(gyre prove .*proof\n){5}"
        self.assertRegex((self.folder / "calls").read_text(), runs)

    def test_sha256_is_set_against_gyres_cpu_and_hidden_against_revealed(self) -> None:
        code, _, devices = self.bench("none", "--workloads", "sha256", "sha256-hidden")
        self.assertEqual((code, devices), (0, ["gpu", "gpu"]))
        calls = r"sha256 --device cpu.*\n.*sha256 --device gpu.*--hide\n.*sha256 --device gpu.*12\n"
        self.assertRegex((self.folder / "calls").read_text(), calls)
        self.assertIn("the proofs differ", self.bench("other-proof", "--workloads=sha256")[1])

    def test_each_cold_command_has_an_empty_cache_and_is_repeated_until_that_is_full(self) -> None:
        code, report, _ = self.bench("none", "--workloads", "sha256-cold", "--repeats=2")
        self.assertEqual(code, 0)
        self.assertIn("number 4 finds all its kernels", report)
        calls = (self.folder / "calls").read_text()
        self.assertEqual(len(re.findall("gyre prove .* --device gpu", calls)), 8)
        self.assertNotRegex(calls, "--device gpu .* --compile")
        self.assertIn("not cached after", self.bench("no-compiler", "--workloads=sha256-cold")[1])

    def test_the_warm_command_stands_beside_its_floor_and_the_cpus_proof(self) -> None:
        self.assertEqual(self.bench("none", "--workloads=sha256-command")[0], 0)
        (row,) = json.loads((self.folder / "build/bench.json").read_text())
        self.assertGreater(min(row["ms"], row["peer_ms"], row["opening_ms"]), 0)
        in_turn = r"--compile first\n(gyre prove .*\ngyre devices .*\n){5}"
        self.assertRegex((self.folder / "calls").read_text(), in_turn)
        report = self.bench("other-proof", "--workloads=sha256-command")[1]
        self.assertIn("the proofs differ", report)

    def test_a_different_proof_fails(self) -> None:
        code, report, devices = self.bench("other-proof")
        self.assertEqual((code, devices), (1, ["cpu"]))
        self.assertIn("the proofs differ", report)

    def test_each_device_meets_its_own_backend_of_openvm(self) -> None:
        code, _, devices = self.bench("none", "--workloads=keccak")
        self.assertEqual((code, devices), (0, ["cpu", "gpu"]))
        calls = (self.folder / "calls").read_text()
        self.assertRegex(calls, "openvm-cpu-bench keccak.*\ngyre bench keccak --device cpu")
        self.assertRegex(calls, "openvm-cuda-bench keccak.*\ngyre bench keccak --device gpu")

    def test_different_keys_or_traces_fail(self) -> None:
        for fault, message in (("other-key", "keys differ"), ("other-trace", "traces differ")):
            code, report, devices = self.bench(fault, "--workloads=vm")
            self.assertEqual((code, devices), (1, ["cpu"]))
            self.assertIn(message, report)

    def test_reth_is_skipped_without_a_profile(self) -> None:
        code, report, devices = self.bench("none", "--workloads=reth")
        self.assertEqual((code, devices), (0, []))
        self.assertIn("skipped: set RETH_PROFILE", report)
        (self.folder / "block").touch()
        self.assertEqual(
            self.bench("none", "--workloads=reth", "--profile=block")[2], ["cpu", "gpu"]
        )

    def test_the_block_adds_up_its_application_segments(self) -> None:
        (self.folder / "block").write_text("{}\n" * 209)
        arguments = ["--workloads=reth-block", "--profile=block"]
        code, report, devices = self.bench("none", *arguments)
        self.assertEqual((code, devices), (0, ["gpu"]))
        self.assertRegex(report, r"reth-block +gpu +2\^12 +298.00 +894.00 +3.00x")
        code, report, devices = self.bench("other-trace", *arguments)
        self.assertEqual((code, devices), (1, []))
        self.assertIn("the traces of segment 0 differ", report)

    def test_a_missing_gpu_is_skipped_unless_required(self) -> None:
        code, report, devices = self.bench("no-gpu")
        self.assertEqual((code, devices), (0, ["cpu"]))
        self.assertIn("fibonacci on gpu: skipped", report)
        self.assertEqual(self.bench("no-gpu", "--require-gpu")[0], 1)

    def test_a_failing_gpu_is_not_taken_for_a_missing_one(self) -> None:
        self.assertEqual(self.bench("gpu-fails")[0], 1)

    def test_a_row_too_large_for_memory_is_skipped(self) -> None:
        code, report, devices = self.bench("none", "--log-rows=40")
        self.assertEqual((code, devices), (0, []))
        self.assertIn("skipped: it needs about", report)
