import functools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gyre

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def program():
    """Runs the program, and returns what it prints with --json."""

    def run(*arguments):
        command = [os.environ.get("GYRE_PROGRAM", ROOT / "build/gyre"), *arguments, "--json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    return run


@pytest.fixture(scope="session")
def prove():
    """The default proof of work takes a CPU seconds."""
    return functools.partial(gyre.prove, device="cpu", pow_bits=8)


@pytest.fixture(scope="session")
def fibonacci(examples):
    return gyre.Air.load(examples / "fibonacci/air.json")


@pytest.fixture
def steps(examples):
    path = examples / "fibonacci/traces/steps.csv"
    return np.loadtxt(path, np.uint32, delimiter=",", skiprows=1)


@pytest.fixture(scope="session")
def result(examples):
    return json.loads((examples / "fibonacci/traces/public.json").read_text())


@pytest.fixture(scope="session")
def expected(program, examples, tmp_path_factory):
    """The program's proof of the Fibonacci example, with the settings of `prove`."""
    path = tmp_path_factory.mktemp("expected") / "proof"
    folder = examples / "fibonacci"
    program("prove", folder / "air.json", folder / "traces", "-o", path, "--pow-bits", "8")
    return path.read_bytes()


@pytest.fixture(scope="session")
def opposites():
    """An AIR of any height, whose column `y` is minus its column `x`."""
    air = gyre.AirBuilder()
    air.set_secret(False)
    table = air.add_table("t")
    x, y = table.columns("x", "y")
    table.assert_zero(x + y)
    table.mark_free("x")
    return air.build()
