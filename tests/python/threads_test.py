import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gyre


@pytest.fixture(scope="module")
def tall():
    return {"t": np.zeros((1 << 20, 2), np.uint32)}


def test_threads_share_a_device_and_drop_it(prove, fibonacci, steps, result, expected):
    def proof_on(device):
        return bytes(prove(fibonacci, {"steps": steps}, result, device=device))

    with ThreadPoolExecutor(4) as pool:
        proofs = pool.map(proof_on, [gyre.Device("cpu")] * 12)
    assert list(proofs) == [expected] * 12


def test_python_runs_during_a_proof(prove, opposites, tall):
    ticks = [time.monotonic()]
    with ThreadPoolExecutor(1) as pool:
        proof = pool.submit(prove, opposites, tall)
        while not proof.done():
            time.sleep(0.002)
            ticks.append(time.monotonic())
    proving_seconds = sum(stage["ms"] for stage in proof.result().report["stages"]) / 1000
    assert np.diff(ticks).max() < proving_seconds / 2


def test_an_interrupt_stops_a_batch_and_leaves_the_workers_usable(opposites, tall):
    job = gyre.Job(opposites, tall, settings={"pow_bits": 8})
    main = threading.main_thread().ident
    threading.Timer(0.5, signal.pthread_kill, [main, signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        gyre.prove_batch([job] * 1000, device="cpu")
    assert gyre.verify(opposites, *gyre.prove_batch([job], device="cpu"))
    assert time.monotonic() - started < 60


def test_progress_shows_stages_only_where_asked_or_watched(
    prove, opposites, tall, capsys, monkeypatch
):
    monkeypatch.setattr("gyre._waiting._REFRESH_SECONDS", 0.001)
    prove(opposites, tall)
    assert capsys.readouterr().err == ""
    proof = prove(opposites, tall, progress=True)
    shown = capsys.readouterr().err
    assert any(stage["name"] in shown for stage in proof.report["stages"])


def test_it_works_and_ends_at_the_interpreters_exit(examples):
    script = f"""
import atexit, os, sys, gyre
job = gyre.Job(gyre.Air.load("{examples}/vm/air.json"), "{examples}/vm/traces")
[proof] = gyre.prove_batch([job], device="cpu", pow_bits=8)
if os.fork() == 0:
    sys.exit()
os.wait()
atexit.register(lambda: print(gyre.verify(job.air, proof).accepted))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"True\n"


# Python and JAX both warn of any fork beside threads.
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_proves(prove, opposites):
    def use():
        traces = {"t": np.zeros((1 << 16, 2), np.int64)}
        assert gyre.verify(opposites, prove(opposites, traces))

    use()
    child = multiprocessing.get_context("fork").Process(target=use, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
