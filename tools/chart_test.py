import json
import tempfile
import unittest
from dataclasses import asdict, replace
from pathlib import Path
from xml.etree import ElementTree

from bench_rows import STWO
from chart import Row, draw, duration, read_rows

FAST = Row("fibonacci", 22, "gpu", 20.0, STWO.name, 1600.0, "A <new> GPU & its host")
SLOW = replace(FAST, workload="keccak", device="cpu", ms=300.0, peer="openvm", peer_ms=200.0)


def read(records: object) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bench.json")
        path.write_text(json.dumps(records))
        return read_rows(path)


class ChartTest(unittest.TestCase):
    def test_bars_are_in_proportion_to_the_times_with_the_gpu_first(self) -> None:
        chart = ElementTree.fromstring(draw([SLOW, FAST]))
        gyre, peer = (
            [float(bar.attrib["width"]) for bar in chart.iterfind(f"*[@class='{side}']")]
            for side in ("gyre", "peer")
        )
        self.assertAlmostEqual(gyre[0] / peer[0], 20 / 1600, places=3)
        self.assertAlmostEqual(gyre[1] / peer[1], 300 / 200, places=3)

    def test_labels_give_wins_losses_peers_and_hardware(self) -> None:
        labels = set(ElementTree.fromstring(draw([FAST, SLOW])).itertext())
        expected = {
            "20.0 ms, 80.0\N{MULTIPLICATION SIGN} faster",
            "300 ms, 1.50\N{MULTIPLICATION SIGN} slower",
            "Gyre on the CPU, beside openvm",
            f"Gyre on the GPU, beside {STWO.name} on the CPU",
            "2²² rows",
            FAST.hardware,
        }
        self.assertEqual(expected - labels, set())

    def test_durations_have_three_digits(self) -> None:
        times = [duration(ms) for ms in (0.5, 99.96, 999.7, 123456)]
        self.assertEqual(times, ["0.500 ms", "100 ms", "1.00 s", "123 s"])

    def test_reads_the_benchmarks_rows_and_refuses_others(self) -> None:
        self.assertEqual(read([asdict(FAST) | {"stages": []}]), [FAST])
        self.assertRaisesRegex(ValueError, "no rows", read, [])
        self.assertRaisesRegex(ValueError, "row 1 has no 'workload'", read, [{}])
        self.assertRaisesRegex(ValueError, "positive", read, [asdict(FAST) | {"ms": 0}])
