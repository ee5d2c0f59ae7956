"""One process proves, and upstream's verifier judges."""

import json

import pytest


def test_upstream_accepts_the_proof_with_the_hosts_public_values(gyre, proved):
    folder, done = proved
    result = json.loads(done.stdout)
    assert (result["public_values"], result["segments"]) == (gyre.of_host(90), 1)
    assert "proved aggregation 0 of layer 4" in done.stderr
    assert "app_exe_commit" in json.loads((folder / "baseline.json").read_text())
    verdict = gyre.verify(folder / "proof")
    assert json.loads(verdict.stdout) == {"ok": True, "public_values": gyre.of_host(90)}


def test_a_proof_of_another_guest_is_rejected(gyre, proved):
    elf = gyre.elf.read_bytes()
    assert b"is four bytes" in elf
    other = gyre.save("other.elf", elf.replace(b"is four bytes", b"is five bytes"))
    verdict = gyre.verify(proved[0] / "proof", elf=other)
    assert (verdict.returncode, verdict.stdout) == (1, "")
    assert "rejected" in verdict.stderr


@pytest.mark.parametrize(
    ("key", "change", "code", "message"),
    [
        ("proof", lambda digits: digits + "00", 1, "trailing bytes"),
        ("user_pvs_proof", lambda digits: digits + "00", 1, "no part of the proof"),
        ("proof", lambda digits: digits[:1000], 1, "damaged"),
        ("proof", lambda digits: "z" + digits[1:], 2, "no STARK proof"),
        ("version", lambda _: "v1.4", 2, "of OpenVM v1.4"),
    ],
)
def test_a_changed_file_is_refused(gyre, proved, key, change, code, message):
    file = json.loads((proved[0] / "proof").read_text())
    verdict = gyre.verify(gyre.save("changed", file | {key: change(file[key])}))
    assert (verdict.returncode, verdict.stdout) == (code, "")
    assert message in verdict.stderr
