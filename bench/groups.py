"""The benchmark's tables. Every time is CPU time on one thread, unless its row says otherwise."""

import statistics
import tempfile
from pathlib import Path

import cnf
from measure import BenchError, Run, at_least, at_most, heading, row, run, seconds, timed, times
from tools import ROOT, Instance, Tools, instances

QUEENS = {13: 73_712, 14: 365_596, 16: 14_772_512, 17: 95_815_104, 19: 4_968_057_848}
BOARDS = ROOT / "crates/cp-models/tests/boards"
KERNEL_ALONE = ("--without", "symmetry,join,cache,components,cover,sweep,eliminate")
COLUMNS = ("Work", "tallyfd", "Peer", "Peer's time", "Ratio", "Memory", "Target")
TWO_COLOURS = {14: 50_127_841_724, 15: 1_942_306_881_440, 16: 81_394_671_592_864}
SHARDS = 64


def compare(work: str, ours: Run, peer: str, theirs: Run, target: float | None) -> None:
    """Prints a row of `COLUMNS`."""
    ratio = theirs.cpu / ours.cpu
    verdict = at_least(ratio, target) if target else ""
    memory = f"{ours.megabytes:.0f} MB"
    row(work, seconds(ours.cpu), peer, seconds(theirs.cpu), times(ratio), memory, verdict)


def compare_threads(work: str, one: Run, two: Run, target: float) -> None:
    """Prints a row of `COLUMNS` for the gain in wall time from a second thread."""
    gain = one.wall / two.wall
    cells = (seconds(two.wall), "one thread", seconds(one.wall), times(gain))
    row(
        f"{work}, two threads, wall time", *cells, f"{two.megabytes:.0f} MB", at_least(gain, target)
    )


def kernel(tools: Tools) -> None:
    """The lane kernel and the general engine on queens, beside special-purpose programs."""
    heading("The kernel", *COLUMNS)
    for level, target in [("avx512", 15), ("avx2", 5), ("portable", 0.7)]:
        work = f"queens 16, kernel alone, {level}"
        if tools.has_simd(level):
            ours = tools.count(QUEENS[16], "queens", "16", *KERNEL_ALONE, "--simd", level)
            compare(work, ours, "bitboard.c", tools.bitboard_16, target)
        else:
            row(work, "not on this processor", *[""] * 5)
    ours = tools.count(QUEENS[17], "queens", "17", *KERNEL_ALONE)
    theirs = tools.bitboard(17, QUEENS[17])
    compare("queens 17, kernel alone", ours, "bitboard.c", theirs, 10)
    ours = tools.count(QUEENS[17], "queens", "17")
    compare("queens 17, every method", ours, "bitboard.c", theirs, 100)

    gecode = tools.gecode("gecode_queens")
    theirs = timed([gecode, "13", "1"], QUEENS[13])
    ours = tools.count(QUEENS[13], "queens", "13", "--without", "lanes,cover")
    compare("queens 13, without lanes and cover", ours, "Gecode", theirs, 2)
    ours = tools.count(QUEENS[13], "queens", "13", "--without", "lanes," + KERNEL_ALONE[1])
    compare("queens 13, general engine alone", ours, "Gecode", theirs, 3)

    theirs = timed([gecode, "10", "2"], 205_188)
    ours = tools.count(205_188, "queens", "10", "--colours", "2")
    compare("two colours, open 10×10", ours, "Gecode", theirs, 100)
    ours = tools.count(7_578, "queens", "--board", BOARDS / "scattered-10.txt", "--colours", "2")
    compare("two colours, blocked 10×10", ours, "Gecode, open board", theirs, 100)

    one, two = (tools.count(QUEENS[17], "queens", "17", *KERNEL_ALONE, threads=n) for n in (1, 2))
    compare_threads("queens 17, kernel alone", one, two, 1.8)


def count_instance(tools: Tools, instance: Instance) -> Run:
    """Times tallyfd on a row of the suite, flattening excluded."""
    return tools.count(instance.count, tools.flatten(instance, "tallyfd"))


def structure(tools: Tools) -> None:
    """Symmetry, the join and the cache, beside Ganak or the time of bitboard.c on 16 queens."""
    heading("Counting without enumerating", *COLUMNS)
    peer, yardstick = "bitboard.c, queens 16", tools.bitboard_16
    compare("queens 16", tools.count(QUEENS[16], "queens", "16"), peer, yardstick, 80)
    ours = tools.count(TWO_COLOURS[14], "queens", "14", "--colours", "2")
    compare("two colours, open 14×14", ours, peer, yardstick, 3)
    ours = tools.count(TWO_COLOURS[15], "queens", "15", "--colours", "2")
    compare("two colours, open 15×15", ours, peer, yardstick, 1.67)
    board = BOARDS / "scattered-13.txt"
    ours = tools.count(727_811_598, "queens", "--board", board, "--colours", "2")
    compare("two colours, blocked 13×13", ours, peer, yardstick, 10)

    encodings = {
        "grid_colouring n=10 k=3": cnf.grid_colouring(10, 3),
        "dominoes n=14": cnf.dominoes(14),
    }
    for instance in instances("structure"):
        ours = count_instance(tools, instance)
        if clauses := encodings.get(str(instance)):
            formula = tools.folder / f"{instance.model}.cnf"
            formula.write_text(cnf.dimacs(list(clauses)), encoding="ascii")
            theirs = timed([*tools.ganak, formula], instance.count, read=lambda x: x.split()[0])
            compare(str(instance), ours, "Ganak", theirs, 50)
        else:
            compare(str(instance), ours, peer, yardstick, 2)


