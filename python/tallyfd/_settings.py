"""The options that every question takes, and the form of its totals."""

import copy
import decimal
import operator
import secrets
import sys
import time
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias, TypedDict

Total: TypeAlias = int | Fraction | float | decimal.Decimal

MOST_THREADS = 4096


class Options(TypedDict, total=False):
    """The keyword arguments of every question. They mean what the command line's options do."""

    time_limit: float | None
    """In seconds."""
    threads: int | None
    memory: int | None
    """In bytes."""
    optimal: bool
    float: bool
    seed: int | None
    only: str | None
    without: Sequence[str]


def natural(name: str, number: int) -> int:
    """The number, which must be whole and not negative."""
    if operator.index(number) < 0:
        raise ValueError(f"{name} cannot be negative, and is {number}")
    return operator.index(number)


def as_limit(at_most: int | None, *, is_weighted: bool) -> bytes | None:
    """A limit of any size, as the engine takes it."""
    if at_most is None:
        return None
    if is_weighted:
        raise ValueError("at_most is about a number of solutions, and this model has weights")
    limit = natural("at_most", at_most)
    return limit.to_bytes(limit.bit_length() // 8 + 1, "little")


class Settings:
    """The options of one question, whose clock starts now."""

    def __init__(self, options: Options, *, is_random: bool = False) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            known = ", ".join(Options.__annotations__)
            raise TypeError(f"there is no option {min(unknown)!r}: the options are {known}")
        seconds, seed = options.get("time_limit"), options.get("seed")
        if seconds is not None and not seconds >= 0:
            raise ValueError(f"time_limit is a number of seconds, not {seconds}")
        self.deadline = None if seconds is None else time.monotonic() + seconds
        self.threads = options.get("threads")
        if self.threads is not None and not 1 <= self.threads <= MOST_THREADS:
            raise ValueError(f"threads is from 1 to {MOST_THREADS}, not {self.threads}")
        self.memory = options.get("memory")
        self.optimal = options.get("optimal", False)
        self.is_float = options.get("float", False)
        if seed is None:
            seed = secrets.randbits(64) if is_random else 0
        self.seed = natural("seed", seed)
        self.only = options.get("only")
        without = options.get("without", ())
        self.without = without.split(",") if isinstance(without, str) else list(without)

    @property
    def seconds_left(self) -> float | None:
        """None if there is no time limit."""
        return None if self.deadline is None else self.deadline - time.monotonic()

    @property
    def is_overdue(self) -> bool:
        """Whether the time is up. Before that, a `TimeoutError` is a callback's own."""
        return self.deadline is not None and time.monotonic() >= self.deadline

    def halved(self) -> "Settings":
        """The same, with half of the time that is left."""
        halved = copy.copy(self)
        if self.deadline is not None:
            halved.deadline = (self.deadline + time.monotonic()) / 2
        return halved

    def total(self, tally: int | Fraction, *, is_fraction: bool) -> Total:
        """The type depends on the question alone, unless a float has no room for the exponent."""
        if not self.is_float:
            return Fraction(tally) if is_fraction else tally
        if tally == 0 or sys.float_info.min <= abs(Fraction(tally)) <= sys.float_info.max:
            return float(tally)
        context = decimal.Context(prec=12, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
        return context.divide(tally.numerator, tally.denominator)

    def marginal(
        self,
        table: Iterable[tuple[int, int | Fraction]],
        divisor: int | Fraction | None,
        *,
        is_fraction: bool,
    ) -> dict[int, Total]:
        """The total of each value, or its share of `divisor`."""
        if divisor is None:
            return {value: self.total(tally, is_fraction=is_fraction) for value, tally in table}
        if divisor == 0:
            raise ValueError("there are no shares: the solutions weigh nothing, or there is none")
        shares = ((value, Fraction(tally, divisor)) for value, tally in table)
        return self.marginal(shares, None, is_fraction=True)
