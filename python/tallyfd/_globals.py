"""CPMpy's global constraints as the engine's own. Each function gives None to have one decomposed."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import cpmpy as cp
from cpmpy.expressions.utils import get_bounds

from ._terms import Expr, Term, integer

if TYPE_CHECKING:
    from ._translation import Scope, Translation

    Rule = Callable[[Translation, Expr, Scope], Term | None]

# Up to this length, the engine holds each pair's constraint as masks.
LONGEST_PAIRWISE_INVERSE = 64


def translate(to: Translation, expr: Expr, scope: Scope) -> Term | None:
    """The constraint whole, if the engine can take it where it stands."""
    rule = ANYWHERE.get(expr.name) or (OUTRIGHT.get(expr.name) if scope.must_hold else None)
    return rule(to, expr, scope) if rule else None


def _all_different(to: Translation, expr: Expr, scope: Scope) -> Term:
    return ("all_different", to.numbers(expr.args, scope))


def _circuit(to: Translation, expr: Expr, scope: Scope) -> Term:
    return ("circuit", [("sum", [node, 1]) for node in to.numbers(expr.args, scope)])


def _inverse(to: Translation, expr: Expr, scope: Scope) -> Term | None:
    places = range(len(expr.args[0]))
    if len(places) > LONGEST_PAIRWISE_INVERSE:
        return None
    there, back = (to.numbers(side, scope) for side in expr.args)
    parts: list[Term] = [("in", item, list(places)) for item in there + back]
    if scope.must_hold:
        parts += [("all_different", there), ("all_different", back)]
    parts += [("iff", ("==", there[i], j), ("==", back[j], i)) for i in places for j in places]
    return ("and", parts)


def _in_domain(to: Translation, expr: Expr, scope: Scope) -> Term:
    item, values = expr.args
    return ("in", to.number(item, scope), [integer(value) for value in values])


def _table(to: Translation, expr: Expr, scope: Scope) -> Term:
    items, rows = expr.args
    # Under a connective, the engine takes a table only of variables.
    columns = [to.variable_for(to.number(item, scope), item) for item in items]
    table = ("tuples_in", columns, rows.tolist())
    return table if expr.name == "table" else ("not", table)


def _lex(to: Translation, expr: Expr, scope: Scope) -> Term:
    rows = [to.numbers(row, scope) for row in expr.args]
    if expr.name.endswith("less"):
        # A falling last column makes equal rows fail.
        rows = [[*row, -place] for place, row in enumerate(rows)]
    return ("lex_chain", rows)


def _cardinality(to: Translation, expr: Expr, scope: Scope) -> Term:
    items, counts = to.numbers(expr.args[0], scope), to.numbers(expr.args[2], scope)
    keys = [integer(key) for key in expr.args[1]]

    def is_covered(item: Expr) -> bool:
        least, most = get_bounds(item)
        return bool(sum(least <= key <= most for key in keys) == most - least + 1)

    is_closed = expr.closed or all(map(is_covered, expr.args[0]))
    if scope.must_hold and is_closed and len(set(keys)) == len(keys):
        return ("global_cardinality", items, keys, counts)
    parts: list[Term] = [("in", item, keys) for item in items if expr.closed]
    for key, count in zip(keys, counts, strict=True):
        parts.append(("==", ("sum", [("==", item, key) for item in items]), count))
    return ("and", parts)


def _automaton(to: Translation, expr: Expr, scope: Scope) -> Term:
    items = expr.args[0]
    if expr.name == "mdd":
        start, accepting = expr.root_node, [expr.sink_node]
        moves = [(node, *edge) for node, edges in expr.mapping.items() for edge in edges.items()]
    else:
        _, moves, start, accepting = expr.args
    # CPMpy's decomposition adds a state whose number is taken, unless they run from 0.
    numbers: dict[Hashable, int] = {start: 0}
    targets: dict[tuple[int, int], int] = {}
    for source, symbol, target in moves:
        first, second = (numbers.setdefault(state, len(numbers)) for state in (source, target))
        if targets.setdefault((first, symbol), second) != second:
            raise ValueError(f"the automaton has two moves from state {source!r} on {symbol}")
    arcs = [(source, symbol, target) for (source, symbol), target in targets.items()]
    sinks = [numbers[state] for state in accepting if state in numbers]
    if scope.must_hold or not items:
        return ("automaton", to.numbers(items, scope), arcs, sinks)
    if all(source != 0 for source, _ in targets):
        return False
    return to.decomposed(cp.Regular(items, arcs, 0, sinks), scope)


def _schedule(to: Translation, expr: Expr, scope: Scope) -> Term | None:
    """Cumulative and NoOverlap, whose tasks may be absent or take no time, unlike the engine's."""
    start, duration, *rest = expr.args
    if len(start) == 0:
        return None
    present = rest.pop() if expr.name.endswith("optional") else [True] * len(start)
    capacity, demand = 1, [1] * len(start)
    if expr.name.startswith("cumulative"):
        capacity, demand = rest.pop(), rest.pop()
    starts, durations, demands = (to.numbers(own, scope) for own in (start, duration, demand))
    ends = to.numbers(rest[0], scope) if rest else None
    rules: list[Term] = []
    for task, is_present in enumerate(map(to.truth, present)):
        own: list[Term] = [(">=", durations[task], 0), (">=", demands[task], 0)]
        if ends:
            own.append(("==", ("sum", [starts[task], durations[task]]), ends[task]))
        rules += own if is_present is True else [("->", is_present, rule) for rule in own]
        if is_present is not True:
            demands[task] = ("mul", demands[task], is_present)
        if get_bounds(duration[task])[0] < 1:
            demands[task] = ("mul", demands[task], (">", durations[task], 0))
            durations[task] = ("max", [durations[task], 1])

    limit, most = to.number(capacity, scope), get_bounds(capacity)[1]
    rules.append((">=", limit, 0))
    if limit == 1 and set(map(type, durations)) == {int} and all(use == 1 for use in demands):
        return ("and", [*rules, ("serialized", starts, durations)])
    if not isinstance(limit, int):
        # One more task, which always runs, takes what the capacity falls short of its bound.
        earliest, latest = get_bounds(start)
        length = max(latest) + max(1, *get_bounds(duration)[1]) - min(earliest)
        starts.append(min(earliest))
        durations.append(length)
        demands.append(("sub", most, limit))
    return ("and", [*rules, ("cumulative", starts, durations, demands, most)])


def _optional_no_overlap(to: Translation, expr: Expr, scope: Scope) -> Term | None:
    if scope.must_hold:
        return _schedule(to, expr, scope)
    # CPMpy's decomposition forgets that no duration is negative.
    tasks = zip(map(to.truth, expr.args[-1]), to.numbers(expr.args[1], scope), strict=True)
    rules = [("->", is_present, (">=", duration, 0)) for is_present, duration in tasks]
    return ("and", [*rules, to.decomposed(expr, scope)])


ANYWHERE: dict[str, Rule] = {
    "gcc": _cardinality,
    "indomain": _in_domain,
    "inverse": _inverse,
    "mdd": _automaton,
    "negative_table": _table,
    "no_overlap_optional": _optional_no_overlap,
    "regular": _automaton,
    "table": _table,
}

OUTRIGHT: dict[str, Rule] = {
    "alldifferent": _all_different,
    "circuit": _circuit,
    "cumulative": _schedule,
    "cumulative_optional": _schedule,
    "lex_chain_less": _lex,
    "lex_chain_lesseq": _lex,
    "lex_less": _lex,
    "lex_lesseq": _lex,
    "no_overlap": _schedule,
}
