"""Runs build/gyre-openvm on the guests in build/openvm, which `make openvm` builds."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

BUILD = Path("build").resolve()


@dataclass(frozen=True)
class Program:
    folder: Path
    guest: Path = BUILD / "openvm/fibonacci"
    device: str = os.environ.get("GYRE_DEVICE", "cpu")

    @property
    def elf(self):
        return self.guest / "guest.elf"

    @property
    def config(self):
        return self.guest / "openvm.toml"

    def start(self, *words):
        """Its temporary files are in the test's folder, and it heeds signals even under nohup."""
        return subprocess.Popen(
            ["env", "--default-signal", BUILD / "gyre-openvm", *map(str, words)],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *words):
        process = self.start(*words)
        stdout, stderr = process.communicate(timeout=900)
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def prove_words(self, *flags, elf=None, config=None, out="proof"):
        files = [elf or self.elf, "--config", config or self.config, "-o", out]
        return ["prove", *files, "--device", self.device, *flags]

    def prove(self, *flags, **files):
        return self.run(*self.prove_words(*flags, **files))

    def verify(self, proof, elf=None):
        return self.run("verify", elf or self.elf, "--config", self.config, proof, "--json")

    def save(self, name, contents):
        path = self.folder / name
        path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
        return path

    def entry(self, count):
        return "0x01" + count.to_bytes(4, "little").hex()

    def of_host(self, count):
        return subprocess.check_output([self.guest / "host", str(count)], text=True).strip()


@pytest.fixture
def gyre(tmp_path):
    return Program(tmp_path)


@pytest.fixture(scope="session")
def proved(tmp_path_factory):
    """The folder of one small proof, and what the command printed."""
    program = Program(tmp_path_factory.mktemp("proved"))
    # As PowerShell saves it.
    text = json.dumps({"input": [program.entry(90)]})
    input_file = program.save("input.json", text.encode("utf-16"))
    done = program.prove("--input", input_file, "--baseline", "baseline.json", "--json")
    assert done.returncode == 0, done.stderr
    return program.folder, done
