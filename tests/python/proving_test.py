import pickle

import numpy as np
import pytest

import gyre


def test_a_verdict_gives_the_programs_statement(fibonacci, expected, program, examples, tmp_path):
    (tmp_path / "proof").write_bytes(expected)
    printed = program("verify", examples / "fibonacci/air.json", tmp_path / "proof")
    verdict = gyre.verify(fibonacci, expected)
    assert verdict.accepted is True
    for name in ("public", "heights", "hiding", "security_bits", "settings"):
        assert getattr(verdict.statement, name) == printed[name]


def test_a_false_proof_gets_a_verdict_and_no_values(fibonacci, opposites, expected):
    damaged = bytearray(expected)
    damaged[-9] ^= 1
    for verdict in (
        gyre.verify(fibonacci, damaged),
        gyre.verify(fibonacci, b""),
        gyre.verify(opposites, expected),
        gyre.verify(fibonacci, expected, public={"result": np.int64(1)}),
        gyre.verify(fibonacci, expected, min_security=200),
    ):
        assert not verdict
        assert verdict.reason
        assert verdict.public == {}


def test_false_traces_raise_with_the_report_of_check(prove, fibonacci, steps, result):
    steps[5, 1] += 1
    report = gyre.check(fibonacci, {"steps": steps}, result)
    with pytest.raises(gyre.Unsatisfied) as raised:
        prove(fibonacci, {"steps": steps}, public=result)
    assert not report
    assert all(failure in str(raised.value) for failure in report.failures)


def test_settings_are_keywords(prove, fibonacci, steps, result):
    def proof_with(**settings):
        return prove(fibonacci, {"steps": steps}, result, **settings)

    assert gyre.verify(fibonacci, proof_with(pow_bits=9)).statement.settings["pow_bits"] == 9
    with pytest.warns(gyre.GyreWarning, match="bits of security") as caught:
        proof_with(queries=3)
    assert caught[0].filename == __file__
    with pytest.raises(gyre.InvalidInput, match=r"^settings: .*'pow_bit'.*'pow_bits'"):
        proof_with(pow_bit=8)
    with pytest.raises(gyre.InvalidInput, match="swirl"):
        proof_with(preset="test")


def test_a_secret_air_hides_or_is_refused(prove, examples):
    path, traces = examples / "power_chains/air.json", examples / "power_chains/traces"
    air = gyre.Air.load(path)
    assert prove(air, traces).statement.hiding
    assert not prove(air, traces, reveal=True).statement.hiding
    with pytest.raises(gyre.InvalidInput, match="reveal"):
        gyre.prove(gyre.Air.load(path, protocol="swirl"), traces, device="cpu")


@pytest.mark.parametrize("protocol", ["circle", "swirl"])
def test_keys_are_the_programs_and_pin_proofs(protocol, examples, program, tmp_path):
    folder = examples / "two_protocols"
    air = gyre.Air.load(folder / "air.json", protocol=protocol)
    program("key", folder / "air.json", "-o", tmp_path / "key", "--protocol", protocol)
    key = gyre.make_key(air, device="cpu")
    assert bytes(key) == bytes(gyre.Key.load(tmp_path / "key"))
    gyre.prove(air, folder / "traces", key=key, device="cpu").save(tmp_path / "proof")
    proof = pickle.loads(pickle.dumps(gyre.Proof.load(tmp_path / "proof")))
    assert gyre.verify(air, proof, key=key).public == {"largest": 35}
    assert proof.export() != bytes(proof)


def test_a_key_refuses_other_heights_and_settings(prove, opposites):
    traces = {"t": np.zeros((8, 2), np.uint32)}
    key = gyre.make_key(opposites, traces, device="cpu", pow_bits=8)
    with pytest.raises(gyre.InvalidInput, match="pins"):
        prove(opposites, traces, key=key, pow_bits=9)
    assert not gyre.verify(opposites, prove(opposites, traces, pow_bits=9), key=key)
    with pytest.raises(gyre.InvalidInput, match="'t'"):
        gyre.make_key(opposites, device="cpu")


def test_a_plan_bounds_the_proofs_memory(prove, fibonacci, steps, result):
    arguments = (fibonacci, {"steps": steps}, result)
    device = gyre.Device("cpu")
    planned = gyre.plan(*arguments, device=device, pow_bits=8)
    assert 0 < prove(*arguments, device=device).report["peak_bytes"] <= planned["peak_bytes"]
    with pytest.raises(gyre.OutOfMemory):
        prove(*arguments, device=gyre.Device("cpu", memory=1000))


def test_ranks_give_the_same_proof(prove, fibonacci, steps, result, expected):
    proof = prove(fibonacci, {"steps": steps}, result, device=gyre.Device("cpu", ranks=2))
    assert (bytes(proof), proof.report["ranks"]) == (expected, 2)


def test_a_batch_gives_each_jobs_proof_or_error(fibonacci, steps, result, expected):
    good = gyre.Job(fibonacci, {"steps": steps}, result)
    jobs = [
        good,
        gyre.Job(fibonacci, {"steps": steps}, {"typo": 1}),
        gyre.Job(fibonacci, {"steps": steps + 1}, result),
        gyre.Job(fibonacci, {"steps": steps.T}, result),
        gyre.Job(fibonacci, {"steps": steps}, result, settings={"pow_bits": 9}),
        good,
    ]
    results = gyre.prove_batch(jobs, device="cpu", pow_bits=8)
    errors = [gyre.InvalidInput, gyre.Unsatisfied, gyre.InvalidInput]
    assert [type(each) for each in results] == [gyre.Proof, *errors, gyre.Proof, gyre.Proof]
    assert bytes(results[0]) == bytes(results[5]) == expected
    assert results[4].statement.settings["pow_bits"] == 9
    assert gyre.prove_batch([], device="cpu") == []
    with pytest.raises(TypeError, match="must be a list"):
        gyre.prove_batch(iter(jobs), device="cpu")


def test_a_missing_file_is_named_in_any_encoding(tmp_path):
    with pytest.raises(gyre.InvalidInput, match="absent"):
        gyre.Air.load(tmp_path / "absent\udcff.json")
