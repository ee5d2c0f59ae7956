"""Several processes prove one guest, or a queue's guests."""

import json
import os
import signal

import pytest

from nats_server import NatsServer
from processes import children_of


@pytest.mark.slow
def test_a_killed_workers_segments_are_proved_again(gyre):
    # A segment of the same memory holds more instructions on a GPU, which also proves them sooner.
    count = 60_000 if gyre.device == "cpu" else 2_000_000
    flags = ["--input", gyre.entry(count), "--workers", 2, "--segment-max-memory", "1GiB", "--json"]
    with gyre.start(*gyre.prove_words(*flags)) as process:
        # Each is given a segment as soon as both have started.
        for _ in range(2):
            next(line for line in process.stderr if "using" in line)
        (batch,) = children_of(process.pid)
        os.kill(children_of(batch)[0], signal.SIGKILL)
        stdout, stderr = process.communicate(timeout=900)
    assert "killed by signal 9" in stderr
    assert json.loads(stdout)["segments"] >= 2
    assert json.loads(gyre.verify("proof").stdout)["public_values"] == gyre.of_host(count)
    assert [path.name for path in gyre.folder.iterdir()] == ["proof"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
def test_an_interrupted_proof_leaves_no_input_or_worker_behind(gyre, ending):
    with gyre.start(*gyre.prove_words("--input", gyre.entry(7), "--workers", 2)) as process:
        next(line for line in process.stderr if "using" in line)
        assert list(gyre.folder.glob("*/guest"))
        process.send_signal(ending)
        # The workers hold its standard error until they end.
        process.communicate(timeout=60)
    assert process.returncode == -ending
    assert not list(gyre.folder.iterdir())


@pytest.mark.slow
def test_a_queues_worker_proves_what_is_within_its_roots(gyre):
    job = {"elf": str(gyre.elf), "config": str(gyre.config), "input": gyre.entry(7), "out": "proof"}
    outside = job | {"out": str(gyre.folder.parent / "outside")}
    jobs = gyre.save("jobs.jsonl", f"{json.dumps(job)}\n{json.dumps(outside)}\n".encode())
    server = NatsServer(gyre.folder / "queue")
    roots = [f"--root={gyre.folder}", f"--root={gyre.guest}"]
    with gyre.start("worker", "--queue", server.url, "--device", gyre.device, *roots) as worker:
        try:
            results = gyre.run("batch", jobs, "--queue", server.url).stdout
        finally:
            worker.terminate()
            worker.wait()
            server.kill()
    proved, refused = map(json.loads, results.splitlines())
    assert (proved["public_values"], worker.returncode) == (gyre.of_host(7), 0)
    assert "outside the folders" in refused["error"]

    again = gyre.run("batch", gyre.save("again.jsonl", job), "--device", gyre.device)
    assert json.loads(again.stdout)["skipped"]
