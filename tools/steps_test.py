import re
import subprocess
import unittest
from pathlib import Path

SCRIPT = """
set -euo pipefail
source "$0"
all_steps=(broken large)
run_step() {
  case $1 in
    broken) false; echo went on ;;
    large) python3 -c 'import time; held = b"x" * 500_000_000; time.sleep(0.6); print("ran")' ;;
  esac
}
run_steps "$@"
"""


def run(*steps: str) -> subprocess.CompletedProcess[str]:
    command = ["bash", "-c", SCRIPT, str(Path(__file__).with_name("steps.sh")), *steps]
    return subprocess.run(command, capture_output=True, text=True)


class StepsTest(unittest.TestCase):
    def test_a_failure_ends_its_step_and_fails_the_run_but_the_next_is_measured(self) -> None:
        result = run()
        self.assertEqual((result.returncode, result.stdout), (1, "ran\n"))
        self.assertTrue(result.stderr.endswith("failed: broken\n"), result.stderr)
        seconds, gigabytes = re.findall(r"large +passed +(\d+) s, .* (\S+) GB", result.stderr)[0]
        self.assertGreaterEqual(int(seconds), 1)
        self.assertGreaterEqual(float(gigabytes), 0.5)

    def test_an_unknown_step_is_refused_before_any_runs(self) -> None:
        result = run("large", "larg")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("no step named larg;", result.stderr)
