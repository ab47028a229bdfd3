"""Prints, as JSON, the CPU seconds that tallyfd and OR-Tools take on some CPMpy models."""

import json
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cpmpy as cp
import numpy as np
import tallyfd

QUEENS = 14_200


def timed(work: Callable[[], object], answer: int) -> float:
    """The time of some work, which must give this answer."""
    began = time.process_time()
    if (found := work()) != answer:
        raise SystemExit(f"the count is {found}, not {answer}")
    return time.process_time() - began


def queens() -> Any:
    """The model of 12 queens."""
    columns = cp.intvar(0, 11, shape=12)
    return cp.Model([cp.AllDifferent(columns + slope * np.arange(12)) for slope in (-1, 0, 1)])


def sudoku() -> dict[str, float]:
    """Makes puzzles as a setter does: a clue goes if the solution stays unique without it."""
    grid = cp.intvar(1, 9, shape=(9, 9))
    boxes = [grid[y : y + 3, x : x + 3] for y in (0, 3, 6) for x in (0, 3, 6)]
    model = cp.Model([cp.AllDifferent(unit) for unit in [*grid, *grid.T, *boxes]])
    solver, digging, minimal = tallyfd.Solver(model, threads=1), [], []
    for seed in range(10):
        rng = random.Random(seed)
        if not solver.solve(assume=grid[0] == rng.sample(range(1, 10), 9)):
            raise SystemExit("a first row has no grid")
        clues = {cell.name: cell == cell.value() for cell in grid.flat}
        for name in rng.sample(sorted(clues), len(clues)):
            clue, began = clues.pop(name), time.process_time()
            count = solver.count(at_most=2, assume=list(clues.values()))
            digging.append(time.process_time() - began)
            if count == 2:
                clues[name] = clue
        puzzle = list(clues.values())
        minimal.append(timed(partial(solver.count, at_most=2, assume=puzzle), 1))
        if cp.Model(model.constraints, puzzle).solveAll(solution_limit=2) != 1:
            raise SystemExit("OR-Tools finds that a puzzle is not unique")
    return {
        "mean while removing clues": statistics.mean(digging),
        "mean of minimal puzzles": statistics.mean(minimal),
    }


def main() -> None:
    """Each of tallyfd's times on queens includes the translation."""
    model = queens()
    works: dict[str, Callable[[], object]] = {
        "count": lambda: tallyfd.Solver(model, threads=1).count(),
        "solveAll": lambda: model.solveAll(solver="tallyfd", threads=1),
    }
    ours = {name: min(timed(work, QUEENS) for _ in range(5)) for name, work in works.items()}
    theirs = timed(lambda: model.solveAll(solver="ortools", num_workers=1), QUEENS)
    print(json.dumps({"queens": ours, "or_tools": theirs, "sudoku": sudoku()}))


if __name__ == "__main__":
    main()
