"""`Solver`, as a CPMpy user calls it."""

import math
import pickle
import signal
import threading
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import cpmpy as cp
import numpy as np
import pytest
import tallyfd
from cpmpy.exceptions import NotSupportedError
from cpmpy.expressions.globalconstraints import GlobalConstraint
from cpmpy.expressions.variables import _IntVarImpl
from cpmpy.solvers.solver_interface import ExitStatus
from cpmpy.tools.explain import mus


def queens(n: int) -> tuple[Any, Any]:
    columns = cp.intvar(0, n - 1, shape=n)
    return columns, cp.Model([cp.AllDifferent(columns + by * np.arange(n)) for by in (-1, 0, 1)])


def test_cpmpy_knows_the_solver_by_name() -> None:
    columns, model = queens(8)
    assert model.solve(solver="tallyfd") and len(set(columns.value())) == 8
    assert model.solveAll(solver="tallyfd") == 92
    assert model.status().exitstatus == ExitStatus.OPTIMAL
    assert model.solveAll(solver="tallyfd", solution_limit=5) == 5
    assert model.status().exitstatus == ExitStatus.FEASIBLE
    assert cp.SolverLookup.lookup() is not tallyfd.Solver


def test_globals_stay_whole() -> None:
    x = cp.intvar(0, 11, shape=12)
    assert tallyfd.Solver(cp.Model(cp.Circuit(x))).count() == math.factorial(11)
    for constraint, goal in [
        (cp.AllDifferent(x), "all_different("),
        (cp.Table(x[:2], [[1, 2]]), "tuples_in("),
        (cp.Regular(x, [("a", 0, "a")], "a", ["a"]), "automaton("),
        (x[x[0]] == 3, "element("),
        (cp.Cumulative(x[:3], x[3:6], demand=[1, 2, 2], capacity=x[6]), "cumulative("),
        (cp.NoOverlap(x[:3], [1, 2, 3]), "serialized("),
        (cp.LexLess(x[:6], x[6:]), "lex_chain("),
        (cp.GlobalCardinalityCount(x, [0, 1], [6, 6], closed=True), "global_cardinality("),
    ]:
        assert goal in str(tallyfd.Solver(cp.Model(constraint)).native_model)


def test_a_variable_counts_even_if_its_constraint_says_nothing() -> None:
    b, x = cp.boolvar(), cp.intvar(1, 5)
    for constraint, count in [
        (b | True, 2),
        (0 * x == 0, 5),
        (cp.AllEqual([x]), 5),
        (x**0 == 1, 5),
    ]:
        assert tallyfd.Solver(cp.Model(constraint)).count() == count


