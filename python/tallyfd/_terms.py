"""The engine's terms, and what is read off CPMpy's expressions without translating them."""

import operator
import re
from collections.abc import Container, Iterator
from typing import Any, TypeAlias

import numpy as np
from cpmpy.expressions.core import BoolVal, Expression
from cpmpy.expressions.variables import NegBoolView, _NumVarImpl

Term: TypeAlias = int | tuple[Any, ...]
"""An integer, a truth value, or a name and its arguments, as `crates/python/src/terms.rs` reads."""

Expr: TypeAlias = Any
"""A CPMpy expression or a constant. Where several may stand, also lists and arrays of them."""


def integer(constant: Any) -> int:
    """A constant as an `int`. It is never rounded."""
    if isinstance(constant, np.bool_ | BoolVal):
        return int(constant)
    if isinstance(constant, float | np.floating) and float(constant).is_integer():
        return int(constant)
    try:
        return int(operator.index(constant))
    except TypeError:
        raise TypeError(f"tallyfd takes only integers, and {constant!r} is none") from None


def is_boolean(expr: Expr) -> bool:
    """Whether it is a constraint or a truth value."""
    return expr.is_bool() if isinstance(expr, Expression) else isinstance(expr, bool | np.bool_)


def variables(expr: Expr) -> Iterator[Expr]:
    """Every mention of a variable. CPMpy's `get_variables` would keep only one of each name."""
    waiting = [expr]
    while waiting:
        item = waiting.pop()
        if isinstance(item, _NumVarImpl):
            yield item._bv if isinstance(item, NegBoolView) else item
        elif isinstance(item, Expression):
            waiting.extend(item.args)
        elif isinstance(item, list | tuple | np.flatiter):
            waiting.extend(item)
        elif isinstance(item, np.ndarray) and item.dtype == object:
            waiting.extend(item.flat)


def natural_order(name: str) -> list[int | str]:
    """A key by which `x[2]` comes before `x[10]`."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def engine_name(name: str, taken: Container[str]) -> str:
    """A Prolog variable that is like `name`, and is not taken."""
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", name))
    stem = stem[0].upper() + stem[1:] if stem[:1].isalpha() else f"V{stem}"
    free, uses = stem, 1
    while free in taken:
        uses += 1
        free = f"{stem}_{uses}"
    return free
