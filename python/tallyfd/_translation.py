"""From CPMpy's expressions to the engine's terms.

A count must not depend on how a constraint is rewritten. So a user's variables are declared before
anything is translated, and any other variable is hidden: it needs a value, but is not counted.

An undefined term, such as `x // 0`, makes false the nearest constraint around it. A decomposition
would change which one that is, so each term is made total here, and its *guards* go to that
constraint.
"""

from __future__ import annotations

import copy
import math
from collections import ChainMap
from dataclasses import dataclass, field
from typing import Any

import cpmpy as cp
import numpy as np
from cpmpy.exceptions import NotSupportedError
from cpmpy.expressions.core import BoolVal, Comparison, Expression
from cpmpy.expressions.utils import flatlist, get_bounds
from cpmpy.expressions.variables import NegBoolView, _NumVarImpl

from . import _globals
from ._terms import Expr, Term, engine_name, integer, is_boolean, natural_order, variables

FUNCTIONS = frozenset(
    {"abs", "among", "div", "element", "max", "min", "mod", "mul", "nd_element", "pow"}
)

INTEGERS = range(-(2**63), 2**63)

# CPMpy works some bounds out in floating point.
EXACT_BOUND = 2**52


@dataclass
class Scope:
    """The nearest constraint around a term."""

    must_hold: bool
    guards: list[Term] = field(default_factory=list)

    def guarding(self, term: Term) -> Term:
        """The constraint, which is false where one of its terms is undefined."""
        return ("and", [*self.guards, term]) if self.guards else term


