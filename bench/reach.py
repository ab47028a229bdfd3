"""Counts that nothing can enumerate: the reach suite, its peers, and the planner's choices."""

import math
from collections.abc import Iterator
from pathlib import Path

from groups import COLUMNS, compare, compare_threads
from measure import (
    BenchError,
    GaveUpError,
    Run,
    at_least,
    at_most,
    heading,
    row,
    run,
    seconds,
    timed,
    times,
)
from respell import respell
from tools import PEERS, Instance, Tools, instance, instances, table

MEMORY = ("--memory", "2G")
SEEDS = (1, 2, 3)
BIDDERS = (
    "lanes",
    "cover",
    "cache",
    "sweep",
    "eliminate",
    "join",
    "clique",
    "permanent",
    "lifted",
    "search",
)
# A count is stopped at this many times the time that it has to beat.
PATIENCE = 2.0
# The default plan may take so many times as long as the best other, and this much longer.
MOST_PLANNED_RATIO, PLANNING_SECONDS = 3, 0.05
CONNECTED_GRAPHS_13 = 301_272_202_649_664_088_951_808
SPANNING_TREES_8 = 126_231_322_912_498_539_682_594_816
COLOURINGS_19 = 143699191753478622888641132066496014115141757647410674780595430486454596


def attempt(
    tools: Tools, answer: int, flat: str | Path, rival: Run, *options: str | Path
) -> Run | None:
    """Times a count, unless it is refused or is far slower than its rival."""
    limit = f"{rival.wall * PATIENCE:.3f}s"
    try:
        return tools.count(answer, flat, *MEMORY, "--time-limit", limit, *options)
    except GaveUpError:
        return None


def reach(tools: Tools) -> None:
    """Textbook counting problems, as written and respelled, in the time of bitboard.c."""
    reach_rows(tools, table("reach.tsv"))


def families(tools: Tools) -> None:
    """More of them, from other families."""
    reach_rows(tools, table("families.tsv"))


def reach_rows(tools: Tools, rows: list[Instance]) -> None:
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
    for each in rows:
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


def planned_cases(tools: Tools) -> Iterator[tuple[str, int, list[str | Path]]]:
    """Both suites, and models on which a bid is dear or far too low."""
    graphs = Instance("graph", "reach/connected_graphs", "n=13", CONNECTED_GRAPHS_13)
    for each in [*instances(), graphs]:
        yield str(each), each.count, [tools.flatten(each, "tallyfd")]
    strip, table_file = tools.folder / "strip.txt", tools.folder / "table.pl"
    edges = [(at, at + 4) for at in range(7996)] + [(at - 1, at) for at in range(8000) if at % 4]
    strip.write_text("".join(f"{a} {b}\n" for a, b in edges), encoding="ascii")
    cycles = int(run([tools.tallyfd, "count", "hamiltonian", strip, "--only", "sweep"]).output)
    yield "hamiltonian 4×2000", cycles, ["hamiltonian", strip]
    table_file.write_text("p(X) :- between(1, 2000, X).\n", encoding="ascii")
    yield "2,000 alternatives", 2000, [table_file, "--goal", "p(X)"]


def planner(tools: Tools) -> None:
    """The default plan against the best `--only` or `--without`."""
    heading("The planner", "Work", "Default", "Best other", "Time", "Ratio", "Target")
    others = [("--only", method) for method in BIDDERS]
    others += [("--without", method) for method in BIDDERS if method != "search"]
    for work, count, model in planned_cases(tools):
        default = attempt(tools, count, model[0], tools.bitboard_16, *model[1:])
        if default and default.cpu < PLANNING_SECONDS:
            continue
        best, winner = None, ""
        for options in others:
            rival = best or default or tools.bitboard_16
            other = attempt(tools, count, model[0], rival, *model[1:], *options)
            if other and (not best or other.cpu < best.cpu):
                best, winner = other, " ".join(options)
        planned = seconds(default.cpu) if default else "stopped"
        if not best:
            row(work, planned, "none finished", "", "", "")
            continue
        cpu = default.cpu if default else math.inf
        allowed = round(best.cpu * MOST_PLANNED_RATIO + PLANNING_SECONDS, 3)
        ratio = times(cpu / best.cpu) if default else ""
        row(work, planned, winner, seconds(best.cpu), ratio, at_most(cpu, allowed, " s"))


def memory(tools: Tools) -> None:
    """The default budget against a large one, and sweeps in a quarter of what they want."""
    heading("Memory", "Work", "Time", "With room", "Ratio", "Memory", "Target")
    large = tools.flatten(Instance("sweep", "reach/dominating", "n=16", 0), "tallyfd")
    roomy = run([tools.tallyfd, "count", large, "--threads", "1", "--memory", "8G"])
    own = tools.count(int(roomy.output), large)
    ratio = own.cpu / roomy.cpu
    cells = [seconds(own.cpu), seconds(roomy.cpu), times(ratio), f"{own.megabytes:.0f} MB"]
    row("dominating n=16, by default", *cells, at_most(ratio, 1.5, "×"))
    for each in [instance("reach/dominating"), Instance("sweep", "grid_colouring", "n=18;k=3", 0)]:
        for question in ["count", "marginals", "sample"]:
            flat = tools.flatten(each, "tallyfd")
            command: list[str | Path] = [tools.tallyfd, question, flat, "--threads", "1"]
            roomy = run([*command, "--memory", "8G"])
            budget = int(roomy.megabytes / 4)
            own = run([*command, "--memory", f"{budget}M"])
            if question != "sample" and own.output != roomy.output:
                raise BenchError(f"{question} of {each} depends on the memory")
            ratio = own.cpu / roomy.cpu
            cells = [seconds(own.cpu), seconds(roomy.cpu), times(ratio), f"{own.megabytes:.0f} MB"]
            targets = f"{at_most(ratio, 4, '×')}, {at_most(own.megabytes, budget + 32, ' MB')}"
            row(f"{question} of {each} in {budget}M", *cells, targets)