def test_division_rounds_towards_zero() -> None:
    x = cp.intvar(-7, -7)
    solver = tallyfd.Solver(over=x)
    assert solver.count_by(x // 2, x % 2, x // -2, x % -2) == {(-3, -1, 3, -1): 1}


def test_an_undefined_condition_is_false_even_in_a_decomposition() -> None:
    x, b = cp.intvar(0, 1), cp.boolvar()
    solver = tallyfd.Solver(cp.Model(cp.IfThenElse(1 // x > 0, b, ~b)))
    assert solver.count_by(x, b) == {(0, 0): 1, (1, 1): 1}


def test_a_negative_duration_fails_even_under_a_connective() -> None:
    duration, present = cp.intvar(-1, 1), cp.boolvar()
    broken = ~cp.NoOverlapOptional([0], [duration], is_present=[present])
    assert tallyfd.Solver(cp.Model(broken)).count_by(duration, present) == {(-1, 1): 1}


class Composite(GlobalConstraint):  # type: ignore[misc]
    def __init__(self, number: Any) -> None:
        super().__init__("composite", (number,))

    def decompose(self) -> tuple[list[Any], list[Any]]:
        a, b = cp.intvar(2, 12, shape=2)
        return [a * b == self.args[0]], []


def test_auxiliaries_multiply_no_count_even_under_a_users_name(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    counter, x = _IntVarImpl.counter, cp.intvar(1, 12)
    # As in a new process, to which the model was sent.
    monkeypatch.setattr(_IntVarImpl, "counter", counter)
    assert tallyfd.Solver(cp.Model(Composite(x))).count() == 6


def test_variables_are_known_by_name() -> None:
    x, again, upper = (cp.intvar(1, 3, name=name) for name in "xxX")
    solver = tallyfd.Solver(cp.Model(x < upper, again > 1))
    assert solver.count() == 1 and solver.solve() and x.value() == again.value() == 2
    with pytest.raises(ValueError, match="different bounds are called x"):
        solver += cp.intvar(1, 9, name="x") > 1


def test_what_is_refused_leaves_the_solver_as_it_was() -> None:
    x, y = cp.intvar(1, 3, shape=2)
    solver = tallyfd.Solver(cp.Model(x > 1))
    forked = cp.Regular([x], [(0, 1, 0), (0, 1, 1)], 0, [0])
    cases: list[tuple[Callable[[], object], type[Exception], str]] = [
        (lambda: solver.add([x > 2, y < 2.5]), TypeError, "only integers"),
        (lambda: solver.add(cp.intvar(0, 2**63) > 1), ValueError, "more than 64 bits"),
        (lambda: tallyfd.Solver(over="x"), TypeError, "only integers"),
        (lambda: solver.add(forked), ValueError, "two moves"),
        (lambda: solver.add(cp.DirectConstraint("Add", (y,))), NotSupportedError, "direct"),
        (lambda: solver.weight(y, {1: -1}), ValueError, "negative weight"),
        (lambda: solver.weight([x, y], {1: 1}), ValueError, "needs 2 values"),
        (lambda: solver.count(assume=y == 1), ValueError, "over="),
        (lambda: solver.marginals([x, y]), ValueError, "over="),
        (lambda: solver.marginals(6 // (x - 2)), ValueError, "undefined"),
        (lambda: solver.sample(x, assume=x == 1), ValueError, "no solution"),
        (lambda: solver.count(at_most=-1), ValueError, "negative"),
        (lambda: solver.count(only="luck"), ValueError, "none of the methods"),
        (lambda: solver.count(optimal=True), ValueError, "objective"),
        (lambda: solver.solve(workers=2), TypeError, "no option 'workers'"),
    ]
    for call, kind, cause in cases:
        with pytest.raises(kind, match=cause):
            call()
        assert solver.count() == 2


def test_totals_have_the_type_of_the_question() -> None:
    bits = cp.boolvar(shape=15_000)
    solver = tallyfd.Solver(over=bits)
    assert solver.count() == 2**15_000 and solver.count(at_most=2**70) == 2**70
    assert solver.count(float=True) == Decimal("2.81796087963e4515")
    coin = tallyfd.Solver()
    coin.weight(bits[0], {True: 0.1, False: "9/10"})
    assert type(coin.count()) is Fraction and coin.mean(-bits[0]) == Fraction(-1, 10)
    assert coin.count(assume=bits[0], float=True) == pytest.approx(0.1)
    assert coin.likeliest() == Fraction(9, 10) and bits[0].value() is False
    assert coin.solveAll() == 2
    with pytest.raises(ValueError, match="has weights"):
        coin.count(at_most=1)


def test_marginals_and_samples_keep_their_shape_and_are_drawn() -> None:
    mines = cp.boolvar(shape=(2, 3))
    solver = tallyfd.Solver(cp.Model(cp.sum(mines) == 2, ~mines[0, 0]))
    shares = solver.marginals(mines, shares=True)
    assert shares.shape == (2, 3) and shares[1, 2] == {0: Fraction(3, 5), 1: Fraction(2, 5)}
    assert shares._repr_svg_().count(">40%<") == 5
    assert solver.marginals(cp.sum(mines[1])) == {0: 1, 1: 6, 2: 3}
    assert pickle.loads(pickle.dumps(shares))[0, 0] == {0: 1}
    samples = solver.sample(mines, 50, seed=3)
    assert samples.shape == (50, 2, 3) and (samples.sum(axis=(1, 2)) == 2).all()
    assert (samples == solver.sample(mines, 50, seed=3)).all()
    assert (samples != solver.sample(mines, 50)).any()
    assert samples._repr_svg_().startswith("<svg")
    assert solver.solve(assume=[mines[0, 1], mines[1, 0]])
    assert str(tallyfd.draw(mines)) == "0 1 0\n1 0 0\n"


def test_conflicts_are_in_the_users_constraints() -> None:
    x = cp.intvar(0, 3, shape=4)
    rules = [x[x[0]] > 5, x[2] > 0]
    assert list(map(str, tallyfd.Solver(cp.Model(rules)).why() or [])) == [str(rules[0])]
    rules = [x[0] < x[1], x[2] > 0, x[1] < x[0]]
    assert set(map(str, mus(rules, solver="tallyfd"))) == {str(rules[0]), str(rules[2])}
    assert tallyfd.Solver(cp.Model(rules[:2])).why() is None


def test_a_hint_guides_solve_and_changes_no_count() -> None:
    x, stranger = cp.intvar(0, 9, shape=2), cp.boolvar()
    solver = tallyfd.Solver(cp.Model(x[0] < x[1]))
    solver.solution_hint([*x, stranger], [4, 7, True])
    assert solver.solve() and list(x.value()) == [4, 7] and solver.objective_value() is None
    assert solver.count() == 45


def test_an_objective_can_be_replaced() -> None:
    x = cp.intvar(0, 3)
    solver = tallyfd.Solver(cp.Model(minimize=6 // x))
    assert solver.solve() and solver.objective_value() == 2
    solver.minimize(x)
    assert solver.solve() and x.value() == 0 and solver.count(optimal=True) == 1


def test_the_time_limit_ends_a_count_with_an_error_and_a_list_as_cpmpy_does() -> None:
    solver = tallyfd.Solver(queens(30)[1])
    with pytest.raises(TimeoutError):
        solver.count(time_limit=0.05)
    with pytest.warns(match="may be more"):
        solver.solveAll(time_limit=0.1)
    assert solver.status().exitstatus in (ExitStatus.FEASIBLE, ExitStatus.UNKNOWN)
    assert solver.count(at_most=3) == 3


def test_other_threads_run_during_a_count_and_ctrl_c_stops_it() -> None:
    solver = tallyfd.Solver(queens(30)[1])
    signal.signal(signal.SIGINT, signal.default_int_handler)  # OR-Tools takes it away.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        solver.count(time_limit=60)


def test_an_error_in_a_callback_ends_the_list() -> None:
    def fail() -> None:
        raise TimeoutError("the user's own")

    with pytest.raises(TimeoutError, match="user's own"):
        tallyfd.Solver(queens(30)[1]).solveAll(display=fail)
