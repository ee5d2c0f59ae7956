"""Each test needs a GPU, and the library whose arrays it proves from."""

import hashlib
import os

import numpy as np
import pytest

import gyre

# JAX otherwise takes three quarters of the card.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
pytestmark = pytest.mark.filterwarnings("default")


def library(name):
    try:
        gyre.Device.shared("gpu")
    except gyre.Error as error:
        pytest.skip(str(error))
    return pytest.importorskip(name)


FORMS = {
    "cupy rows": ("cupy", lambda cupy, a: cupy.asarray(a)),
    "cupy columns": ("cupy", lambda cupy, a: cupy.asfortranarray(cupy.asarray(a))),
    "cupy gaps": ("cupy", lambda cupy, a: cupy.asarray(np.pad(a, 1))[1:-1, 1:-1]),
    "cupy steps": ("cupy", lambda cupy, a: cupy.asarray(a.repeat(2, 1).astype("u2"))[:, 1::2]),
    "cupy mapping": ("cupy", lambda cupy, a: dict(zip("ab", cupy.asarray(a).T, strict=True))),
    "torch int32": ("torch", lambda torch, a: torch.tensor(a.astype("i4"), device="cuda")),
    "torch int64": ("torch", lambda torch, a: torch.tensor(a.astype("i8"), device="cuda")),
    "torch host": ("torch", lambda torch, a: torch.tensor(a.astype("i4")).pin_memory()),
    "jax": ("jax.numpy", lambda jax, a: jax.asarray(a)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_programs_proof(form, fibonacci, steps, result, expected):
    name, make = FORMS[form]
    traces = {"steps": make(library(name), steps)}
    assert gyre.check(fibonacci, traces, result)
    for device in ("auto", "cpu", gyre.Device("gpu", ranks=2)):
        assert bytes(gyre.prove(fibonacci, traces, result, device=device, pow_bits=8)) == expected
    assert bytes(*gyre.prove_batch([gyre.Job(fibonacci, traces, result)], pow_bits=8)) == expected


def test_a_negative_number_is_its_residue(opposites):
    x = library("cupy").arange(8, dtype="i4")[:, None]
    assert gyre.verify(
        opposites, gyre.prove(opposites, {"t": x * library("cupy").array([1, -1], "i4")})
    )


def test_false_traces_are_explained(fibonacci, steps, result):
    with pytest.raises(gyre.Unsatisfied, match="row 0"):
        gyre.prove(fibonacci, {"steps": library("cupy").asarray(steps + 1)}, result)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("has_own_stream", [False, True])
def test_it_waits_for_the_producers_stream(
    dtype, has_own_stream, fibonacci, steps, result, expected
):
    torch = library("torch")
    values = torch.tensor(steps.astype(dtype), device="cuda")
    late = torch.zeros_like(values)
    gyre.prove(fibonacci, {"steps": values}, result)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream() if has_own_stream else torch.cuda.default_stream()):
        torch.cuda._sleep(500_000_000)
        late.copy_(values)
        assert not torch.cuda.current_stream().query()
        assert bytes(gyre.prove(fibonacci, {"steps": late}, result, pow_bits=8)) == expected


def test_an_input_may_lie_on_the_gpu(examples):
    message = library("cupy").arange(200, dtype="u1")[1:]
    proof = gyre.prove(gyre.Air.load(examples / "sha256/air.json"), {"message": message})
    assert bytes(proof.public["digest"]) == hashlib.sha256(bytes(range(1, 200))).digest()
