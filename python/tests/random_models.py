"""Small random CPMpy models, and their solutions by CPMpy's own evaluator."""

import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any

import cpmpy as cp
from cpmpy.expressions.core import Comparison
from cpmpy.expressions.utils import argval


class Generator:
    """Makes expressions over a few variables.

    Only those that are `is_partial` may be undefined, or meet the faults of CPMpy's transformations.
    """

    def __init__(self, seed: int, *, is_partial: bool) -> None:
        self.rng, self.is_partial = random.Random(seed), is_partial
        least = [self.rng.randint(-3, 1) for _ in range(3)]
        self.ints = [cp.intvar(lb, lb + self.rng.randint(2, 4)) for lb in least]
        self.bools = list(cp.boolvar(shape=2))

    def model(self) -> Any:
        return cp.Model(
            [self.constraint(self.rng.randint(1, 3)) for _ in range(self.rng.randint(1, 2))]
        )

    def number(self, depth: int) -> Any:
        rng = self.rng
        if depth <= 0 or rng.random() < 0.3:
            return rng.choice(self.ints)

        def term() -> Any:
            return self.number(depth - 1)

        def divisor() -> Any:
            own = term()
            is_usable = self.is_partial and own.get_bounds() != (0, 0)
            return own if is_usable else rng.choice([abs(own) + 1, -2, 3])

        def index(length: int) -> Any:
            own = term()
            return own if self.is_partial and not own.is_bool() else (abs(own) + 1) % length

        makers: list[Callable[[], Any]] = [
            lambda: term() + term() - rng.randint(0, 2),
            lambda: 2 * term() - 3 * term(),
            lambda: term() * term(),
            lambda: term() // divisor(),
            lambda: term() % divisor(),
            lambda: term() ** rng.randint(0, 3),
            lambda: abs(term()),
            lambda: rng.choice([cp.Minimum, cp.Maximum])(self.items(depth)),
            lambda: cp.Element(self.items(depth), index(3)),
            lambda: cp.NDElement([self.items(1), self.items(depth)], [index(2), index(3)]),
            lambda: cp.Count(self.items(depth), term()),
            lambda: cp.Among(self.items(depth), [0, 2, -1]),
            lambda: cp.NValue(self.items(min(depth, 2))),
            lambda: cp.NValueExcept(self.items(min(depth, 2)), 0),
            lambda: self.constraint(depth - 1) + term(),
        ]
        return rng.choice(makers)()

    def terms(self, depth: int, length: int = 3) -> list[Any]:
        return [self.number(depth - 1) for _ in range(length)]

    def items(self, depth: int, length: int = 3) -> list[Any]:
        """Terms, of which the last may be a constant."""
        items = self.terms(depth, length)
        if self.rng.random() < 0.3:
            items[-1] = self.rng.randint(0, 2)
        return items

    def constraint(self, depth: int) -> Any:
        rng = self.rng
        if depth <= 0:
            return rng.choice([*self.bools, ~self.bools[0], rng.choice(self.ints) > 0])

        def part() -> Any:
            return self.constraint(depth - 1)

        def compared() -> Any:
            relation = rng.choice(sorted(Comparison.allowed))
            return Comparison(relation, self.number(depth), self.items(depth, 1)[0])

        def whole() -> Any:
            return self.whole(min(depth, 2))

        makers: list[Callable[[], Any]] = [
            *[compared, whole, whole] * 3,
            lambda: ~whole(),
            lambda: ~compared(),
            lambda: part() == whole(),
            lambda: part() & part(),
            lambda: part() | compared(),
            lambda: part() ^ part(),
            lambda: part() != part(),
            lambda: part().implies(self.constraint(depth)),
            lambda: cp.IfThenElse(part(), part(), part()),
        ]
        return rng.choice(makers)()

    def whole(self, depth: int) -> Any:
        """A global constraint."""
        rng = self.rng

        def items(length: int = 3) -> list[Any]:
            return self.items(depth, length)

        def rows() -> list[list[int]]:
            return [[rng.randint(-1, 2) for _ in range(2)] for _ in range(rng.randint(1, 8))]

        def sizes() -> list[Any]:
            size = self.number(depth - 1) if self.is_partial else abs(self.number(depth - 1))
            return [rng.choice([0, 1, 1, 2, 2, size]) for _ in range(3)]

        def ends() -> list[Any] | None:
            return items() if rng.random() < 0.2 else None

        def present() -> list[Any]:
            return [self.constraint(0) for _ in range(3)]

        def capacity() -> Any:
            return rng.choice([1, 2, 3, abs(self.number(0))])

        def regular() -> Any:
            # CPMpy's own decomposition, which OR-Tools may need, is wrong for states from 1.
            states = [1, 2, 3] if self.is_partial else [0, 1, 2]
            pairs = itertools.product(states, range(-1, 3))
            moves = [(*pair, rng.choice(states)) for pair in pairs if rng.random() < 0.8]
            return cp.Regular(self.terms(depth), moves, 1, rng.sample(states, 2))

        diagram = [("r", 0, "a"), ("r", 1, "b"), ("a", -1, "t"), ("b", 1, "t"), ("b", 0, "t")]
        ordered = [cp.Increasing, cp.Decreasing, cp.IncreasingStrict, cp.DecreasingStrict]
        makers: list[Callable[[], Any]] = [
            lambda: rng.choice([cp.AllDifferent, cp.AllDifferentExcept0, cp.AllEqual])(items()),
            lambda: rng.choice([cp.AllDifferentExceptN, cp.AllEqualExceptN])(items(), [1, -1]),
            lambda: rng.choice(ordered)(items()),
            lambda: cp.Circuit(self.terms(depth)),
            lambda: cp.Inverse(self.terms(depth, 2), items(2)),
            lambda: rng.choice([cp.Table, cp.NegativeTable])(items(2), rows()),
            lambda: cp.ShortTable(self.terms(depth, 2), [*rows(), ["*", 1]]),
            lambda: cp.InDomain(self.number(depth), [-2, 0, 1, 4]),
            regular,
            lambda: cp.MDD(self.terms(depth if self.is_partial else 0, 2), diagram),
            lambda: rng.choice([cp.LexLess, cp.LexLessEq])(self.terms(depth, 2), items(2)),
            lambda: rng.choice([cp.LexChainLess, cp.LexChainLessEq])(
                [self.terms(depth, 2) for _ in range(3)]
            ),
            lambda: cp.Precedence(self.terms(depth), [0, 1, 2]),
            lambda: cp.GlobalCardinalityCount(items(), [0, 1], items(2), closed=rng.random() < 0.5),
            lambda: cp.Cumulative(items(), sizes(), ends(), sizes(), capacity()),
            lambda: cp.CumulativeOptional(items(), sizes(), ends(), sizes(), capacity(), present()),
            lambda: cp.NoOverlap(items(), sizes(), ends()),
            lambda: cp.NoOverlapOptional(items(), sizes(), ends(), present()),
            lambda: cp.Reservoir(self.terms(depth), [2, -1, -2], -1, 1),
        ]
        return rng.choice(makers)()


def brute_force(constraints: list[Any], variables: list[Any]) -> Iterator[tuple[int, ...]]:
    """Each solution. The variables have its values until the next is asked for."""
    for values in itertools.product(*(range(var.lb, var.ub + 1) for var in variables)):
        for var, value in zip(variables, values, strict=True):
            var._value = bool(value) if var.is_bool() else value
        if all(argval(constraint) for constraint in constraints):
            yield values
