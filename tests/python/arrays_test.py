import numpy as np
import pandas as pd
import pytest

import gyre


def inside_a_wider(array, order):
    wider = np.zeros((len(array) + 3, 5), array.dtype, order)
    wider[2:-1, 1:3] = array
    return wider[2:-1, 1:3]


def packed_records(array):
    records = np.zeros(len(array), [("b", "u2"), ("a", ">i8")])
    records["a"], records["b"] = array.T
    return records


def read_only(array):
    array.flags.writeable = False
    return array


FORMS = {
    "rows": lambda a: a,
    "columns": np.asfortranarray,
    "rows with gaps": lambda a: inside_a_wider(a, "C"),
    "columns with gaps": lambda a: inside_a_wider(a, "F"),
    "int64 with gaps": lambda a: inside_a_wider(a.astype(np.int64), "C"),
    "every other cell": lambda a: a.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "backwards": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "int32": lambda a: a.astype(np.int32),
    "uint16": lambda a: a.astype(np.uint16),
    "big-endian": lambda a: a.astype(">u4"),
    "lists": lambda a: a.tolist(),
    "records": packed_records,
    "mapping": lambda a: {"b": a[:, 1], "a": a[:, 0].tolist()},
    "frame": lambda a: pd.DataFrame({"B": a[:, 1], "A": a[:, 0]}, index=range(len(a), 0, -1)),
    "nullable frame": lambda a: pd.DataFrame(a, columns=["a", "b"]).astype("Int64"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_programs_proof(prove, form, fibonacci, steps, result, expected):
    proof = prove(fibonacci, {"steps": FORMS[form](steps)}, public=result)
    assert bytes(proof) == expected


def test_a_folder_gives_the_programs_proof(prove, fibonacci, examples, expected):
    assert bytes(prove(fibonacci, examples / "fibonacci/traces")) == expected


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_a_negative_number_is_its_residue(opposites, dtype):
    x = np.arange(8, dtype=dtype)
    traces = {"t": np.stack([x, -x], 1)}
    assert gyre.check(opposites, traces)
    assert gyre.trace(opposites, traces).tables["t"]["y"][1] == 2**31 - 2


def test_a_broadcast_array_is_read(opposites):
    assert gyre.check(opposites, {"t": np.broadcast_to(np.int32([5, -5]), (8, 2))})
    assert not gyre.check(opposites, {"t": np.broadcast_to(np.uint32(5), (8, 2))})


FAULTS = {
    "floating-point": lambda a: a.astype(float),
    "so transpose it": lambda a: a.T,
    "3 dimensions": lambda a: a[None],
    "one number": lambda a: 7,
    "15 rows": lambda a: a[1:],
    "no rows": lambda a: a[:0],
    "row 0, column 'a'": lambda a: a.astype(np.int64) + 2**40,
    "row 0": lambda a: a | 0x80000000,
    "type object": lambda a: a.astype(object),
    "type <U": lambda a: "steps.csv",
    "is no array": lambda a: [[1, 2], [3]],
    "masked cells": lambda a: np.ma.masked_equal(a, 1),
    "'b'": lambda a: {"a": a[:, 0]},
    "'c'": lambda a: {"a": a[:, 0], "b": a[:, 1], "c": a[:, 1]},
    "has 8 rows": lambda a: {"a": a[:, 0], "b": a[:8, 1]},
    "two columns of one name": lambda a: pd.DataFrame(a, columns=["a", "a"]),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_wrong_array_is_refused_with_its_cause(prove, cause, fibonacci, steps, result):
    with pytest.raises(gyre.InvalidInput, match=cause):
        prove(fibonacci, {"steps": FAULTS[cause](steps)}, public=result)


def test_a_wrong_name_gets_a_suggestion(fibonacci, steps, result):
    with pytest.raises(gyre.InvalidInput, match=r"no table or input 'step'.*'steps'"):
        gyre.check(fibonacci, {"step": steps}, result)
    with pytest.raises(gyre.InvalidInput, match=r"^public: .*'reslt'.*'result'"):
        gyre.check(fibonacci, {"steps": steps}, {"reslt": 1})
    with pytest.raises(gyre.InvalidInput, match="'steps'"):
        gyre.check(fibonacci, {}, result)


def test_a_matrix_is_an_array_of_columns(examples):
    air = gyre.Air.load(examples / "merkle/air.json")
    whole = gyre.trace(air, examples / "merkle/traces")
    path = whole.tables["path"]
    siblings = np.stack([path[f"sibling[{i}]"] for i in range(8)], 1)
    traces = {"path": {"is_right": path["is_right"], "sibling": siblings}}
    assert gyre.check(air, traces, {name: whole.public.get(name) for name in ("leaf", "root")})


def test_an_input_of_bytes_takes_nothing_wider(examples):
    air = gyre.Air.load(examples / "sha256/air.json")
    with pytest.raises(gyre.InvalidInput, match="must be bytes"):
        gyre.trace(air, {"message": np.uint32([300])})


def test_computed_columns_are_arrays_that_outlive_their_air(examples):
    air = gyre.Air.load(examples / "range_check/air.json")
    tables = gyre.trace(air, {"words": [0x1234, 0x3412]}).tables
    high, values = tables["words"]["high"], tables["bytes"]["value"]
    assert pd.DataFrame(tables["words"]).columns.tolist() == ["word", "high", "low"]
    del air, tables
    assert high.tolist() == [0x12, 0x34]
    assert values.tolist() == list(range(256))
    assert not values.flags.writeable
