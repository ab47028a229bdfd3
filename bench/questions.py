"""Marginals and distributions, against one plain count of the same model."""

import random
from collections import Counter
from pathlib import Path

from groups import BOARDS
from measure import at_most, heading, row, run, seconds, timed, times
from tools import Instance, Tools

HEIGHT, WIDTH, MINES = 16, 30, 99
LEAST_OPENED = 80
MEMORY_MEGABYTES = 768

Cell = tuple[int, int]


def minesweeper(seed: int) -> str:
    """An expert game after a few lucky clicks, in CLP(FD): a Boolean for each closed cell."""
    rng = random.Random(seed)
    cells = [(y, x) for y in range(HEIGHT) for x in range(WIDTH)]
    mines = set(rng.sample(cells, MINES))

    def around(cell: Cell) -> set[Cell]:
        return {(y, x) for y, x in cells if max(abs(y - cell[0]), abs(x - cell[1])) == 1}

    opened: set[Cell] = set()
    while len(opened) < LEAST_OPENED:
        waiting = {rng.choice([cell for cell in cells if cell not in mines])}
        while waiting:
            opened.add(cell := waiting.pop())
            if not around(cell) & mines:
                waiting |= around(cell) - opened

    def closed(some: set[Cell]) -> str:
        return "[" + ", ".join(f"M{y}_{x}" for y, x in sorted(some - opened)) + "]"

    goals = [f"Ms = {closed(set(cells))}", "Ms ins 0..1", f"sum(Ms, #=, {MINES})"]
    for near in map(around, sorted(opened)):
        if near - opened:
            goals.append(f"sum({closed(near)}, #=, {len(near & mines)})")
    return ",\n".join([*goals, "label(Ms).\n"])


def total(output: str) -> int:
    """What lines of `[NAME] VALUE COUNT` add up to, or -1 unless that is one number for all."""
    sums: Counter[str] = Counter()
    for line in output.splitlines():
        *name, _, count = line.split()
        sums[" ".join(name)] += int(count)
    totals = set(sums.values())
    return totals.pop() if len(totals) == 1 else -1


def questions(tools: Tools) -> None:
    """`marginals` and `count --by`, against one plain count."""
    heading("More than one number", "Work", "Time", "One count", "Ratio", "Memory", "Target")
    kings = tools.flatten(Instance("sweep", "reach/kings", "n=18", 0), "tallyfd")
    position = tools.folder / "minesweeper.pl"
    position.write_text(minesweeper(1), encoding="ascii")
    board = ["queens", "--board", str(BOARDS / "scattered-13.txt"), "--colours", "2"]
    rows: list[tuple[str, list[str], list[str | Path], int]] = [
        ("marginals, kings 18", ["marginals"], [kings], 4),
        (f"marginals, Minesweeper {HEIGHT}×{WIDTH}", ["marginals"], [position], 4),
        ("marginals, queens 15", ["marginals"], ["queens", "15"], 10),
        ("marginals, two colours, blocked 13×13", ["marginals"], [*board], 10),
        ("kings 18 by their number", ["count", "--by", "sum(X)"], [kings], 30),
    ]
    for work, question, model, target in rows:
        model = [*model, "--memory", f"{MEMORY_MEGABYTES}M"]
        answer = int(run([tools.tallyfd, "count", *model]).output)
        plain = tools.count(answer, *model)
        asked = timed([tools.tallyfd, *question, *model, "--threads", "1"], answer, read=total)
        ratio = asked.cpu / plain.cpu
        row(
            work,
            seconds(asked.cpu),
            seconds(plain.cpu),
            times(ratio),
            f"{asked.megabytes:.0f} MB",
            f"{at_most(ratio, target, '×')}, {at_most(asked.megabytes, MEMORY_MEGABYTES, ' MB')}",
        )
