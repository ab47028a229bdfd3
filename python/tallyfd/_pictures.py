"""Answers that a notebook draws."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar, cast

import numpy as np
from _tallyfd import native
from cpmpy.expressions.core import Expression
from cpmpy.expressions.utils import argval

from ._terms import Expr, engine_name, integer

MOST_PICTURES = 24

Answer = TypeVar("Answer")


class Drawn:
    """An answer with a picture, which is made only when a notebook asks for it."""

    _draw: Callable[[], str | None] | None = None

    def _repr_svg_(self) -> str | None:
        try:
            return self._draw() if self._draw else None
        except ValueError:  # It is too large, so the notebook shows the text.
            return None


class Array(Drawn, np.ndarray[Any, Any]):
    """An array with a picture. What is computed from it is a plain array."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Dict(Drawn, dict[Any, Any]):
    """A dict with a picture."""

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class List(Drawn, list[Any]):
    """A list with a picture."""

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def drawn(answer: Answer, draw: Callable[[], str | None]) -> Answer:
    """The array, dict or list, with this picture."""
    own: Drawn
    if isinstance(answer, np.ndarray):
        own = answer.view(Array)
    else:
        own = List(answer) if isinstance(answer, list) else Dict(cast(Any, answer))
    own._draw = draw
    return cast(Answer, own)


def shaped(cells: Iterable[Any], shape: Iterable[int]) -> Any:
    """An array of any objects. With no dimensions, it is the one object."""
    return np.fromiter(cells, dtype=object).reshape(tuple(shape))[()]


@dataclass(frozen=True)
class Picture:
    """A notebook draws it, and `print` gives its text."""

    text: str
    svg: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str:
        return self.svg


def draw(array: Expr) -> Picture:
    """Draws integers, or the values of variables: a grid as a grid, and N of N as queens."""
    cells = np.asarray(array, dtype=object)
    values = [argval(cell) for cell in cells.flat]
    if None in values:
        raise ValueError("a variable has no value to draw: call solve() first")
    return draw_all(cells, [[integer(value) for value in values]])


def draw_all(cells: np.ndarray[Any, Any], solutions: list[list[int]]) -> Picture:
    """The values that the cells have in each solution."""
    return Picture(*native.draw_values(cells.shape, _members(cells), solutions))


def heat_map(
    cells: np.ndarray[Any, Any], tables: list[list[tuple[int, Any]]], total: int | Fraction
) -> str:
    """The marginals of the cells."""
    # A share that is too small for a float must still differ from none.
    shares = [
        [(value, max(float(tally / total), math.ulp(0))) for value, tally in table]
        for table in tables
    ]
    return native.draw_shares(cells.shape, _members(cells), shares)


def _members(cells: np.ndarray[Any, Any]) -> list[tuple[str, int, int]]:
    bounds = [
        cell.get_bounds() if isinstance(cell, Expression) else (integer(cell),) * 2
        for cell in cells.flat
    ]
    taken, members = {"Array"}, []
    least, most = (
        min((own[0] for own in bounds), default=0),
        max((own[1] for own in bounds), default=0),
    )
    for index, cell in zip(np.ndindex(cells.shape), cells.flat, strict=True):
        name = engine_name(str(cell) if isinstance(cell, Expression) else f"X{index}", taken)
        taken.add(name)
        members.append((name, least, most))
    return members