class Translation:
    """The variables and constraints that are added to those of `base`, which stays as it is."""

    def __init__(self, base: Translation | None = None) -> None:
        self.first: int = base.first + len(base.declarations) if base else 0
        self.declarations: list[tuple[str | None, tuple[int, int] | None]] = []
        self.constraints: list[Term] = []
        # Each of the user's variables, with its place. Those of one name have the same.
        self.users: list[tuple[Expr, int]] = []
        self._named: ChainMap[str, tuple[Expr, int]] = ChainMap()
        self._engine_names: ChainMap[str, None] = ChainMap()
        # By `id`, since an auxiliary may have the name of a variable that was unpickled. The entry
        # keeps the variable alive.
        self._terms: ChainMap[int, tuple[Expr, Term]] = ChainMap()
        if base:
            self._named.maps += base._named.maps
            self._engine_names.maps += base._engine_names.maps
            self._terms.maps += base._terms.maps

    def absorb(self, addition: Translation) -> None:
        """Takes over what was added to this one."""
        self.declarations += addition.declarations
        self.constraints += addition.constraints
        self.users += addition.users
        self._named.update(addition._named.maps[0])
        self._engine_names.update(addition._engine_names.maps[0])
        self._terms.update(addition._terms.maps[0])

    def declare(self, exprs: Expr) -> list[Expr]:
        """Declares the user's variables in `exprs`, and gives those that are new."""
        unseen = {id(var): var for var in variables(exprs) if id(var) not in self._terms}
        new = []
        for var in sorted(unseen.values(), key=lambda var: natural_order(var.name)):
            if var.name not in self._named:
                if var.lb not in INTEGERS or var.ub not in INTEGERS:
                    raise ValueError(f"the bounds of {var.name} need more than 64 bits")
                name = engine_name(var.name, self._engine_names)
                self._engine_names[name] = None
                self._named[var.name] = (var, self._add(name, (var.lb, var.ub)))
                new.append(var)
            namesake, place = self._named[var.name]
            if namesake.get_bounds() != var.get_bounds():
                raise ValueError(f"two variables with different bounds are called {var.name}")
            self._terms[id(var)] = (var, ("var", place))
            self.users.append((var, place))
        return new

    def post(self, constraint: Expr) -> None:
        """Adds a constraint whose variables are declared."""
        self.constraints.append(self.truth(constraint, must_hold=True))

    def place(self, expr: Expr) -> int:
        """The place of a variable that equals `expr` in every solution."""
        scope = Scope(must_hold=False)
        term = self.number(expr, scope)
        if scope.guards:
            raise ValueError(f"{expr} may be undefined: give it a variable of its own")
        return self.variable_for(term, expr)[1]

    def statistic(self, expr: Expr) -> Term:
        """A term that constrains nothing, and is undefined where `expr` is."""
        scope = Scope(must_hold=False)
        term = self.number(expr, scope)
        return ("div", term, ("and", scope.guards)) if scope.guards else term

    def objective(self, expr: Expr) -> Term:
        """A term that every solution must define."""
        scope = Scope(must_hold=True)
        term = self.number(expr, scope)
        self.constraints += scope.guards
        return term

    def truth(self, expr: Expr, *, must_hold: bool = False) -> Term:
        """A constraint. Only one that must hold in every solution may be a global of the engine."""
        if isinstance(expr, NegBoolView):
            return ("not", self._variable(expr._bv))
        if not is_boolean(expr):
            raise TypeError(f"{expr!r} is no constraint")
        if isinstance(expr, _NumVarImpl):
            return self._variable(expr)
        if isinstance(expr, BoolVal) or not isinstance(expr, Expression):
            return bool(expr)
        scope = Scope(must_hold)
        return scope.guarding(self._constraint(expr, scope))

    def _constraint(self, expr: Expr, scope: Scope) -> Term:
        name, args = expr.name, expr.args
        if isinstance(expr, Comparison):
            if name in ("==", "!=") and all(map(is_boolean, args)):
                sides = [self.truth(side) for side in args]
                return ("iff", *sides) if name == "==" else ("xor", sides)
            return (name, *self.numbers(args, scope))
        if isinstance(expr, cp.DirectConstraint):
            raise NotSupportedError(f"{name} is a direct constraint of another solver")
        if name == "and":
            return (name, [self.truth(part, must_hold=scope.must_hold) for part in args])
        if name in ("or", "xor"):
            return (name, [self.truth(part) for part in args])
        if name in ("not", "->"):
            return (name, *map(self.truth, args))
        whole = _globals.translate(self, expr, scope)
        return self.decomposed(expr, scope) if whole is None else whole

    def decomposed(self, constraint: Expr, scope: Scope) -> Term:
        """A global constraint in CPMpy's decomposition."""
        parts = flatlist(self._decompose(constraint, scope))
        return ("and", [self.truth(part, must_hold=scope.must_hold) for part in parts])

    def _decompose(self, expr: Expr, scope: Scope) -> Any:
        if not hasattr(expr, "decompose"):
            raise NotSupportedError(f"tallyfd has no {expr.name}, and CPMpy cannot decompose it")
        total = copy.copy(expr)
        total.update_args(self._with_stand_ins(expr.args, scope))
        value, definitions = total.decompose()
        for definition in flatlist(definitions):
            self.post(definition)
        return value

    def _with_stand_ins(self, arg: Any, scope: Scope) -> Any:
        """The argument, with a variable in place of each expression."""
        if isinstance(arg, list | tuple):
            return [self._with_stand_ins(item, scope) for item in arg]
        if isinstance(arg, np.ndarray) and arg.dtype == object:
            items = arg.copy()
            items.flat[:] = self._with_stand_ins(list(arg.flat), scope)
            return items
        if not isinstance(arg, Expression) or isinstance(arg, _NumVarImpl | BoolVal):
            return arg
        stand_in = cp.boolvar() if arg.is_bool() else cp.intvar(*arg.get_bounds())
        self._terms[id(stand_in)] = (stand_in, self.number(arg, scope))
        return stand_in

    def numbers(self, exprs: Expr, scope: Scope) -> list[Term]:
        """Integer terms."""
        return [self.number(expr, scope) for expr in exprs]

    def number(self, expr: Expr, scope: Scope) -> Term:
        """An integer term. It has a value within CPMpy's bounds even where its guards fail."""
        if isinstance(expr, NegBoolView):
            return ("sub", 1, self._variable(expr._bv))
        if isinstance(expr, _NumVarImpl):
            return self._variable(expr)
        if isinstance(expr, BoolVal) or not isinstance(expr, Expression):
            return integer(expr)
        if expr.is_bool():
            return self.truth(expr)
        name, args = expr.name, expr.args
        if name in ("sum", "min", "max"):
            return (name, self.numbers(args, scope))
        if name == "wsum":
            pairs = zip(map(integer, args[0]), self.numbers(args[1], scope), strict=True)
            return ("sum", [term if by == 1 else ("mul", by, term) for by, term in pairs])
        if name in ("-", "sub", "abs", "mul", "pow"):
            return (name, *self.numbers(args, scope))
        if name in ("div", "mod"):
            return (name, self.number(args[0], scope), self._divisor(args[1], scope))
        if name in ("element", "nd_element"):
            return self._element(expr, scope)
        if name == "among":
            values = [integer(value) for value in args[1]]
            return ("sum", [("in", item, values) for item in self.numbers(args[0], scope)])
        return self.number(self._decompose(expr, scope), scope)

    def _divisor(self, expr: Expr, scope: Scope) -> Term:
        term, (least, most) = self.number(expr, scope), get_bounds(expr)
        if not least <= 0 <= most:
            return term
        scope.guards.append(("!=", term, 0))
        if scope.must_hold:
            return term
        return ("sum", [term, ("mul", most or least or 1, ("==", term, 0))])

    def _index(self, expr: Expr, length: int, scope: Scope) -> Term:
        term, (least, most) = self.number(expr, scope), get_bounds(expr)
        if least >= 0 and most < length:
            return term
        scope.guards += [(">=", term, 0), ("<", term, length)]
        return term if scope.must_hold else ("max", [0, ("min", [term, length - 1])])

    def _element(self, expr: Expr, scope: Scope) -> Term:
        array, *indices = expr.args
        shape = array.shape if len(indices) > 1 else [len(array)]
        offsets = [
            ("mul", math.prod(shape[axis + 1 :]), self._index(index, shape[axis], scope))
            for axis, index in enumerate(indices)
        ]
        items = self.numbers(array.flat if len(indices) > 1 else array, scope)
        value = self._hidden(expr)
        self.constraints.append(("element", ("sum", [*offsets, 1]), items, value))
        return value

    def variable_for(self, term: Term, expr: Expr) -> tuple[str, int]:
        """A variable that equals `term`, which is the translation of `expr`."""
        if isinstance(term, tuple) and term[0] == "var":
            return term
        var = self._hidden(expr)
        self.constraints.append(("==", var, term))
        return var

    def _variable(self, var: Expr) -> Term:
        try:
            return self._terms[id(var)][1]
        except KeyError:
            term = ("var", self._add(None, (var.lb, var.ub)))
            self._terms[id(var)] = (var, term)
            return term

    def _hidden(self, expr: Expr) -> tuple[str, int]:
        least, most = get_bounds(expr)
        is_exact = max(-least, most) < EXACT_BOUND
        return ("var", self._add(None, (least, most) if is_exact else None))

    def _add(self, name: str | None, bounds: tuple[int, int] | None) -> int:
        self.declarations.append((name, bounds))
        return self.first + len(self.declarations) - 1
