"""The Python package, beside CPMpy's default solver."""

import json

from measure import at_least, at_most, heading, row, run, seconds, times
from tools import PEERS, ROOT, Tools


def python(tools: Tools) -> None:
    """The Python package, built from this checkout, beside OR-Tools."""
    heading("Python", "Work", "tallyfd", "OR-Tools", "Ratio", "Target")
    figures = json.loads(run([tools.python_with(str(ROOT)), PEERS / "cpmpy_times.py"]).output)
    for work, ours in figures["queens"].items():
        theirs = figures["or_tools"]
        ratio = theirs / ours
        row(
            f"12 queens, {work}", seconds(ours), seconds(theirs), times(ratio), at_least(ratio, 100)
        )
    for work, ours in figures["sudoku"].items():
        row(f"Sudoku uniqueness, {work}", seconds(ours), "", "", at_most(ours * 1e3, 1, " ms"))
