"""`gyre-cairo worker`. `make cairo-conformance` runs it, with tests/cairo on the path."""

import json
import subprocess

from batch_test import lines_of, results_of
from nats_server import NatsServer
from support import BIN, DEVICE, SMALL, CairoTest, call, executable, gyre, scratch


class FleetTest(CairoTest):
    def test_a_worker_takes_the_submitters_flags_and_keeps_to_its_roots(self) -> None:
        file = scratch("jobs.jsonl")
        server = NatsServer(scratch("queue"))
        self.addCleanup(server.kill)
        command = [str(BIN / "gyre-cairo"), "worker", "--queue", server.url, "--device", DEVICE]
        params = SMALL.file()
        roots = [f"--root={path.parent}" for path in (file, params, executable())]
        worker = subprocess.Popen([*command, *roots], stderr=subprocess.PIPE)
        self.addCleanup(worker.kill)

        job = {"task": executable(), "arguments": [6, 7], "out": "proof"}
        file.write_text(lines_of([job, job | {"out": scratch("outside")}]))
        batch = call(
            "gyre-cairo", "batch", file, "--params", params, "--queue", server.url, timeout=900
        )
        self.assertEqual(batch.returncode, 2, batch.stderr)
        proved, refused = results_of(batch)
        self.assertTrue(proved["ok"], proved)
        self.assertIn("outside the folders", refused["error"])
        # Its receipt holds only if the worker had the same settings.
        file.write_text(lines_of([job]))
        self.assertTrue(results_of(gyre("batch", file, "--params", params))[0]["skipped"])

        worker.terminate()
        self.assertEqual(json.loads(worker.communicate()[1].splitlines()[-1])["event"], "stopped")
