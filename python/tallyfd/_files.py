"""Models in files, which the command line's own loader reads."""

from __future__ import annotations

import json
import math
import os
import tempfile
import weakref
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from _tallyfd import native

from ._pictures import MOST_PICTURES, drawn, shaped
from ._settings import Options, Settings, Total, as_limit, natural

if TYPE_CHECKING:
    from typing_extensions import Unpack

File: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = str | Sequence[str]


def load(
    model: File,
    *files: File,
    data: Mapping[str, Any] | File | None = None,
    goal: str | None = None,
    **options: Unpack[Options],
) -> LoadedModel:
    """Reads MiniZinc, FlatZinc, CLP(FD) text, DIMACS CNF or UAI, or runs a Prolog program's `goal`.

    Further `files` are MiniZinc's data or UAI's evidence. `data` may also give MiniZinc's parameters
    by name. The `options` hold for the loading, and are defaults for every question.
    """
    given = [model, *files, *([data] if isinstance(data, str | os.PathLike) else [])]
    paths = [str(Path(file).absolute()) for file in given]
    for path in paths:
        os.stat(path)
    if not isinstance(data, Mapping):
        return LoadedModel(native.File(paths, goal, Settings(options)), options)
    if not any(path.lower().endswith(".mzn") for path in paths):
        raise ValueError(f"data is for a MiniZinc model, and {model} is no .mzn file")
    text, folder = json.dumps(dict(data), default=_to_minizinc), tempfile.TemporaryDirectory()
    try:
        paths.append(os.path.join(folder.name, "data.json"))
        Path(paths[-1]).write_text(text, encoding="utf-8")
        loaded = LoadedModel(native.File(paths, goal, Settings(options)), options)
    except BaseException:
        folder.cleanup()
        raise
    # MiniZinc reads the data again for each question that has text in it.
    weakref.finalize(loaded, folder.cleanup)
    return loaded


def _to_minizinc(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset | range):
        return {"set": sorted(value)}
    raise TypeError(f"MiniZinc's data has no {type(value).__name__}")


def _from_minizinc(fields: dict[str, Any]) -> Any:
    """A member of an enum as its name, and a set as a set."""
    if fields.keys() == {"e"}:
        return fields["e"]
    if fields.keys() == {"c", "e"}:
        return f"{fields['c']}({fields['e']})"
    if fields.keys() == {"e", "i"}:
        return f"to_enum({fields['e']}, {fields['i']})"
    if fields.keys() == {"set"}:
        runs = (range(m[0], m[1] + 1) if isinstance(m, list) else [m] for m in fields["set"])
        return {member for run in runs for member in run}
    return fields


