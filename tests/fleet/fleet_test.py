"""`gyre worker` and `gyre batch --queue`, as an operator runs them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from nats_server import NatsServer, free_port, wait_for
from processes import children_of

PROGRAM = os.environ["GYRE_PROGRAM"]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
QUICK = ["--pow-bits", "4", "--preset", "test"]

Json = dict[str, Any]


def job(example: str, out: str, **more: object) -> Json:
    return {"air": f"{example}/air.json", "traces": f"{example}/traces", "out": out, **more}


def slow_job(out: str) -> Json:
    """Seconds of work in many stages, from no traces."""
    return job("tall", out)


class Process:
    """The program, with its output in files."""

    def __init__(self, test: "Fleet", *words: str | Path, **variables: str) -> None:
        folder = Path(tempfile.mkdtemp(dir=test.scratch))
        self.out, self.errors = folder / "out", folder / "errors"
        with self.out.open("w") as out, self.errors.open("w") as errors:
            self.popen = subprocess.Popen(
                [PROGRAM, *words],
                cwd=test.root,
                stdout=out,
                stderr=errors,
                env=os.environ | {"OMP_NUM_THREADS": "1"} | variables,
            )
        test.addCleanup(self.kill)

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()

    def end(self) -> int:
        return self.popen.wait(240)

    def results(self) -> list[Json]:
        return [json.loads(line) for line in self.out.read_text().split("\n")[:-1]]

    def events(self, kind: str) -> list[Json]:
        lines = map(json.loads, self.errors.read_text().split("\n")[:-1])
        return [line for line in lines if line["event"] == kind]

    def outcomes(self) -> list[str]:
        return [event["outcome"] for event in self.events("job")]


class Worker(Process):
    def __init__(self, test: "Fleet", *flags: str | Path) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        words = ["worker", "--queue", test.server.url, "--device", "cpu", "--metrics", self.address]
        super().__init__(test, *words, *flags)
        wait_for(lambda: self.events("ready"))

    def page(self, path: str) -> tuple[int, str]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{self.address}{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def is_busy(self) -> bool:
        return "gyre_jobs_running 0" not in self.page("/metrics")[1]


class Fleet(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.scratch / "root"
        shutil.copytree(EXAMPLES, self.root)
        (self.root / "tall/traces").mkdir(parents=True)
        table = {
            "name": "t",
            "rows": 1 << 20,
            "columns": [],
            "computed": {"x": "row"},
            "free": ["x"],
        }
        (self.root / "tall/air.json").write_text(json.dumps({"gyre_air": 1, "tables": [table]}))
        self.start_server()

    def start_server(self, *flags: str | Path) -> None:
        self.server = NatsServer(Path(tempfile.mkdtemp(dir=self.scratch)), *flags)
        self.addCleanup(self.server.kill)

    def submit(self, jobs: list[Json], *flags: str, **variables: str) -> Process:
        (self.root / "jobs").write_text("".join(json.dumps(each) + "\n" for each in jobs))
        return Process(
            self, "batch", "jobs", "--queue", self.server.url, *QUICK, *flags, **variables
        )

    def is_verified(self, each: Json) -> bool:
        words = ["verify", each["air"], each["out"], "--min-security", "0"]
        return Process(self, *words, "--protocol", each.get("protocol", "circle")).end() == 0

    def test_200_jobs_outlast_workers_the_server_and_the_submitter(self) -> None:
        kinds = [
            job("fibonacci", ""),
            job("vm", "", settings={"queries": 100}),
            job("range_check", "", protocol="swirl"),
            job("two_protocols", "", protocol="swirl"),
            job("power_chains", ""),  # Hidden, so no two are equal.
        ]
        jobs = [kinds[i % 5] | {"out": f"p{i}", "id": i} for i in range(200)]

        def wait_for_proofs(count: int) -> None:
            wait_for(lambda: len(list(self.root.glob("p[0-9]*"))) >= count)

        workers = [Worker(self) for _ in range(3)]
        batch = self.submit(jobs)
        wait_for_proofs(20)
        batch.kill()
        workers.pop(0).kill()
        batch = self.submit(jobs)
        workers.append(Worker(self))
        wait_for_proofs(70)
        self.server.kill()
        self.assertLess(len(batch.results()), 200)
        self.server.start()
        wait_for_proofs(130)
        workers.pop(0).kill()
        workers.append(Worker(self))

        self.assertEqual(batch.end(), 0, batch.errors.read_text())
        self.assertEqual(
            [(r["id"], r["ok"]) for r in batch.results()], [(i, True) for i in range(200)]
        )
        (self.root / "local").write_text(
            "".join(json.dumps(kinds[i] | {"out": f"l{i}"}) + "\n" for i in range(4))
        )
        self.assertEqual(Process(self, "batch", "local", "--device", "cpu", *QUICK).end(), 0)
        for i, each in enumerate(jobs):
            if i % 5 == 4:
                self.assertTrue(self.is_verified(each), i)
            else:
                proofs = [(self.root / name).read_bytes() for name in (each["out"], f"l{i % 5}")]
                self.assertTrue(proofs[0] == proofs[1], i)

    def test_a_silent_workers_job_moves_on_and_is_written_once(self) -> None:
        silent = Worker(self)
        batch = self.submit([slow_job("p")])
        wait_for(silent.is_busy)
        silent.popen.send_signal(signal.SIGSTOP)
        stopped = time.monotonic()
        other = Worker(self)
        wait_for(other.is_busy)
        self.assertLess(time.monotonic() - stopped, 30)
        self.assertEqual(batch.end(), 0)
        written = (self.root / "p").read_bytes()
        silent.popen.send_signal(signal.SIGCONT)
        wait_for(silent.outcomes)
        self.assertEqual((silent.outcomes(), batch.results()[0]["attempts"]), (["abandoned"], 2))
        self.assertTrue((self.root / "p").read_bytes() == written)
        self.assertIn("gyre_retries_total 1", other.page("/metrics")[1])

    def test_a_worker_that_wakes_to_the_proof_leaves_its_result_alone(self) -> None:
        silent = Worker(self)
        (prover,) = children_of(silent.popen.pid)
        os.kill(prover, signal.SIGSTOP)
        self.addCleanup(os.kill, prover, signal.SIGCONT)
        batch = self.submit([job("fibonacci", "p")])
        wait_for(silent.is_busy)
        silent.popen.send_signal(signal.SIGSTOP)
        Worker(self)
        self.assertEqual(batch.end(), 0)
        for process in (prover, silent.popen.pid):
            os.kill(process, signal.SIGCONT)
        wait_for(silent.outcomes)
        self.assertEqual(silent.outcomes(), ["abandoned"])

    def test_sigterm_drains_and_the_monitor_follows(self) -> None:
        worker = Worker(self)
        self.assertEqual(self.submit([job("fibonacci", "first")]).end(), 0)
        wait_for(worker.outcomes)
        self.assertEqual(worker.page("/health"), (200, "ok\n"))
        self.assertEqual(worker.page("/jobs")[0], 404)
        for line in (
            'gyre_jobs_total{outcome="proved"} 1',
            "gyre_job_waiting_seconds_count 1",
            'gyre_stage_seconds_total{stage="fri"}',
            'gyre_device_peak_bytes{device="cpu"}',
        ):
            self.assertIn(line, worker.page("/metrics")[1])
        batch = self.submit([slow_job("p")])
        wait_for(worker.is_busy)
        worker.popen.terminate()
        wait_for(lambda: worker.page("/health") == (503, "draining\n"))
        self.assertEqual((worker.end(), batch.end(), batch.results()[0]["attempts"]), (0, 0, 1))

    def test_cancelling_stops_a_running_job_and_a_waiting_one(self) -> None:
        jobs = [slow_job(f"p{i}") for i in range(6)]
        worker = Worker(self)
        batch = self.submit(jobs)
        wait_for(worker.is_busy)
        worker.popen.send_signal(signal.SIGSTOP)
        wait_for(lambda: "no worker is live" in batch.errors.read_text())
        self.assertEqual(self.submit(jobs, "--cancel").end(), 0)
        worker.popen.send_signal(signal.SIGCONT)
        self.assertEqual(batch.end(), 3)
        self.assertEqual(["cancelled" in result["error"] for result in batch.results()], [True] * 6)
        wait_for(lambda: not worker.is_busy())
        self.assertEqual(list(self.root.glob("p[0-9]")), [])

    def test_cancelling_one_job_spares_the_others(self) -> None:
        jobs = [job("fibonacci", f"p{i}") for i in range(5)]
        batch = self.submit(jobs)
        wait_for(lambda: "no worker is live" in batch.errors.read_text())
        self.assertEqual(self.submit(jobs[2:3], "--cancel").end(), 0)
        Worker(self)
        self.assertEqual(batch.end(), 3)
        self.assertEqual([each["ok"] for each in batch.results()], [True, True, False, True, True])

    def test_a_result_from_before_the_stream_of_jobs_is_not_taken(self) -> None:
        worker = Worker(self)
        self.assertEqual(self.submit([job("fibonacci", "p")]).end(), 0)
        worker.kill()
        self.assertIs(self.server.ask_jet_stream("STREAM.DELETE.GYRE_JOBS")["success"], True)
        batch = self.submit([job("vm", "p")])
        wait_for(lambda: "no worker is live" in batch.errors.read_text())
        self.assertEqual(self.submit([job("vm", "p")], "--cancel").end(), 0)
        self.assertEqual(batch.end(), 3)

    def test_a_stream_that_another_client_makes_first_is_used(self) -> None:
        request = "STREAM.CREATE.GYRE_RESULTS"
        rivals: list[Json] = []

        def get_in_first(data: bytes) -> None:
            if request.encode() in data and not rivals:
                stream = {"name": "GYRE_RESULTS", "subjects": ["gyre.results.>", "gyre.attempts.>"]}
                rivals.append(self.server.ask_jet_stream(request, stream))

        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(60)
            self.server.url = f"nats://127.0.0.1:{listener.getsockname()[1]}"
            batch = self.submit([job("vm", "p")], "--cancel")
            self.server.relay(listener.accept()[0], get_in_first)
        self.assertEqual((batch.end(), len(rivals)), (0, 1), batch.errors.read_text())

    def test_a_stream_that_cannot_be_made_is_reported(self) -> None:
        self.server.ask_jet_stream("STREAM.CREATE.OTHER", {"name": "OTHER", "subjects": ["gyre.>"]})
        batch = self.submit([job("vm", "p")])
        self.assertEqual(batch.end(), 3)
        self.assertIn("subjects overlap", batch.errors.read_text())

    def test_a_job_keeps_to_the_roots_and_spares_other_files(self) -> None:
        outside = self.scratch / "root-not"
        shutil.copytree(self.root / "vm", outside)
        (self.root / "link").symlink_to(outside)
        for name in ("linked_fixed", "linked_trace", "named_fixed"):
            shutil.copytree(outside, self.root / name)
        for name in ("linked_fixed/program.csv", "linked_trace/traces/cpu.csv"):
            (self.root / name).unlink()
            (self.root / name).symlink_to(outside / name.split("/", 1)[1])
        air = self.root / "named_fixed/air.json"
        air.write_text(air.read_text().replace("program.csv", str(outside / "program.csv")))
        (self.root / "receipts").mkdir()
        (self.root / "receipts/.gyre-receipts").symlink_to(outside)
        (self.root / "dangling").symlink_to(outside / "new")
        names = ("../root-not", "link", "linked_fixed", "linked_trace", "named_fixed")
        jobs = [job(name, f"p{i}") for i, name in enumerate(names)]
        jobs += [
            job("vm", out) for out in ("../p", "link/p", "receipts/p", "dangling", "no/../link/p")
        ]
        jobs += [job("vm", "keyed", key="link/air.json")]
        before = sorted(outside.rglob("*"))
        Worker(self)
        batch = self.submit([*jobs, job("vm", "vm/README.md"), job("vm", "good")])
        self.assertEqual(batch.end(), 2)
        *refused, spared, good = batch.results()
        self.assertEqual(["outside the folders" in each["error"] for each in refused], [True] * 11)
        self.assertIn("holds no proof", spared["error"])
        self.assertTrue(good["ok"])
        self.assertEqual(sorted(outside.rglob("*")), before)

    def test_a_job_goes_to_a_worker_that_it_fits_or_says_so(self) -> None:
        Worker(self, "--memory", "1000")
        batch = self.submit([job("vm", "p")])
        self.assertEqual(batch.end(), 3)
        self.assertIn("fits no live worker", batch.results()[0]["error"])
        Worker(self, "--root", "fibonacci")
        name = Worker(self, "--root", "fibonacci", "--root", ".").events("ready")[0]["worker"]
        batch = self.submit([job("vm", f"p{i}") for i in range(6)])
        self.assertEqual(batch.end(), 0, batch.errors.read_text())
        self.assertEqual({result["worker"] for result in batch.results()}, {name})

    def test_a_job_that_keeps_failing_ends_with_its_first_cause(self) -> None:
        for seconds in ("1", "2"):
            Worker(self, "--timeout", seconds)
        batch = self.submit(
            [job("fibonacci", "p", settings={"pow_bits": 32, "hash": "poseidon252"})]
        )
        self.assertEqual(batch.end(), 3)
        [result] = batch.results()
        self.assertEqual(result["attempts"], 6)
        self.assertIn(result["faults"][0]["error"].split(" (")[0], result["error"])
        self.assertNotEqual(result["faults"][0]["error"], result["faults"][-1]["error"])

    def test_any_client_submits_and_follows(self) -> None:
        worker = Worker(self)
        good = json.dumps(job("fibonacci", "p", id="mine", settings={"pow_bits": 4}))
        with socket.create_connection(("127.0.0.1", self.server.port), 60) as client:
            stream = self.enterContext(client.makefile("r"))
            client.sendall(b'CONNECT {"verbose": false}\r\nSUB gyre.results.gyre.a.* 1\r\n')
            for name in ('a"b', "a" * 4060):
                client.sendall(f"PUB gyre.jobs.gyre.{name} {len(good)}\r\n{good}\r\n".encode())
            wait_for(lambda: worker.errors.read_text().count("dropped the job") == 2)
            results = []
            for text in (good, "[" * 1000, good):
                client.sendall(f"PUB gyre.jobs.gyre.a {len(text)}\r\n{text}\r\n".encode())
                results.append(json.loads(next(line for line in stream if line.startswith("{"))))
        self.assertEqual(
            [each["outcome"] for each in results], ["proved", "invalid_input", "skipped"]
        )
        self.assertEqual((results[0]["id"], results[0]["public"]), ("mine", {"result": 987}))

    def test_it_takes_the_servers_tls_and_password_and_shows_neither(self) -> None:
        key, certificate = self.scratch / "key", self.scratch / "certificate"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
        request += " -addext subjectAltName=DNS:localhost"
        words = ["openssl", *request.split(), "-keyout", str(key), "-out", str(certificate)]
        subprocess.run(words, check=True, capture_output=True)
        self.start_server(
            "--tls", "--tlskey", key, "--tlscert", certificate, "--user", "u", "--pass", "sesame"
        )
        trust = {"NATS_CA": str(certificate)}
        for password, variables, code in (
            ("sesame", trust, 0),
            ("sesamy", trust, 3),
            ("sesame", {}, 3),
        ):
            self.server.url = f"tls://u:{password}@localhost:{self.server.port}"
            batch = self.submit([job("vm", "p")], "--cancel", **variables)
            self.assertEqual(batch.end(), code, batch.errors.read_text())
            self.assertNotIn(password, batch.errors.read_text())

    def test_a_wrong_call_is_refused(self) -> None:
        for flags in (["--metrics", "9100"], ["--metrics", ":9100"], ["--root", "absent"]):
            self.assertEqual(Process(self, "worker", "--queue", self.server.url, *flags).end(), 2)
        self.assertEqual(Process(self, "worker", "--queue", "127.0.0.1").end(), 2)


if __name__ == "__main__":
    unittest.main()
