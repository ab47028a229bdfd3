#!/usr/bin/env python3
"""Times tallyfd beside its peers, checks every answer, and prints Markdown tables."""

import argparse
import platform
import sys
from collections.abc import Callable
from pathlib import Path

import blocked
import doors
import faults
import groups
import growth
import package
import progress
import questions
import reach
import real
from measure import BenchError
from tools import ROOT, Tools

GROUPS: dict[str, Callable[[Tools], None]] = {
    "kernel": groups.kernel,
    "structure": groups.structure,
    "join": groups.join,
    "listing": groups.listing,
    "scaling": groups.scaling,
    "suite": groups.suite,
    "held-out": groups.held_out,
    "blocked": blocked.blocked,
    "reach": reach.reach,
    "families": reach.families,
    "sweep": reach.sweep,
    "graphs": reach.graphs,
    "real": real.real,
    "features": real.features,
    "planner": reach.planner,
    "memory": reach.memory,
    "faults": faults.faults,
    "questions": questions.questions,
    "optima": questions.optima,
    "weights": questions.weights,
    "assumptions": questions.assumptions,
    "doors": doors.doors,
    "python": package.python,
    "shards": groups.shards,
    "progress": progress.progress,
    # Its long outputs enlarge the runner, whose size later commands would inherit.
    "growth": growth.growth,
}


def processor() -> str:
    """The processor's name, as well as this system tells it."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text(encoding="utf-8").splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def main() -> int:
    """Returns 1 if any command failed or gave a wrong answer. A missed target is only marked."""
    listing = "\n".join(f"  {name:12} {group.__doc__}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"groups:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="default: all of them")
    parser.add_argument("--tallyfd", type=Path, help="a binary to time, in place of building one")
    parser.add_argument("--folder", type=Path, default=ROOT / "target/bench", help="for the peers")
    parser.add_argument("--instances", type=Path, help="a folder with the instances of real.tsv")
    options = parser.parse_args()
    for name in options.groups:
        if name not in GROUPS:
            parser.error(f"no group is called {name}: choose from {', '.join(GROUPS)}")
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)

    tools = Tools(options.folder, options.tallyfd, options.instances)
    print(f"{processor()}. CPU time on one thread, the best of a few runs, start-up included.")
    status = 0
    for name in options.groups or GROUPS:
        try:
            GROUPS[name](tools)
        except BenchError as error:
            print(f"error in {name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
