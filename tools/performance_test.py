import json
import unittest
from xml.etree import ElementTree

from bench_cairo import STWO_CAIRO
from bench_common import Record
from bench_rows import OPENVM_CUDA
from chart import draw, duration
from performance import PAGES, RESULTS, render, trim

CAIRO: Record = {
    "workload": "cairo",
    "device": "gpu",
    "log_rows": 23,
    "ms": 20.0,
    "peer": STWO_CAIRO.name,
    "peer_ms": 1600.0,
    "hardware": "A CPU, 2 threads, 3.50 GB free; a GPU",
    "stages": [{"name": "tree", "ms": 1}, {"name": "fri", "ms": 4}, {"name": "tree", "ms": 2}],
    "command": {"running_ms": 1000, "writing_ms": 5, "total_ms": 3000},
    "peer_command": {"running_ms": 2000, "total_ms": 4000},
}
COMMAND = CAIRO | {"workload": "cairo-command", "steps": 6000, "ms": 3000, "peer_ms": 4000}
VM: Record = {key: CAIRO[key] for key in ("device", "log_rows", "hardware")} | {
    "workload": "vm",
    "ms": 300.0,
    "peer": OPENVM_CUDA.name,
    "peer_ms": 200.0,
    "peak_bytes": 3e9,
}


class PerformanceTest(unittest.TestCase):
    def test_the_docs_are_what_the_committed_results_give(self) -> None:
        for path, text in render(trim(json.loads(RESULTS.read_text()))).items():
            self.assertEqual(path.read_text("utf-8"), text, f"run tools/performance.py {RESULTS}")

    def test_the_page_shows_the_latest_of_each_row_and_says_what_is_missing(self) -> None:
        page = render(trim([CAIRO | {"ms": 77}, VM, CAIRO, COMMAND]))[PAGES[0]]
        for expected in (
            "- A CPU, 2 threads; a GPU\n\n",
            "| `cairo-command`, 6,000 steps | GPU | 3.00 s | 4.00 s, with stwo-cairo 1.3.0 on the",
            "| Gyre on the GPU | 1.00 s |  |  |  |  | 5.00 ms | 3.00 s |",
            "| 20.0 ms with the traces | 1.60 s without | 80\N{MULTIPLICATION SIGN} faster |",
            "on the GPU | 300 ms | 200 ms | 1.5\N{MULTIPLICATION SIGN} slower |",
            "| GPU |  |  | 3.00 GB |  |",
            "| tree | 3.00 ms |\n| fri | 4.00 ms |",
            "<!-- begin circle's stages -->\n\nThe latest run of the benchmark did not measure",
        ):
            self.assertIn(expected, page)
        self.assertNotIn("77.0 ms", page)

    def test_whole_jobs_lead_with_cairos_commands(self) -> None:
        keccak = VM | {"workload": "keccak", "command": {"total_ms": 500}}
        files = render(trim([keccak, CAIRO, COMMAND]))
        for page in PAGES:
            lines = r"--: \|\n\| `cairo-command`.*\n\| `keccak`.* 500 ms \| Not measured.*\n\n"
            self.assertRegex(files[page], lines)

    def test_bars_are_in_proportion_to_the_times(self) -> None:
        chart = ElementTree.fromstring(draw([CAIRO, VM]))
        gyre, peer = (
            [float(bar.attrib["width"]) for bar in chart.iterfind(f"*[@class='{side}']")]
            for side in ("gyre", "peer")
        )
        self.assertAlmostEqual(gyre[0] / peer[0], 20 / 1600, places=3)
        self.assertAlmostEqual(gyre[1] / peer[1], 300 / 200, places=3)

    def test_durations_have_three_digits(self) -> None:
        times = [duration(ms) for ms in (0.5, 99.96, 999.7, 123456)]
        self.assertEqual(times, ["0.500 ms", "100 ms", "1.00 s", "123 s"])
