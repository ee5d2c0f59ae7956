import contextlib
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import scaling

# One rank takes 80 ms. Rank R alone takes 1R ms over a fast link, and 3R over a slow one.
FAKE = """#!/bin/sh
[ "$1" = devices ] && exec echo '{"gpus": ['"$GPUS"']}'
echo "$*" >>"${0%/*}/calls"
while [ $# -gt 0 ]; do
  case $1 in --export) file=$2 ;; --ranks) ms=$((80 / $2)) ;; esac
  shift
done
[ -z "$GYRE_RECORD" ] || (set -C; echo "${GYRE_RECORD%%:*}" >"${GYRE_RECORD#*:}") || exit 2
[ -z "$GYRE_REPLAY" ] || read -r rank <"${GYRE_REPLAY#*:}"
[ "$rank" != 1 ] || [ -z "$SIGNAL" ] || kill -"$SIGNAL" $PPID
case $GYRE_REPLAY in 300:*) ms=1$rank ;; 25:*) ms=3$rank ;; esac
[ "$rank" = "$WRONG_RANK" ] && echo other >"$file" || echo proof >"$file"
echo '{"ms": '$ms', "peak_bytes": 1, "stages": []}'
"""


class ScalingTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.gyre, self.output = self.folder / "gyre", self.folder / "scaling.json"
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.gyre.write_text(FAKE)
        self.gyre.chmod(0o755)
        self.files = [f"--gyre={self.gyre}", f"--output={self.output}"]

    def scale(self, n_gpus: int, *arguments: str, wrong_rank: str = "none") -> int:
        if "ledger_large" in arguments:
            self.gyre.with_name("gyre-cairo").symlink_to(self.gyre)
        variables = {"GPUS": ",".join("0" * n_gpus), "WRONG_RANK": wrong_rank, "RETH_PROFILE": ""}
        with (
            mock.patch.dict(os.environ, variables),
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            code = scaling.main([*arguments, *self.files])
        keys = ("workload", "ranks", "ms", "one_rank_ms", "method")
        self.rows = [tuple(row[key] for key in keys) for row in json.loads(self.output.read_text())]
        self.report, self.calls = out.getvalue(), (self.folder / "calls").read_text()
        return code

    def test_one_gpu_projects_the_slowest_rank_and_says_what_it_skipped(self) -> None:
        self.assertEqual(self.scale(1), 0)
        expected = [
            ("fibonacci-large", 8, 17, 80, "projected on gpu:0, at 300 GB/s"),
            ("fibonacci-large", 8, 37, 80, "projected on gpu:0, at 25 GB/s"),
        ]
        self.assertEqual(self.rows, expected)
        self.assertRegex(self.report, "reth: skipped.*\nledger_large: skipped")

    def test_as_many_ranks_as_there_are_gpus_are_measured_with_their_upload(self) -> None:
        self.assertEqual(self.scale(2, "vm", "--ranks", "2", "4", "--links=300"), 0)
        expected = [
            ("vm", 2, 40, 80, scaling.MEASURED),
            ("vm", 4, 13, 80, "projected on gpu:0, at 300 GB/s"),
        ]
        self.assertEqual(self.rows, expected)
        self.assertEqual(self.calls.count("--start-in pinned"), 2)

    def test_the_long_ledger_is_held_to_small_gpus_only_when_it_is_split(self) -> None:
        self.assertEqual(self.scale(4, "ledger_large"), 0)
        self.assertEqual(self.rows, [("ledger_large", 4, 20, 80, scaling.MEASURED)])
        whole, split = self.calls.splitlines()
        self.assertRegex(split, "cairo/ledger_large.json .*--ranks 4 .*--memory 24000000000")
        self.assertNotIn("--memory", whole)

    def test_a_rank_that_makes_another_proof_fails_the_row(self) -> None:
        self.assertEqual(self.scale(0, "vm", wrong_rank="5"), 1)
        self.assertEqual(self.rows, [])
        self.assertRegex(self.report, "rank 4 at 25 GB/s: 34.0 ms\nvm: FAILED: the proofs differ")

    def signalled(self, sent: signal.Signals, *launcher: str) -> subprocess.CompletedProcess[str]:
        """The script gets the signal while it times rank 1."""
        variables = {"TMPDIR": str(self.scratch), "SIGNAL": str(sent.value), "WRONG_RANK": "none"}
        script = [sys.executable, "-B", "-E", scaling.__file__, "vm", "--links=300", *self.files]
        command = ["env", "--default-signal", *launcher, *script]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    def test_a_run_that_is_killed_has_shown_its_times(self) -> None:
        shown = self.signalled(signal.SIGKILL).stdout
        self.assertEqual(shown, "vm on one rank: 80.0 ms\n  rank 0 at 300 GB/s: 10.0 ms\n")

    def test_a_run_that_is_ended_leaves_no_record(self) -> None:
        for ending in (signal.SIGTERM, signal.SIGHUP):
            self.assertEqual(self.signalled(ending).returncode, 128 + ending)
            self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_run_under_nohup_outlives_a_hangup(self) -> None:
        self.assertEqual(self.signalled(signal.SIGHUP, "nohup").returncode, 0)
