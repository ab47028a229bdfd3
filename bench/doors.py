"""One model through each reader: short, long, as a sequence and as a listing.

The model is a row of bits that never falls, so a row of n bits has n + 1 solutions.
"""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from cnf import dimacs
from growth import Arguments, written
from measure import heading, row, seconds, timed, times
from tools import Tools

SHORT, LONG = 12, 20_000
TERMS = 40
LISTED_BITS = 16

MINIZINC = """int: n; array[1..n] of var 0..1: x;
constraint forall(i in 1..n - 1)(x[i] <= x[i + 1]);
"""
PROGRAM = """:- use_module(library(clpfd)).
rises([_]).
rises([A, B|Rest]) :- A #=< B, rises([B|Rest]).
row(N, Xs) :- length(Xs, N), Xs ins 0..1, rises(Xs), label(Xs).
"""


def text(folder: Path, length: int) -> Arguments:
    """CLP(FD) text."""
    names = [f"X{place}" for place in range(length)]
    goals = [f"[{', '.join(names)}] ins 0..1", *(f"{a} #=< {b}" for a, b in pairwise(names))]
    return [written(folder / "row.pl", ",\n".join(goals) + ".\n")]


def program(folder: Path, length: int | str) -> Arguments:
    """A Prolog program."""
    return [written(folder / "program.pl", PROGRAM), "--goal", f"row({length}, Xs)"]


def minizinc(folder: Path, length: int) -> Arguments:
    """A MiniZinc model."""
    return [written(folder / "row.mzn", MINIZINC), "-D", f"n={length}"]


def flatzinc(folder: Path, length: int) -> Arguments:
    """A FlatZinc file."""
    items = [f"var 0..1: x{place} :: output_var" for place in range(length)]
    items += [f"constraint int_le(x{a}, x{b})" for a, b in pairwise(range(length))]
    return [written(folder / "row.fzn", ";\n".join([*items, "solve satisfy;\n"]))]


def cnf(folder: Path, length: int) -> Arguments:
    """A formula."""
    clauses = [[-a, b] for a, b in pairwise(range(1, length + 1))]
    return [written(folder / "row.cnf", dimacs(clauses))]


def uai(folder: Path, length: int) -> Arguments:
    """A Markov network, in which a fall weighs nothing."""
    lines = ["MARKOV", str(length), "2 " * length, str(length - 1)]
    lines += [f"2 {a} {b}" for a, b in pairwise(range(length))]
    return [written(folder / "row.uai", "\n".join(lines) + "\n4 1 1 0 1" * (length - 1))]


def built_in(_: Path, length: int) -> Arguments:
    """As many solutions, from the ways to choose one of so many ones."""
    return ["subset-sum", "--target", "1", *["1"] * (length + 1)]


READERS: dict[str, Callable[[Path, int], Arguments]] = {
    "CLP(FD) text": text,
    "Prolog program": program,
    "MiniZinc": minizinc,
    "FlatZinc": flatzinc,
    "CNF": cnf,
    "UAI": uai,
    "Built-in `subset-sum`": built_in,
}


def rounded(output: str) -> int:
    """A count, which a network prints as a decimal."""
    return round(float(output))


def lengths(tools: Tools) -> None:
    """A short count shows a reader's fixed cost, and a long one its speed."""
    heading("A count through each reader", "Reader", f"{SHORT} variables", f"{LONG:,} variables")
    for name, write in READERS.items():
        cells = []
        for length in (SHORT, LONG):
            command: Arguments = [tools.tallyfd, "count", *write(tools.folder, length)]
            cells.append(seconds(timed([*command, "--threads", "1"], length + 1, read=rounded).cpu))
        row(name, *cells)


def sequences(tools: Tools) -> None:
    """`--for`, by the clock and on every core, since terms are flattened side by side."""
    heading("`--for`, on every core", "Reader", "Last term", f"{TERMS} terms", "Ratio", "CPU")
    # A path of two edges has n (n - 1)^2 colourings.
    path = written(tools.folder / "path.txt", "1 2\n2 3\n")
    cases: list[tuple[str, Arguments, str, Callable[[int], int]]] = [
        ("Prolog program", program(tools.folder, "N"), "n", lambda n: n + 1),
        ("MiniZinc", [written(tools.folder / "row.mzn", MINIZINC)], "n", lambda n: n + 1),
        ("Built-in `colouring`", ["colouring", path], "colours", lambda n: n * (n - 1) ** 2),
    ]
    for name, model, parameter, count in cases:
        last, whole = (
            timed(
                [tools.tallyfd, "count", *model, "--for", f"{parameter}={first}..{TERMS}"],
                "\n".join(f"{n} {count(n)}" for n in range(first, TERMS + 1)),
            )
            for first in (TERMS, 1)
        )
        ratio = times(whole.wall / last.wall)
        row(name, seconds(last.wall), seconds(whole.wall), ratio, seconds(whole.cpu))


def listings(tools: Tools) -> None:
    """`solve --all` on free bits, where printing is all the work."""
    heading(f"Listing {2**LISTED_BITS:,} solutions", "Reader", "Time by the clock")
    goal = f"length(Xs, {LISTED_BITS}), Xs ins 0..1"
    cases: dict[str, Arguments] = {
        "CLP(FD) text": [written(tools.folder / "bits.pl", goal + ".")],
        "Prolog program": [written(tools.folder / "program.pl", PROGRAM), "--goal", goal],
        "MiniZinc": [
            written(tools.folder / "bits.mzn", f"array[1..{LISTED_BITS}] of var 0..1: x;")
        ],
    }
    for name, model in cases.items():
        command: Arguments = [tools.tallyfd, "solve", "--all", *model, "--threads", "1"]
        listed = timed(command, 2**LISTED_BITS, read=lambda output: output.count("\n") + 1)
        row(name, seconds(listed.wall))


def doors(tools: Tools) -> None:
    """Each reader on a short and a long model, `--for`, and `solve --all`."""
    lengths(tools)
    sequences(tools)
    listings(tools)
