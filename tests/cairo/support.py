"""Runs gyre-cairo and its oracles from $CAIRO_BIN, on the programs in $CAIRO_BUILD/cairo."""

import atexit
import hashlib
import json
import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("CAIRO_BUILD", "build")).resolve()
BIN = Path(os.environ.get("CAIRO_BIN", BUILD)).resolve()
# A lean build has upstream's runner, but neither of its provers.
IS_LEAN = bool(os.environ.get("CAIRO_LEAN"))
DEVICE = os.environ.get("GYRE_DEVICE", "cpu")
# quick: only the small preprocessed trace. full: Poseidon252 too, which takes two cores an hour.
DEPTH = ["quick", "usual", "full"].index(os.environ.get("CAIRO_DEPTH", "usual"))
SCRATCH = Path(tempfile.mkdtemp(prefix="gyre-cairo-"))
atexit.register(shutil.rmtree, SCRATCH)

Result = subprocess.CompletedProcess[str]
needs_full_build = unittest.skipIf(IS_LEAN, "it needs the build of `make cairo-conformance`")


def program(name: str) -> Path:
    return BUILD / "cairo" / f"{name}.json"


def scratch(name: str) -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH)) / name


def saved(name: str, contents: Any) -> Path:
    path = scratch(name)
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
    return path


def call(name: str, *arguments: object, **options: Any) -> Result:
    words = [str(word) for word in (BIN / name, *arguments)]
    return subprocess.run(words, capture_output=True, text=True, **options)


def gyre(*arguments: object, **options: Any) -> Result:
    return call("gyre-cairo", *arguments, "--device", DEVICE, **options)


def output_of(result: Result) -> str:
    if result.returncode != 0:
        raise AssertionError(f"{result.args} exited with {result.returncode}: {result.stderr}")
    return result.stdout


class CairoTest(unittest.TestCase):
    def assert_fails(self, result: Result, exit_code: int, message: str) -> None:
        self.assertIn(message, result.stderr)
        self.assertEqual((result.returncode, result.stdout), (exit_code, ""))


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


@cache
def executable() -> Path:
    """It takes two arguments, and outputs their sum and their product."""
    compiled = json.loads(program("sum_and_product").read_text())
    hints = [
        [int(pc), [json.loads(hint["code"]) for hint in own]]
        for pc, own in compiled["hints"].items()
    ]
    offsets = {"Standalone": 0, "Bootloader": compiled["identifiers"]["__main__.main"]["pc"]}
    entries = [{"builtins": ["output"], "offset": at, "kind": kind} for kind, at in offsets.items()]
    contents = {"program": {"bytecode": compiled["data"], "hints": hints}, "entrypoints": entries}
    return saved("sum_and_product.executable.json", contents)


@cache
def pie(name: str) -> Path:
    path = scratch(f"{name}.zip")
    output_of(call("cairo-runner", "pie", program(name), path))
    return path


def run(*arguments: object, **options: Any) -> Result:
    return call("gyre-cairo", "run", *arguments, "--json", **options)


def outputs_of(*arguments: object) -> list[int]:
    return [int(word, 16) for word in json.loads(output_of(run(*arguments)))["output"]]


def within(n_bytes: int) -> dict[str, Any]:
    """The options of `call` that limit the process's addresses."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (n_bytes, n_bytes))}


@dataclass(frozen=True)
class Params:
    preprocessed: str = "canonical_small"
    hash: str = "blake2s"
    salt: int = 0
    pow_bits: int = 16
    log_blowup: int = 1
    log_last_layer: int = 0
    queries: int = 80
    fold_step: int = 1
    log_lifting: int | None = None
    samples_all: bool = False

    def file(self) -> Path:
        fri = {
            "log_blowup_factor": self.log_blowup,
            "log_last_layer_degree_bound": self.log_last_layer,
            "n_queries": self.queries,
            "fold_step": self.fold_step,
        }
        pcs = {"pow_bits": self.pow_bits, "fri_config": fri, "lifting_log_size": self.log_lifting}
        contents = {
            "channel_hash": self.hash,
            "channel_salt": self.salt,
            "pcs_config": pcs,
            "preprocessed_trace": self.preprocessed,
            "store_polynomials_coefficients": False,
            "include_all_preprocessed_columns": self.samples_all,
        }
        return saved("params.json", contents)

    def depth(self) -> int:
        return 2 if self.hash == "poseidon252" else int(self.preprocessed != "canonical_small")


SMALL = Params()


def try_to_prove(path: Path, params: Params, *flags: object) -> tuple[Result, Path]:
    out = scratch("proof")
    return gyre("prove", path, "-o", out, "--params", params.file(), *flags), out


@cache
def proof_of(path: Path, params: Params, *flags: object) -> Path:
    result, out = try_to_prove(path, params, *flags)
    output_of(result)
    return out


def upstream(params: Params, *arguments: object) -> Result:
    return call("stwo-cairo", params.file(), *arguments)


def require_upstream_to_accept(proof: Path, params: Params) -> None:
    """A lean build has upstream's verifier only as the last step of `gyre-cairo verify`."""
    if not IS_LEAN:
        output_of(upstream(params, "verify", proof, "json"))


@cache
def upstream_proofs(name: str, params: Params) -> Path:
    """The folder has a file for each format."""
    folder = scratch("proofs")
    output_of(upstream(params, "prove", program(name), folder))
    return folder


def verdict_of(proof: Path, *flags: object) -> dict[str, Any]:
    return dict(json.loads(output_of(gyre("verify", proof, "--json", *flags))))
