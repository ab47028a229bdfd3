"""Narrow models at two lengths, under each command."""

import math
from collections.abc import Callable
from pathlib import Path

from measure import BenchError, GaveUpError, Run, at_most, heading, row, run, seconds, times
from tools import Tools

WIDTH = 4
MOST_GROWTH = 25
TIME_LIMIT = "60s"
COMMANDS = ("count", "solve", "sample", "marginals")

Arguments = list[str | Path]


def strip(length: int) -> list[tuple[int, int]]:
    """The edges of a narrow grid, on nodes from 1."""
    nodes = range(1, WIDTH * length + 1)
    across = [(node, node + 1) for node in nodes if node % WIDTH]
    return sorted(across + [(node, node + WIDTH) for node in nodes[:-WIDTH]])


def written(path: Path, text: str) -> Path:
    """A new file."""
    path.write_text(text, encoding="ascii")
    return path


def names(count: int) -> list[str]:
    """So many variables."""
    return [f"X{at}" for at in range(count)]


def cycles(stem: Path, length: int) -> Arguments:
    """Hamiltonian cycles of a strip"""
    edges = "".join(f"{a} {b}\n" for a, b in strip(length))
    return ["hamiltonian", written(stem.with_suffix(".txt"), edges)]


def trees(stem: Path, length: int) -> Arguments:
    """spanning trees of a strip"""
    chosen = names(len(strip(length)))
    edges = ", ".join(
        f"edge({a}, {b}, {x})" for (a, b), x in zip(strip(length), chosen, strict=True)
    )
    goal = f"[{', '.join(chosen)}] ins 0..1, tree({[1] * (WIDTH * length)}, [{edges}])."
    return [written(stem.with_suffix(".pl"), goal)]


def simple_paths(stem: Path, length: int) -> Arguments:
    """simple paths along a strip"""
    chosen, last = names(len(strip(length))), WIDTH * length
    edges = ", ".join(
        f"edge({a}, {b}, {x})" for (a, b), x in zip(strip(length), chosen, strict=True)
    )
    nodes = ", ".join(f"N{at}" for at in range(last))
    goal = f"[{', '.join(chosen)}, {nodes}] ins 0..1, path([{nodes}], [{edges}], 1, {last})."
    return [written(stem.with_suffix(".pl"), goal)]


def subcircuits(stem: Path, length: int) -> Arguments:
    """those paths as subcircuits"""
    last = WIDTH * length
    nexts = {node: [node] for node in range(1, last + 1)}
    for a, b in strip(length):
        nexts[a].append(b)
        nexts[b].append(a)
    nexts[last] = [1]
    domains = (f"X{node - 1} in " + "\\/".join(map(str, own)) for node, own in nexts.items())
    goal = f"{', '.join(domains)}, subcircuit([{', '.join(names(last))}])."
    return [written(stem.with_suffix(".pl"), goal)]


def long_sum(stem: Path, length: int) -> Arguments:
    """one long sum"""
    goal = f"Xs = [{', '.join(names(length))}], Xs ins 0..1, sum(Xs, #=, 10)."
    return [written(stem.with_suffix(".pl"), goal)]


def chain(stem: Path, length: int) -> Arguments:
    """a chain of disequalities"""
    links = ", ".join(f"X{at - 1} #\\= X{at}" for at in range(1, length))
    return [written(stem.with_suffix(".pl"), f"[{', '.join(names(length))}] ins 1..3, {links}.")]


def path(stem: Path, length: int) -> Arguments:
    """3-colourings of a path"""
    edges = "".join(f"e {at} {at + 1}\n" for at in range(1, length))
    graph = written(stem.with_suffix(".col"), f"p edge {length} {length - 1}\n{edges}")
    return ["colouring", graph, "--colours", "3"]


def wide_sum(stem: Path, length: int) -> Arguments:
    """X+Y+Z #= 2^n"""
    goal = f"[X, Y, Z] ins 0..{2**length}, X+Y+Z #= {2**length}."
    return [written(stem.with_suffix(".pl"), goal)]


# Each with its shorter length, and that for marginals, which print a long number for every value.
MODELS: list[tuple[Callable[[Path, int], Arguments], int, int | None]] = [
    (cycles, 1000, 100),
    (trees, 1000, 100),
    (simple_paths, 1000, 100),
    (subcircuits, 1000, 100),
    (long_sum, 10_000, 1000),
    (chain, 5000, 300),
    (path, 10_000, 300),
    (wide_sum, 6, None),
]


def longest_word(output: str) -> int:
    """The digits of the longest number that was printed."""
    return max(len(word) for word in output.replace(",", " ").split())


def growth(tools: Tools) -> None:
    """Each command on narrow models, at ten times the length."""
    heading("Growth", "Work", "Length", "Time", "A tenth", "Ratio", "Memory", "Ratio", "Target")
    for model, usual, for_marginals in MODELS:
        for command in COMMANDS:
            length = for_marginals if command == "marginals" else usual
            if length is None:
                continue
            work, runs = f"{command}, {model.__doc__}", list[Run]()
            try:
                for own in (length, 10 * length):
                    arguments = [command, *model(tools.folder / "narrow", own), "--threads", "1"]
                    runs.append(run([tools.tallyfd, *arguments, "--time-limit", TIME_LIMIT]))
            except GaveUpError:
                row(work, f"{10 * length:,}", "stopped", *[""] * 4, "**missed**")
                continue
            short, long = runs
            allowed = float(MOST_GROWTH)
            if command in ("count", "marginals"):
                allowed *= longest_word(long.output) / longest_word(short.output)
            if command == "count":
                check(model, 10 * length, int(long.output))
            time, memory = long.cpu / short.cpu, long.megabytes / short.megabytes
            row(
                work,
                f"{10 * length:,}",
                seconds(long.cpu),
                seconds(short.cpu),
                times(time),
                f"{long.megabytes:.0f} MB",
                times(memory),
                at_most(max(time, memory), round(allowed), "×"),
            )


def check(model: Callable[[Path, int], Arguments], length: int, count: int) -> None:
    """Compares a count with its formula, if it has one."""
    formulas: dict[object, int] = {
        long_sum: math.comb(length, 10),
        chain: 3 * 2 ** (length - 1),
        path: 3 * 2 ** (length - 1),
        wide_sum: math.comb(2**length + 2, 2),
    }
    if formulas.get(model, count) != count:
        raise BenchError(f"the count of {model.__doc__} at {length} is wrong")
