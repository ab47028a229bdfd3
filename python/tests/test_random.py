"""Random models, against brute force and OR-Tools. TALLYFD_SEEDS asks for more of them."""

import math
import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from typing import Any

import cpmpy as cp
import pytest
import tallyfd
from cpmpy.exceptions import IncompleteFunctionError
from cpmpy.expressions.utils import argval
from cpmpy.transformations.get_variables import get_variables
from random_models import Generator, brute_force

SEEDS = int(os.environ.get("TALLYFD_SEEDS", "250"))


def listed(solver: Any, variables: list[Any]) -> list[tuple[int, ...]]:
    found = []
    solver.solveAll(display=lambda: found.append(tuple(var.value() for var in variables)))
    return found


@pytest.mark.parametrize("seed", range(SEEDS))
def test_counts_and_lists_are_those_of_brute_force(seed: int) -> None:
    model = Generator(seed, is_partial=True).model()
    variables = get_variables(model.constraints)
    expected = list(brute_force(model.constraints, variables))
    solver = tallyfd.Solver(model, threads=1)
    assert solver.count() == len(expected), model
    assert sorted(listed(solver, variables)) == expected, model
    assert solver.solve() == bool(expected)
    projected = tallyfd.Solver(model, over=variables[:2], threads=1)
    assert projected.count() == len({values[:2] for values in expected}), model


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_solutions_are_those_of_or_tools(seed: int) -> None:
    model = Generator(-1 - seed, is_partial=False).model()
    variables = get_variables(model.constraints)
    count = tallyfd.Solver(model, threads=1).count()
    try:
        peer = cp.SolverLookup.get("ortools", model)
    except TypeError:
        pytest.skip("CPMpy cannot give this model to OR-Tools")
    # OR-Tools may list a solution once for each value of CPMpy's auxiliaries.
    assert count == len(set(listed(peer, variables))), model


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_weighted_questions_under_an_assumption_are_those_of_brute_force(seed: int) -> None:
    make = Generator(10**6 + seed, is_partial=True)
    variables, rule, assumed = make.ints + make.bools, make.constraint(2), make.constraint(1)
    statistic, weights = make.number(2), {0: Fraction(1, 3), 1: Fraction(2)}
    solver = tallyfd.Solver(cp.Model(rule), over=variables, threads=1)
    solver.weight(variables[0], weights)
    solver.weight(~variables[-1], weights)

    total = Fraction(0)
    by_value: dict[int, Any] = Counter()
    marginals: list[dict[int, Any]] = [Counter() for _ in variables]
    for values in brute_force([rule, assumed], variables):
        weight = math.prod(weights.get(own, Fraction(1)) for own in (values[0], 1 - values[-1]))
        total += weight
        for table, value in zip(marginals, values, strict=True):
            table[value] += weight
        with suppress(IncompleteFunctionError):
            by_value[argval(statistic)] += weight

    assert solver.count(assume=assumed) == total
    assert solver.count_by(statistic, assume=assumed) == by_value
    assert list(solver.marginals(variables, assume=assumed)) == marginals
    if total and sum(by_value.values()) == total:
        mean = sum(value * weight for value, weight in by_value.items()) / total
        assert solver.mean(statistic, assume=assumed) == mean
    else:
        with pytest.raises(ValueError, match="no mean"):
            solver.mean(statistic, assume=assumed)


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_optima_are_those_of_brute_force(seed: int) -> None:
    make = Generator(2 * 10**6 + seed, is_partial=True)
    rule, objective = make.constraint(2), make.number(2)
    scores: Counter[int] = Counter()
    for _ in brute_force([rule], get_variables([rule, objective])):
        with suppress(IncompleteFunctionError):
            scores[argval(objective)] += 1
    solver = tallyfd.Solver(cp.Model(rule, maximize=objective), threads=1)
    best = max(scores, default=None)
    assert solver.solve() == bool(scores)
    assert solver.objective_value() == best
    assert best is None or argval(objective) == best
    assert solver.solveAll() == (0 if best is None else scores[best])
