import hashlib
import json
import re
import runpy

import numpy as np
import pytest

import gyre
from gyre import formula


@pytest.fixture(scope="module")
def sha256(examples):
    return runpy.run_path(examples / "sha256/make_air.py")["sha256_air"]()


def test_the_sha256_example_has_the_air_that_it_builds(sha256, examples):
    assert sha256.to_json() == (examples / "sha256/air.json").read_text()


@pytest.mark.parametrize("message", [b"", b"abc", bytes(range(200))])
def test_the_sha256_example_proves_digests(prove, sha256, message):
    air = sha256.build()
    verdict = gyre.verify(air, prove(air, {"message": message}))
    assert bytes(verdict.public["digest"]) == hashlib.sha256(message).digest()
    assert verdict.statement.hiding


@pytest.mark.parametrize("page", ["README.md", "docs/guide/python.md"])
@pytest.mark.filterwarnings("ignore:.*GPU:gyre.GyreWarning")
def test_the_manuals_code_runs(page, examples, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (examples.parent / page).read_text(), re.DOTALL)
    assert any("assert " in block for block in blocks)
    exec("".join(blocks), {})


OPERATORS = ["+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">="]


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_operator_means_what_it_does_on_integers(operator):
    air = gyre.AirBuilder()
    table = air.add_table("t")
    x = table.column("x")
    texts = [f"x {operator} 5", f"5 {operator} x", f"x {operator} x", f"x {operator} five"]
    for i, text in enumerate(texts):
        table.compute(f"y{i}", eval(text, {"x": x, "five": np.int64(5)}))
    values = [1, 4, 5, 9]
    columns = gyre.trace(air.build(), {"t": values}).tables["t"]
    for i, text in enumerate(texts):
        wanted = [eval(text, {"x": value, "five": 5}) % (2**31 - 1) for value in values]
        assert columns[f"y{i}"].tolist() == wanted, text


def test_formulas_read_inputs_by_row_and_by_key():
    air = gyre.AirBuilder()
    air.add_input("pairs", ["key", "value"])
    table = air.add_table("t", rows=2)
    found = formula.at("pairs.value", formula.row_of({"pairs.key": formula.ROW + 1}))
    table.compute("found", found)
    table.compute("one", formula.inverse(found) * found)
    table.compute("top", (2**64 - 1) >> formula.rows("pairs") * 20)
    table.compute("cube", sum([-found, 3]) ** 3)
    columns = gyre.trace(air.build(), {"pairs": [[9, 9], [2, 1], [1, 2]]}).tables["t"]
    assert {name: column.tolist() for name, column in columns.items()} == {
        "found": [2, 1],
        "one": [1, 1],
        "top": [15, 15],
        "cube": [1, 8],
    }


def test_an_expression_has_no_truth_and_takes_no_float():
    x = gyre.AirBuilder().add_table("t").column("x")
    with pytest.raises(TypeError, match="select"):
        bool(0 < x < 5)
    with pytest.raises(TypeError, match="assert_eq"):
        assert gyre.Word32(1) != gyre.Word32(1)
    for wrong in (0.5, 2**64, "1"):
        with pytest.raises(TypeError):
            x + wrong
        with pytest.raises(TypeError):
            assert x == wrong


def test_a_comparison_is_no_constraint():
    air = gyre.AirBuilder()
    table = air.add_table("t")
    table.assert_zero(table.column("x") == 1)
    with pytest.raises(gyre.InvalidInput, match="constraint 1"):
        air.build()


def test_a_loaded_air_is_extended_and_saved(examples, tmp_path, steps, result):
    air = gyre.AirBuilder.load(examples / "fibonacci/air.json")
    table = air.table("steps")
    table.named("small").when_last_row().assert_bool(table["a"])
    air.set_protocol("swirl")
    air.save(tmp_path / "air.json")
    assert json.loads((tmp_path / "air.json").read_text())["protocol"] == "swirl"
    report = gyre.check(gyre.Air.load(tmp_path / "air.json"), {"steps": steps}, result)
    assert "small" in report.failures[0]


def test_fixed_columns_may_be_given_in_memory():
    air = gyre.AirBuilder()
    table = air.add_table("t")
    table.assert_eq(table.column("x"), table.fixed_column("k", "k.csv"))
    built = air.build(fixed={"k.csv": {"k": np.arange(4)}})
    assert gyre.check(built, {"t": [0, 1, 2, 3]})
    assert not gyre.check(built, {"t": [0, 1, 2, 4]})
