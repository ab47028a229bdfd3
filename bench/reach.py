"""Counts that nothing can enumerate: the reach suite, its peers, and the planner's choices."""

import math
from pathlib import Path

from groups import COLUMNS, compare, compare_threads
from measure import GaveUpError, Run, at_least, at_most, heading, row, seconds, timed, times
from respell import respell
from tools import PEERS, Instance, Tools, instance, instances, table

MEMORY = ("--memory", "2G")
SEEDS = (1, 2, 3)
BIDDERS = ("lanes", "cover", "cache", "sweep", "join", "permanent", "search")
# A count is stopped at this many times the time that it has to beat.
PATIENCE = 2.0
# A quicker count says more about start-up than about the plan.
LEAST_PLANNED_SECONDS = 0.05
SPANNING_TREES_8 = 126_231_322_912_498_539_682_594_816
COLOURINGS_19 = 143699191753478622888641132066496014115141757647410674780595430486454596


def attempt(tools: Tools, answer: int, flat: Path, rival: Run, *options: str) -> Run | None:
    """Times a count, unless it is refused or is far slower than its rival."""
    limit = f"{rival.wall * PATIENCE:.3f}s"
    try:
        return tools.count(answer, flat, *MEMORY, "--time-limit", limit, *options)
    except GaveUpError:
        return None


def reach(tools: Tools) -> None:
    """Textbook counting problems, as written and respelled, in the time of bitboard.c."""
    yardstick = tools.bitboard_16
    title = f"Reach, within {seconds(yardstick.cpu)}"
    heading(title, "Work", "As written", "Memory", "Respelled, slowest", "Memory", "Seeds reached")

    def is_reached(result: Run | None) -> bool:
        return result is not None and result.cpu <= yardstick.cpu

    def cells(results: list[Run | None]) -> tuple[str, str]:
        finished = [result for result in results if result]
        if len(finished) < len(results):
            return "stopped **missed**", ""
        mark = "" if all(map(is_reached, results)) else " **missed**"
        memory = max(result.megabytes for result in finished)
        return seconds(max(result.cpu for result in finished)) + mark, f"{memory:.0f} MB"

    written: list[bool] = []
    respelled: list[bool] = []
    for each in table("reach.tsv"):
        flat, other = tools.flatten(each, "tallyfd"), tools.folder / "respelled.fzn"
        first, others = attempt(tools, each.count, flat, yardstick), []
        for seed in SEEDS:
            other.write_text(respell(flat.read_text(encoding="utf-8"), seed), encoding="utf-8")
            others.append(attempt(tools, each.count, other, yardstick))
        written.append(is_reached(first))
        respelled += map(is_reached, others)
        seeds = f"{sum(map(is_reached, others))} of {len(SEEDS)}"
        row(str(each), *cells([first]), *cells(others), seeds)

    def share(reached: list[bool], target: int) -> str:
        percent = 100 * sum(reached) / len(reached)
        return f"{sum(reached)} of {len(reached)}, {at_least(percent, target, '%')}"

    row("reached", share(written, 100), "", share(respelled, 85), "", "")


def sweep(tools: Tools) -> None:
    """The sweep beside sweep.c, and on two threads."""
    heading("The sweep", *COLUMNS)
    for model, kind in [
        ("grid_colouring", "colouring"),
        ("reach/independent_sets", "independent"),
        ("reach/kings", "kings"),
    ]:
        each = instance(model)
        sizes = [part.partition("=")[2] for part in each.data.split(";")]
        command = [str(tools.native("sweep.c")), kind, *sizes]
        theirs = timed(command, each.count, read=lambda output: int(output.split()[0], 16))
        ours = tools.count(each.count, tools.flatten(each, "tallyfd"), *MEMORY)
        compare(str(each), ours, "sweep.c", theirs, 1)
    wider = Instance("sweep", "grid_colouring", "n=19;k=3", COLOURINGS_19)
    for wide in [instance("reach/dominating"), wider]:
        arguments = (tools.flatten(wide, "tallyfd"), *MEMORY, "--only", "sweep")
        one, two = (tools.count(wide.count, *arguments, threads=threads) for threads in (1, 2))
        compare_threads(str(wide), one, two, 1.6)


def graphs(tools: Tools) -> None:
    """Paths, cycles and spanning trees of grids, beside Graphillion."""
    heading("Paths, cycles and trees", *COLUMNS)
    python = tools.python_with("graphillion==2.1")
    for kind, each in [
        ("paths", instance("reach/grid_paths")),
        ("cycles", instance("reach/grid_cycles")),
        ("trees", Instance("graph", "reach/spanning_trees", "n=8", SPANNING_TREES_8)),
    ]:
        size = each.data.partition("=")[2]
        theirs = timed([python, PEERS / "graphillion_count.py", kind, size], each.count)
        ours = tools.count(each.count, tools.flatten(each, "tallyfd"))
        ratio = theirs.cpu / ours.cpu
        row(
            str(each),
            seconds(ours.cpu),
            f"Graphillion, {theirs.megabytes:.0f} MB",
            seconds(theirs.cpu),
            times(ratio),
            f"{ours.megabytes:.0f} MB",
            f"{at_least(ratio, 5)}, {at_most(ours.megabytes, 200, ' MB')}",
        )


def planner(tools: Tools) -> None:
    """The default plan against the best single method, on both suites."""
    heading("The planner", "Work", "Default", "Best --only", "Time", "Ratio", "Target")
    for each in instances():
        flat = tools.flatten(each, "tallyfd")
        default = attempt(tools, each.count, flat, tools.bitboard_16)
        if default and default.cpu < LEAST_PLANNED_SECONDS:
            continue
        best, winner = None, ""
        for method in BIDDERS:
            rival = best or default or tools.bitboard_16
            alone = attempt(tools, each.count, flat, rival, "--only", method)
            if alone and (not best or alone.cpu < best.cpu):
                best, winner = alone, method
        planned = seconds(default.cpu) if default else "stopped"
        if not best:
            row(str(each), planned, "none finished", "", "", "")
            continue
        ratio = default.cpu / best.cpu if default else math.inf
        shown = times(ratio) if default else ""
        row(str(each), planned, winner, seconds(best.cpu), shown, at_most(ratio, 2, "×"))
