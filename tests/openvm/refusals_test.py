"""Bad input names its cause, and leaves the output as it was."""

import pytest


@pytest.fixture(autouse=True)
def earlier_output(gyre):
    path = gyre.save("proof", b"earlier")
    yield
    assert path.read_bytes() == b"earlier"


def assert_fails(done, code, message):
    assert message in done.stderr
    assert (done.returncode, done.stdout) == (code, "")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"input": ["0x01ff", "0x03ff"]}, "entry 2: it must start with 01"),
        ({"input": ["0x02ff"]}, "whole number of 32-bit words"),
        ({"input": ["0x0"]}, "it is not hex"),
        ({"inputs": []}, "missing field `input`"),
        ("0x01", 'like {"input"'),
    ],
)
def test_inputs(gyre, contents, message):
    assert_fails(gyre.prove("--input", gyre.save("input.json", contents)), 2, message)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"[app_vm_config", "openvm.toml: TOML parse error"),
        (b"[package]\nname = 'guest'", "missing field `app_vm_config`"),
        (b"[app_vm_config.rv32i]\n[app_vm_config.kecak]", "no key `app_vm_config.kecak`"),
        (b"[app_vm_config.rv32m]", "all of the guest's extensions"),
    ],
)
def test_configs(gyre, contents, message):
    assert_fails(gyre.prove(config=gyre.save("openvm.toml", contents)), 2, message)


@pytest.mark.parametrize("count", [0, 4, 24, 64])
def test_counts_of_public_values(gyre, count):
    cells = [(0, "Null"), (128, "U8"), (1 << 29, "U8"), (32, "U8")]
    spaces = ", ".join(f"{{num_cells = {n}, layout = '{layout}'}}" for n, layout in cells)
    system = f"""
        [app_vm_config.system.config]
        max_constraint_degree = 3
        num_public_values = {count}
        [app_vm_config.system.config.memory_config]
        addr_space_height = 3
        addr_spaces = [{spaces}]
        pointer_max_bits = 29
        timestamp_max_bits = 29
        decomp = 17
    """
    config = gyre.save("openvm.toml", gyre.config.read_bytes() + system.encode())
    assert_fails(gyre.prove(config=config), 2, f"is {count}, and must be a power of two from 8 to")


def test_elfs(gyre):
    assert_fails(gyre.prove(elf=gyre.guest / "host"), 2, "no guest's ELF")
    assert_fails(gyre.prove(elf=gyre.save("cut", gyre.elf.read_bytes()[:5000])), 2, "cut: ")
    assert_fails(gyre.prove(elf="absent"), 2, "absent: No such file")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ranks", "2"], "takes no ranks"),
        (["--segment-max-memory", "512MiB"], "at least 1GiB"),
        (["--workers", "1000"], "workers have ended"),
        (["--input", "0x03"], "must start with 01"),
        (["--input", "proof"], "it is an input"),
        (["--baseline", "./proof"], "two outputs"),
    ],
)
def test_flags(gyre, flags, message):
    assert_fails(gyre.prove(*flags), 2, message)


@pytest.mark.parametrize("n_workers", [1, 2])
def test_a_guest_that_panics_has_no_proof(gyre, n_workers):
    done = gyre.prove("--input", "0x01ff", "--workers", n_workers)
    assert_fails(done, 1, "the guest fails: its exit code is 1")
    assert done.stderr.count("the input is four bytes") == 1
