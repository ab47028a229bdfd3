"""Optima, marginals, distributions and weights, against one plain count of the same model."""

import math
import random
from collections import Counter
from pathlib import Path

from groups import BOARDS
from measure import BenchError, GaveUpError, at_most, heading, row, run, seconds, timed, times
from tools import BENCH, Instance, Tools, instance

HEIGHT, WIDTH, MINES = 16, 30, 99
LEAST_OPENED = 80
MEMORY_MEGABYTES = 768
MODELS = BENCH / "models/questions"
WEIGHED = (
    "grid_colouring",
    "reach/independent_sets",
    "reach/kings",
    "reach/dominating",
    "reach/grid_paths",
    "reach/spanning_trees",
    "reach/connected_sets",
    "reach/grid_cycles",
)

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
    ships = tools.flatten(Instance("sweep", "questions/battleship_cells", "", 0), "tallyfd")
    colours = tools.flatten(instance("grid_colouring"), "tallyfd")
    position = tools.folder / "minesweeper.pl"
    position.write_text(minesweeper(1), encoding="ascii")
    board = ["queens", "--board", str(BOARDS / "scattered-13.txt"), "--colours", "2"]
    rows: list[tuple[str, list[str], list[str | Path], int]] = [
        ("marginals, kings 18", ["marginals"], [kings], 4),
        (f"marginals, Minesweeper {HEIGHT}×{WIDTH}", ["marginals"], [position], 4),
        ("marginals, 3-colourings of 16×16", ["marginals"], [colours], 5),
        ("marginals, 800 product options", ["marginals"], [MODELS / "options_800.pl"], 5),
        ("marginals, a partial 8-tree", ["marginals"], [MODELS / "partial_tree.pl"], 5),
        ("marginals, Battleship", ["marginals"], [ships], 5),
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


def optima(tools: Tools) -> None:
    """`solve` and `count --optimal`, against one plain count and a quarter of bitboard.c's time."""
    heading("Optima", "Work", "solve", "count --optimal", "One count", "Target")
    trees = Instance("optimum", "questions/cheapest_spanning_trees", "h=5;w=5", 40)
    guards = Instance("optimum", "questions/fewest_guards", "n=9", 32)
    allowed = tools.bitboard_16.cpu / 4

    def ending(output: str) -> str:
        return output.splitlines()[-1]

    for work, model, value, count in [
        ("cheapest spanning trees of 5×5", tools.flatten(trees, "tallyfd"), 35, trees.count),
        ("fewest guards on 9×9", tools.flatten(guards, "tallyfd"), 20, guards.count),
        ("most kings on 12×12", MODELS / "most_kings.pl", 36, 5_109_144_543),
    ]:
        plain = tools.count(int(run([tools.tallyfd, "count", model]).output), model)
        proof = f"% objective {value}, proven optimal"
        solved = timed([tools.tallyfd, "solve", model, "--threads", "1"], proof, read=ending)
        counted = tools.count(count, model, "--optimal")
        target = at_most(max(solved.cpu, counted.cpu), round(allowed, 2), " s")
        row(work, seconds(solved.cpu), seconds(counted.cpu), seconds(plain.cpu), target)


def weights(tools: Tools) -> None:
    """`count --float` and `mean --float` with a different weight on each variable."""
    heading("Weights", "Work", "One count", "count --float", "Target", "mean --float", "Target")
    weighed, rng = tools.folder / "weighed.pl", random.Random(0)
    for each in map(instance, WEIGHED):
        flat = tools.flatten(each, "tallyfd")
        lines = run([tools.tallyfd, "marginals", flat]).output.splitlines()
        last = {name: value for name, value, _ in map(str.split, lines)}
        factors = [f"weight([{x}], [[{last[x]}, {rng.uniform(0.5, 2):.6f}]])," for x in last]
        text = run([tools.tallyfd, "show", flat]).output
        *goals, labeling = text.splitlines()
        weighed.write_text("\n".join([*goals, *factors, labeling]), encoding="utf-8")
        plain, cells = tools.count(each.count, flat), []
        mean = ["mean", "--of", " + ".join(last)]
        for question, target in [(["count"], 1.5), (mean, 3)]:
            command: list[str | Path] = [tools.tallyfd, *question, weighed, "--float"]
            command += ["--time-limit", f"{tools.bitboard_16.wall:.3f}s"]
            try:
                # Two threads add in another order, so only the first digits must agree.
                digits = run([*command, "--threads", "2"]).output[:8]
                asked = timed([*command, "--threads", "1"], digits, read=lambda output: output[:8])
            except GaveUpError:
                cells += ["stopped", at_most(math.inf, target, "×")]
                continue
            ratio = asked.cpu / plain.cpu
            cells += [times(ratio), at_most(ratio, target, "×")]
        row(str(each), seconds(plain.cpu), *cells)


def assumptions(tools: Tools) -> None:
    """From Rust, one solver's counts under an assumption on each of 800 options."""
    heading("Assumptions", "Work", "Each", "One count", "Ratio", "Target")
    model = MODELS / "options_800.pl"
    plain = tools.count(int(run([tools.tallyfd, "count", model]).output), model)
    asked = run([tools.example("tallyfd-formats", "what_if"), model])
    answers = [line for line in asked.output.splitlines() if not line.endswith(" 0")]
    if not set(answers) <= set(run([tools.tallyfd, "marginals", model]).output.splitlines()):
        raise BenchError("a count under an assumption is not the marginal")
    each = (asked.cpu - plain.cpu) / (len(asked.output.splitlines()) - 1)
    ratio = each / plain.cpu
    target = at_most(ratio, 0.1, "×")
    row("800 product options", seconds(each), seconds(plain.cpu), times(ratio), target)