def _listed(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


class LoadedModel:
    """What `load` gives. Its questions are those of `Solver`.

    Expressions and `assume` are text, as the command line takes it for this kind of file. A solution
    is a dict by name, whose arrays keep their shape.
    """

    def __init__(self, file: native.File, options: Options) -> None:
        self._file = file
        self._options: Options = {"float": file.implies_float, **options}
        self._is_weighted = file.query().has_weights
        self._arrays = file.arrays()
        # A solution has the names as Prolog would write them, which two may share.
        keys = [name[:1].upper() + name[1:] for name, _, _ in self._arrays]
        uses = Counter(keys)
        self._shapes = {
            key: array[:2] for key, array in zip(keys, self._arrays, strict=True) if uses[key] == 1
        }

    def __str__(self) -> str:
        """The model as CLP(FD) text."""
        return str(self._file)

    def count(
        self, *, at_most: int | None = None, assume: Texts = (), **options: Unpack[Options]
    ) -> Total:
        """The number of solutions, or `at_most` if there are more. With weights, their total."""
        file, settings = self._asked(assume, [], options)
        total = file.query().count(as_limit(at_most, is_weighted=self._is_weighted), settings)
        return settings.total(total, is_fraction=self._is_weighted)

    def count_by(
        self, expr: str, *others: str, assume: Texts = (), **options: Unpack[Options]
    ) -> dict[Any, Total]:
        """The count for each value of an expression, or for each tuple of values of several."""
        file, settings = self._asked(assume, [expr, *others], options)
        names = [file.value_names(place) or {} for place in range(1 + len(others))]
        table = {}
        for values, total in file.query().count_by(settings):
            key = tuple(own.get(value, value) for own, value in zip(names, values, strict=True))
            table[key if others else key[0]] = settings.total(total, is_fraction=self._is_weighted)
        return table

    def mean(self, expr: str, *, assume: Texts = (), **options: Unpack[Options]) -> Total:
        """The expected value of an expression, or the chance of a constraint."""
        file, settings = self._asked(assume, [expr], options)
        return settings.total(file.query().mean(settings), is_fraction=True)

    def marginals(
        self,
        name: str | None = None,
        *,
        shares: bool = False,
        assume: Texts = (),
        **options: Unpack[Options],
    ) -> Any:
        """A dict from each value to its count or share, in an array shaped like the one named.

        With no name, it gives a dict of them all.
        """
        file, settings = self._asked(assume, [], options)
        total, rows, svg = file.marginals([] if name is None else [name], settings)

        def marginal(table: Any, names: dict[int, str] | None = None) -> dict[Any, Total]:
            own = settings.marginal(table, total if shares else None, is_fraction=self._is_weighted)
            return {(names or {}).get(value, value): figure for value, figure in own.items()}

        cells = {row: marginal(table, names) for row, table, names in rows}
        answer, placed = {}, set()
        for array, shape, members in self._arrays:
            for member in members:
                if member.lstrip("-").isdigit() or total == 0:
                    cells[member] = marginal([(int(member), total)] if total else [])
                    placed.add(member)
            if name in (None, array) and all(member in cells for member in members):
                answer[array] = shaped((cells[member] for member in members), shape)
                placed.update(members)
        answer.update((row, cell) for row, cell in cells.items() if row not in placed)
        return drawn(answer if name is None else answer.get(name, answer), lambda: svg)

    def solve(self, *, assume: Texts = (), **options: Unpack[Options]) -> dict[str, Any] | None:
        """A solution, or the best one. None if there is none."""
        file, settings = self._asked(assume, [], options)
        found: list[native.Found] = []
        file.query().solve(found.append, settings)
        return self._solution(file, found[-1]) if found else None

    def solutions(
        self, limit: int | None = None, *, assume: Texts = (), **options: Unpack[Options]
    ) -> list[dict[str, Any]]:
        """All solutions or the first few, the best first."""
        file, settings = self._asked(assume, [], options)
        found: list[native.Found] = []
        limit = None if limit is None else natural("limit", limit)
        file.query().solutions(limit, found.append, settings)
        return self._solutions(file, found)

    def sample(
        self, size: int | None = None, *, assume: Texts = (), **options: Unpack[Options]
    ) -> Any:
        """A random solution, or a list of `size`. Each is as likely as its weight."""
        file, settings = self._asked(assume, [], options, is_random=True)
        found: list[native.Found] = []
        wanted = 1 if size is None else natural("size", size)
        file.query().samples(wanted, found.append, settings)
        if len(found) < wanted:
            raise ValueError("nothing can be drawn: there is no solution, or every one weighs 0")
        return self._solution(file, found[0]) if size is None else self._solutions(file, found)

    def likeliest(
        self, *, assume: Texts = (), **options: Unpack[Options]
    ) -> tuple[dict[str, Any], Total] | None:
        """A solution of the greatest weight, and that weight."""
        file, settings = self._asked(assume, [], options)
        best = file.query().likeliest(settings)
        if best is None:
            return None
        return self._solution(file, best[0]), settings.total(best[1], is_fraction=True)

    def why(self, *, assume: Texts = (), **options: Unpack[Options]) -> list[str] | None:
        """Constraints that cannot hold together, though any fewer can. None if all can."""
        file, settings = self._asked(assume, [], options)
        return file.why(settings)

    def _asked(
        self, assume: Texts, exprs: list[str], options: Options, *, is_random: bool = False
    ) -> tuple[native.File, Settings]:
        settings = Settings({**self._options, **options}, is_random=is_random)
        if settings.optimal and not self._file.has_objective:
            raise ValueError("optimal=True needs a model with an objective")
        return self._file.asked(_listed(assume), exprs, settings), settings

    def _solution(self, file: native.File, found: native.Found) -> dict[str, Any]:
        solution = {}
        for key, value in json.loads(file.json(found), object_hook=_from_minizinc).items():
            name, shape = self._shapes.get(key, (key, []))
            if len(shape) > 1 and isinstance(value, list) and len(value) == math.prod(shape):
                value = shaped(value, shape).tolist()
            solution[name] = value
        return drawn(solution, lambda: file.svg([found]))

    def _solutions(self, file: native.File, found: list[native.Found]) -> list[dict[str, Any]]:
        solutions = [self._solution(file, own) for own in found]
        return drawn(solutions, lambda: file.svg(found[:MOST_PICTURES]))
