"""Runs commands, checks their answers and prints tables."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# A command is repeated, and its best time kept, until it has had this long or this many runs.
REPEAT_SECONDS = 2.0
MOST_RUNS = 15
NOTHING = Path(os.devnull)
STOPPED = 3


class BenchError(Exception):
    """A command failed or gave a wrong answer."""


class GaveUpError(BenchError):
    """tallyfd reached its time limit, or the only method allowed does not suit the model."""


@dataclass(frozen=True)
class Run:
    """What one command printed and used."""

    output: str
    cpu: float
    wall: float
    # Never below this program's own size, which a child inherits.
    megabytes: float


def run(command: Command, stdin: Path = NOTHING) -> Run:
    """Runs a command that must succeed."""
    words = [str(word) for word in command]
    with (
        stdin.open() as source,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        began = time.perf_counter()
        try:
            child = subprocess.Popen(words, stdin=source, stdout=output, stderr=errors)
        except FileNotFoundError:
            raise BenchError(f"{words[0]} is not installed: see bench/README.md") from None
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            cause = errors.read()
            gave_up = child.returncode == STOPPED or "cannot count this model" in cause
            kind = GaveUpError if gave_up else BenchError
            raise kind(f"{shlex.join(words)} ended with {child.returncode}:\n{cause}")
        output.seek(0)
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Run(output.read().strip(), usage.ru_utime + usage.ru_stime, wall, kilobytes / 1024)


def timed(
    command: Command, answer: object, stdin: Path = NOTHING, read: Callable[[str], object] = str
) -> Run:
    """The best of a few runs of a command. `read` must find the answer in what each prints."""
    runs: list[Run] = []
    while len(runs) < MOST_RUNS and sum(each.wall for each in runs) < REPEAT_SECONDS:
        runs.append(run(command, stdin))
        if str(read(runs[-1].output)) != str(answer):
            shown = shlex.join(map(str, command))
            raise BenchError(f"{shown} printed {runs[-1].output:.60}, not {answer!s:.60}")
    return Run(
        runs[0].output,
        min(each.cpu for each in runs),
        min(each.wall for each in runs),
        max(each.megabytes for each in runs),
    )


def seconds(value: float) -> str:
    """A time with three significant digits."""
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def times(ratio: float) -> str:
    """A ratio, as in 0.82× or 1,250×."""
    return f"{ratio:,.0f}×" if ratio >= 99.95 else f"{ratio:.3g}×"


def at_least(ratio: float, target: float, unit: str = "×") -> str:
    """A target for a ratio, and whether it is met."""
    return f"≥ {target:g}{unit}" + ("" if ratio >= target else " **missed**")


def at_most(value: float, target: float, unit: str) -> str:
    """An upper limit, and whether it is kept."""
    return f"≤ {target:g}{unit}" + ("" if value <= target else " **missed**")


def heading(title: str, *columns: str) -> None:
    """Begins a Markdown table."""
    print(f"\n## {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: str) -> None:
    """Prints a row at once, since the next may take minutes."""
    print("| " + " | ".join(cells) + " |", flush=True)
