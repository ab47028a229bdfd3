"""The solver, as CPMpy's template has it, with the questions that CPMpy lacks."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import cpmpy as cp
import numpy as np
from _tallyfd import native
from cpmpy.exceptions import NotSupportedError
from cpmpy.expressions.utils import flatlist
from cpmpy.expressions.variables import _NumVarImpl
from cpmpy.solvers.solver_interface import ExitStatus, SolverInterface, SolverStatus
from cpmpy.transformations.normalize import toplevel_list

from . import _globals
from ._pictures import MOST_PICTURES, draw_all, drawn, heat_map, shaped
from ._settings import Options, Settings, Total, as_limit, natural
from ._terms import Expr, Term, integer, is_boolean
from ._translation import FUNCTIONS, Translation

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

NAME = "tallyfd"


@dataclass
class _Compiled:
    """The engine's model, with the translation that it was built from."""

    translation: Translation
    model: native.Built

    def extended(self, addition: Translation) -> native.Built:
        if not addition.declarations and not addition.constraints:
            return self.model
        return self.model.extended(addition.declarations, addition.constraints)


class Solver(SolverInterface):  # type: ignore[misc]
    """Counts, samples and solves a CPMpy model.

    Solutions differ in the variables of `over`, or else in all those that the model mentions. The
    `options` are defaults for every question. Each question also takes `assume`: constraints that
    hold for it alone.
    """

    supported_global_constraints = FUNCTIONS.union(_globals.ANYWHERE, _globals.OUTRIGHT, ["xor"])
    supported_reified_global_constraints = frozenset(["indomain", "negative_table", "table", "xor"])

    def __init__(
        self,
        cpm_model: Any = None,
        subsolver: None = None,
        *,
        over: Expr = None,
        **options: Unpack[Options],
    ) -> None:
        if subsolver is not None:
            raise ValueError("tallyfd has no subsolvers; `over` is a keyword argument")
        if cpm_model is not None and not isinstance(cpm_model, cp.Model):
            raise TypeError("Solver takes a cpmpy.Model, and tallyfd.load takes a file")
        Settings(options)
        self._options = options
        self._translation = Translation()
        self._posted: list[Expr] = []
        self._factors: list[tuple[list[int], list[tuple[list[int], str]]]] = []
        self._objective: tuple[Expr, bool] | None = None
        self._hint: list[tuple[int, int]] = []
        self.objective_value_: int | None = None
        self._refuted: list[Expr] | None = None
        self._compiled: dict[tuple[bool, bool], _Compiled] = {}
        self._over: list[int] | None = None
        super().__init__(name=NAME, cpm_model=cpm_model)
        if over is not None:
            self._over = self._places(flatlist([over]))

    @staticmethod
    def supported() -> bool:
        """Always, since the package is imported."""
        return True

    @classmethod
    def version(cls) -> str:
        """The package's version."""
        return native.VERSION

    @property
    def native_model(self) -> native.Built:
        """The engine's model. It prints as CLP(FD) text."""
        return self._compile().model

    def transform(self, cpm_expr: Expr) -> list[Expr]:
        """The constraints one by one. The engine takes them nested, as they were written."""
        return list(toplevel_list(cpm_expr))

    def add(self, cpm_expr: Expr) -> Self:
        """Posts constraints: all of them or, after an error, none."""
        constraints = self.transform(cpm_expr)
        addition = Translation(self._translation)
        addition.declare(constraints)
        for constraint in constraints:
            addition.post(constraint)
        self._absorb(addition)
        self._posted += constraints
        return self

    __add__ = add

    def solver_var(self, cpm_var: Expr) -> Term:
        """The engine's term for a variable or a constant. A new variable joins the model."""
        if not isinstance(cpm_var, _NumVarImpl):
            return integer(cpm_var)
        self._declare(cpm_var)
        return self._translation.statistic(cpm_var)

    def objective(self, expr: Expr, minimize: bool = True) -> None:
        """Sets the objective, in place of any earlier one."""
        if getattr(expr, "name", None) == "floatsum":
            raise NotSupportedError("tallyfd takes only integer objectives")
        self._declare(expr)
        self._objective = (expr, minimize)

    def has_objective(self) -> bool:
        """Whether it minimises or maximises anything."""
        return self._objective is not None

    def solution_hint(self, cpm_vars: Expr, vals: Any) -> None:
        """Suggests a solution for `solve` to start from."""
        cpm_vars, vals = flatlist([cpm_vars]), flatlist([vals])
        if len(cpm_vars) != len(vals):
            raise ValueError(f"the hint has {len(vals)} values for {len(cpm_vars)} variables")
        # A hint must not add to what is counted.
        known = [
            (var, integer(value))
            for var, value in zip(cpm_vars, vals, strict=True)
            if not Translation(self._translation).declare(var)
        ]
        places = self._places([var for var, _ in known])
        self._hint = list(zip(places, (value for _, value in known), strict=True))

    def weight(
        self, cpm_vars: Expr, weights: Mapping[Any, int | float | str | Fraction | Decimal]
    ) -> None:
        """Adds a factor: a weight for values of a variable, or for tuples of values of several.

        Any other value weighs 1. A float is read as it prints, so 0.1 is a tenth.
        """
        items = flatlist([cpm_vars])
        rows = [
            ([integer(value) for value in flatlist([key])], str(Fraction(str(weight))))
            for key, weight in weights.items()
        ]
        # The engine checks the rows by themselves, so that a bad factor is not kept.
        native.Built([(None, (0, 0))], [], [], [([0] * len(items), rows)], None, [])
        self._factors.append((self._places(items), rows))

    def count(
        self, *, at_most: int | None = None, assume: Expr = (), **options: Unpack[Options]
    ) -> Total:
        """The number of solutions, or `at_most` if there are more. With weights, their total."""
        settings = self._settings(options)
        model = self._compile().extended(self._question(assume))
        total = model.query([]).count(as_limit(at_most, is_weighted=bool(self._factors)), settings)
        return settings.total(total, is_fraction=bool(self._factors))

    def count_by(
        self, *exprs: Expr, assume: Expr = (), **options: Unpack[Options]
    ) -> dict[Any, Total]:
        """The count for each value of an expression, or for each tuple of values of several."""
        settings, items = self._settings(options), flatlist(exprs)
        if not items:
            raise TypeError("count_by needs an expression")
        question = self._question(assume, items)
        terms = [question.statistic(item) for item in items]
        table = self._compile().extended(question).query(terms).count_by(settings)
        is_single = len(exprs) == 1 and exprs[0] is items[0]
        return {
            values[0] if is_single else tuple(values): settings.total(
                total, is_fraction=bool(self._factors)
            )
            for values, total in table
        }

    def mean(self, expr: Expr, *, assume: Expr = (), **options: Unpack[Options]) -> Total:
        """The expected value of an expression, or the chance of a constraint."""
        settings, question = self._settings(options), self._question(assume, expr)
        term = question.statistic(expr)
        mean = self._compile().extended(question).query([term]).mean(settings)
        return settings.total(mean, is_fraction=True)

    def marginals(
        self, exprs: Expr, *, shares: bool = False, assume: Expr = (), **options: Unpack[Options]
    ) -> Any:
        """An array shaped like `exprs`, whose cells are dicts from a value to its count or share."""
        settings, cells = self._settings(options), np.array(exprs, dtype=object)
        question = self._question(assume, cells)
        places = [question.place(cell) for cell in cells.flat]
        total, tables = self._compile().extended(question).marginals(places, settings)
        divisor, is_fraction = total if shares else None, bool(self._factors)
        marginals = [settings.marginal(own, divisor, is_fraction=is_fraction) for own in tables]
        return drawn(shaped(marginals, cells.shape), lambda: heat_map(cells, tables, total))

    def sample(
        self, exprs: Expr, size: int | None = None, *, assume: Expr = (), **options: Unpack[Options]
    ) -> Any:
        """The values of `exprs` in a random solution, or in `size` of them along a first axis.

        Each solution is as likely as its weight. `seed` makes the draws repeatable.
        """
        settings = Settings({**self._options, **options}, is_random=True)
        cells, wanted = np.array(exprs, dtype=object), 1 if size is None else natural("size", size)
        question = self._question(assume, cells)
        places = [question.place(cell) for cell in cells.flat]
        model, rows = self._compile().extended(question), []
        model.query([]).samples(
            wanted, lambda own: rows.append(model.values(own, places)), settings
        )
        if len(rows) < wanted:
            raise ValueError("nothing can be drawn: there is no solution, or every one weighs 0")
        kind = bool if all(map(is_boolean, cells.flat)) else np.int64
        samples = np.array(rows, dtype=kind).reshape(
            cells.shape if size is None else (size, *cells.shape)
        )
        if samples.ndim == 0:
            return samples.item()
        first = rows[:MOST_PICTURES]
        return drawn(samples, lambda: draw_all(cells, first).svg)

    def likeliest(self, *, assume: Expr = (), **options: Unpack[Options]) -> Total | None:
        """Gives the variables a solution of the greatest weight, and returns that weight."""
        settings, question = self._settings(options), self._question(assume)
        model = self._compile().extended(question)
        self._clear(question)
        best = model.query([]).likeliest(settings)
        if best is None:
            return None
        self._assign(model, question, best[0])
        return settings.total(best[1], is_fraction=True)

    def why(self, *, assume: Expr = (), **options: Unpack[Options]) -> list[Expr] | None:
        """Constraints that cannot hold together, though any fewer can. None if all can."""
        soft = self._posted + self.transform(_listed(assume))
        return Solver()._conflict(soft, self._settings(options))

    def solve(
        self,
        time_limit: float | None = None,
        assumptions: Iterable[Expr] | None = None,
        display: Any = None,
        *,
        assume: Expr = (),
        **options: Any,
    ) -> bool:
        """Gives the variables a solution, or the best one. `display` shows each better one.

        As in CPMpy, `status()` tells whether the time limit ended the search.
        """
        began, settings = time.monotonic(), self._search_settings(time_limit, options)
        assumed = _listed(assume) + _listed(assumptions)
        question = self._question(assumed, is_open=True)
        model = self._compile(with_hint=True).extended(question)
        self._clear(question)
        is_found, is_stopped = False, False

        def show(found: native.Found) -> None:
            nonlocal is_found
            is_found = True
            self._assign(model, question, found)
            self.print_display(display)

        try:
            model.query([]).solve(show, settings)
        except TimeoutError:
            if not settings.is_overdue:
                raise
            is_stopped = True
        is_optimal = self.has_objective() and not is_stopped
        self._conclude(
            began, is_found=is_found, is_complete=is_optimal if is_found else not is_stopped
        )
        self._refuted = None if is_found or is_stopped else assumed
        return is_found

    def solveAll(
        self,
        display: Any = None,
        time_limit: float | None = None,
        solution_limit: int | None = None,
        call_from_model: bool = False,
        *,
        assume: Expr = (),
        **options: Any,
    ) -> int:
        """Shows each solution, or each optimal one, and returns how many there were.

        With nothing to show, it counts them. As in CPMpy, the time limit leaves those found so far.
        """
        began, settings = time.monotonic(), self._search_settings(time_limit, options)
        settings.optimal = self.has_objective()
        limit = None if solution_limit is None else natural("solution_limit", solution_limit)
        question = self._question(assume)
        model = self._compile(with_weights=False).extended(question)
        self._clear(question)
        query, total, listed, is_stopped = model.query([]), None, 0, False

        def show(found: native.Found) -> None:
            nonlocal listed
            listed += 1
            self._assign(model, question, found)
            self.print_display(display)

        if display is None:
            with suppress(TimeoutError):
                total = int(query.count(as_limit(limit, is_weighted=False), settings.halved()))
        try:
            if total != 0:
                query.solutions(limit if total is None else 1, show, settings)
        except TimeoutError:
            if not settings.is_overdue:
                raise
            is_stopped = total is None
        if is_stopped:
            warnings.warn("the time limit ended solveAll, so there may be more", stacklevel=2)
        total = listed if total is None else total
        self._conclude(began, is_found=total > 0, is_complete=not is_stopped and total != limit)
        return total

    def get_core(self) -> list[Expr]:
        """A minimal set of the assumptions under which `solve` last found no solution."""
        if self._refuted is None:
            raise ValueError("get_core needs a solve() that found that there is no solution")
        return self._conflict(self._refuted, self._settings({})) or []

    @classmethod
    def mus_native(cls, soft: Expr, hard: Expr = ()) -> list[Expr]:
        """A minimal set of the `soft` constraints that conflicts with the `hard` ones."""
        conflict = cls().add(hard)._conflict(toplevel_list(soft, merge_and=False), Settings({}))
        if conflict is None:
            raise ValueError("the constraints have a solution")
        return conflict

    def _conflict(self, soft: list[Expr], settings: Settings) -> list[Expr] | None:
        compiled = self._compile()
        addition, groups = Translation(compiled.translation), []
        addition.declare(soft)
        for constraint in soft:
            first = len(addition.constraints)
            addition.post(constraint)
            groups.append(addition.constraints[first:])
        places = compiled.model.conflict(addition.declarations, groups, settings)
        return None if places is None else [soft[place] for place in places]

    def _settings(self, options: Options) -> Settings:
        return Settings({**self._options, **options})

    def _search_settings(self, time_limit: float | None, options: Any) -> Settings:
        if time_limit is not None and time_limit <= 0:
            raise ValueError("Time limit must be positive")
        if time_limit is not None:
            options["time_limit"] = time_limit
        return self._settings(options)

    def _absorb(self, addition: Translation) -> None:
        self._translation.absorb(addition)
        self.user_vars.update(var for var, _ in addition.users)
        self._compiled.clear()

    def _declare(self, exprs: Expr) -> None:
        addition = Translation(self._translation)
        addition.declare(exprs)
        self._absorb(addition)

    def _places(self, exprs: Sequence[Expr]) -> list[int]:
        """A variable for each expression. They join the model."""
        addition = Translation(self._translation)
        addition.declare(exprs)
        places = [addition.place(expr) for expr in exprs]
        self._absorb(addition)
        return places

    def _compile(self, *, with_weights: bool = True, with_hint: bool = False) -> _Compiled:
        key = (with_weights and bool(self._factors), with_hint and bool(self._hint))
        if key not in self._compiled:
            # What the objective needs is kept apart, since another may replace it.
            base, addition = self._translation, Translation(self._translation)
            # Only optimisation takes a hint.
            minimized: Term | None = 0 if with_hint and self._hint else None
            if self._objective:
                term = addition.objective(self._objective[0])
                minimized = term if self._objective[1] else ("-", term)
            model = native.Built(
                base.declarations + addition.declarations,
                base.constraints + addition.constraints,
                [place for _, place in base.users] if self._over is None else self._over,
                self._factors if with_weights else [],
                minimized,
                self._hint,
            )
            self._compiled[key] = _Compiled(addition, model)
        return self._compiled[key]

    def _question(self, assume: Expr, about: Expr = (), *, is_open: bool = False) -> Translation:
        """The assumptions. Only an open question may speak of variables that the model lacks."""
        question, assumptions = (
            Translation(self._compile().translation),
            self.transform(_listed(assume)),
        )
        strangers = question.declare([assumptions, about])
        if strangers and not is_open:
            raise ValueError(
                f"{strangers[0]} is in no constraint of the model: to count it, name it with the "
                "other counted variables in Solver(model, over=...)"
            )
        for assumption in assumptions:
            question.post(assumption)
        return question

    def _clear(self, question: Translation) -> None:
        self.objective_value_ = None
        for var, _ in self._translation.users + question.users:
            var.clear()

    def _assign(self, model: native.Built, question: Translation, found: native.Found) -> None:
        users = self._translation.users + question.users
        values = model.values(found, [place for _, place in users])
        for (var, _), value in zip(users, values, strict=True):
            var._value = bool(value) if var.is_bool() else value
        if self._objective and found.objectives:
            self.objective_value_ = found.objectives[0] * (1 if self._objective[1] else -1)

    def _conclude(self, began: float, *, is_found: bool, is_complete: bool) -> None:
        self.cpm_status = SolverStatus(self.name)
        self.cpm_status.solve_time = time.monotonic() - began
        if is_found:
            self.cpm_status.exitstatus = ExitStatus.OPTIMAL if is_complete else ExitStatus.FEASIBLE
        else:
            self.cpm_status.exitstatus = (
                ExitStatus.UNSATISFIABLE if is_complete else ExitStatus.UNKNOWN
            )


def _listed(constraints: Expr) -> list[Expr]:
    return [] if constraints is None else list(flatlist([constraints]))


def register() -> None:
    """Adds the solver to CPMpy's, which has no hook for that. It comes last, so is no default."""
    others = cp.SolverLookup.base_solvers
    cp.SolverLookup.base_solvers = classmethod(lambda _: [*others(), (NAME, Solver)])