def listing(tools: Tools) -> None:
    """Printing every solution to a file, beside counting them or listing without the kernel."""
    heading("Listing", "Work", "Time", "Against", "Time", "Ratio", "Target")

    def listed(count: int, *model: str | Path) -> Run:
        command = [tools.tallyfd, "solve", *model, "--all"]
        return timed(command, count, read=lambda text: text.count("\n") + 1)

    ours, theirs = listed(QUEENS[14], "queens", "14"), tools.bitboard(14, QUEENS[14])
    ratio = ours.cpu / theirs.cpu
    cells = [seconds(ours.cpu), "bitboard.c, counting", seconds(theirs.cpu), times(ratio)]
    row("queens 14", *cells, at_most(ratio, 3, "×"))
    for count, model in [
        (QUEENS[13], ("queens", "13")),
        (205_188, ("queens", "10", "--colours", "2")),
    ]:
        ours, plain = listed(count, *model), listed(count, *model, "--without", "lanes")
        if ours.output != plain.output:
            raise BenchError(f"the kernel changes the list of {' '.join(model)}")
        cells = [seconds(ours.cpu), "without lanes", seconds(plain.cpu)]
        row(" ".join(model), *cells, times(ours.cpu / plain.cpu), "")


def join(tools: Tools) -> None:
    """Two colours of queens in little memory, and on the largest board."""
    heading("The join", "Work", "Time", "Against", "Time", "Ratio", "Memory", "Target")

    def count(size: int, *options: str) -> Run:
        return tools.count(TWO_COLOURS[size], "queens", str(size), "--colours", "2", *options)

    roomy = count(15)
    for budget in [16, 8]:
        own = count(15, "--memory", f"{budget}M")
        ratio = own.cpu / roomy.cpu
        cells = [seconds(own.cpu), "by default", seconds(roomy.cpu), times(ratio)]
        targets = f"{at_most(ratio, 4, '×')}, {at_most(own.megabytes, budget + 32, ' MB')}"
        row(f"two colours, 15×15, in {budget}M", *cells, f"{own.megabytes:.0f} MB", targets)
    own, yardstick = count(16), tools.bitboard_16
    ratio = own.cpu / yardstick.cpu
    cells = [seconds(own.cpu), "bitboard.c, queens 16", seconds(yardstick.cpu), times(ratio)]
    row("two colours, 16×16", *cells, f"{own.megabytes:.0f} MB", at_most(ratio, 5, "×"))


def scaling(tools: Tools) -> None:
    """The cost of planning where no method helps."""
    heading("Overhead", "Work", "Time", "Against", "Time", "Ratio", "Target")

    for instance in instances("overhead"):
        flat = tools.flatten(instance, "tallyfd")
        planned, plain = (
            tools.count(instance.count, flat),
            tools.count(instance.count, flat, *KERNEL_ALONE),
        )
        ratio = planned.cpu / plain.cpu
        work = f"{instance}, every method allowed"
        row(
            work,
            seconds(planned.cpu),
            "kernel alone",
            seconds(plain.cpu),
            times(ratio),
            at_most(ratio, 1.1, "×"),
        )


def beside_gecode(tools: Tools, title: str, kind: str, target: float) -> None:
    """A table of the suite's rows of one kind, with their geometric mean."""
    heading(title, *COLUMNS)
    ratios = []
    for instance in instances(kind):
        flat = tools.flatten(instance, instance.gecode)
        theirs = timed([tools.gecode("gecode_count"), flat], instance.count)
        ours = count_instance(tools, instance)
        compare(str(instance), ours, "Gecode", theirs, 3)
        ratios.append(theirs.cpu / ours.cpu)
    mean = statistics.geometric_mean(ratios)
    row("geometric mean", "", "", "", times(mean), "", at_least(mean, target))


def suite(tools: Tools) -> None:
    """The models that the engine was tuned on, beside Gecode."""
    beside_gecode(tools, "The suite", "search", 50)


def held_out(tools: Tools) -> None:
    """Models of other kinds, beside Gecode."""
    beside_gecode(tools, "Held-out models", "held-out", 15)


def shards(tools: Tools) -> None:
    """The cost of a checkpoint log, and of splitting a count into shards."""
    heading(
        "Checkpoints and shards, queens 19", "Work", "Time", "Against", "Time", "Ratio", "Target"
    )
    count: list[str | Path] = [tools.tallyfd, "count", "queens", "19", "--threads", "1"]

    def against(work: str, ours: float, other: str, theirs: float, target: float) -> None:
        ratio = ours / theirs
        row(work, seconds(ours), other, seconds(theirs), times(ratio), at_most(ratio, target, "×"))

    with tempfile.TemporaryDirectory() as folder:
        # The machine's speed drifts, so a plain run comes before and after the others.
        plain = [run(count)]
        logged = run([*count, "--checkpoint", Path(folder, "whole.log")])
        logs = [Path(folder, f"shard-{number}.log") for number in range(1, SHARDS + 1)]
        parts = [
            run([*count, "--shard", f"{number}/{SHARDS}", "--checkpoint", log]).cpu
            for number, log in enumerate(logs, start=1)
        ]
        plain.append(run(count))
        totals = {each.output for each in [*plain, logged, run([tools.tallyfd, "merge", *logs])]}
    if totals != {str(QUEENS[19])}:
        raise BenchError(f"queens 19 gave {sorted(totals)}, not {QUEENS[19]}")
    single = statistics.mean(each.cpu for each in plain)
    against("with a checkpoint log", logged.cpu, "without", single, 1.02)
    against(f"{SHARDS} shards together", sum(parts), "one run", single, 1.15)
    against("the slowest shard", max(parts), "the mean", statistics.mean(parts), 1.3)
