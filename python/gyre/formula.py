"""What only formulas have, beside the operators of `Expr`. A formula constrains nothing."""

from gyre._core import Expr, call, source

__all__ = ["ROW", "ROWS", "at", "function", "inverse", "row_of", "rows", "select"]

ROW = source("row")
"""The row, from 0."""

ROWS = source("rows")
"""The table's height."""


def function(name: str, *arguments: Expr | int) -> Expr:
    """Any function of the AIR file, as in `function("rotr32", word, 7)`."""
    return call(name, arguments)


def select(condition: Expr | int, if_set: Expr | int, otherwise: Expr | int) -> Expr:
    """`if_set` where the condition is not 0."""
    return function("select", condition, if_set, otherwise)


def inverse(value: Expr | int) -> Expr:
    """In the field. That of 0 is 0."""
    return function("inverse", value)


def rows(owner: str) -> Expr:
    """How many rows the caller gave for an input or a table."""
    return function("rows", source(owner))


def at(column: str, row: Expr | int) -> Expr:
    """A cell of an input or a table, as in `at("message.byte", ROW)`, or 0 past its end."""
    return function("at", source(column), row)


def row_of(values: dict[str, Expr | int]) -> Expr:
    """The first row with these values, as in `row_of({"sbox.in": x})`, or else 2^64 - 1."""
    pairs = ((source(column), value) for column, value in values.items())
    return function("row_of", *(argument for pair in pairs for argument in pair))
