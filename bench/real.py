"""Public instances of irregular shape, beside Ganak and a plain elimination program."""

import csv
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from measure import (
    BenchError,
    GaveUpError,
    at_least,
    at_most,
    heading,
    row,
    run,
    seconds,
    timed,
    times,
)
from tools import BENCH, Tools

# A count that is written `10^x` must be met within this much of x.
TOLERANCE = Decimal("1e-6")
# Below this, a peer's time is mostly its set-up, and its row counts for no mean.
LEAST_PEER_SECONDS = 0.1
SAMPLES = 1000
# The tables of eliminate.cpp do not fit in memory, or Ganak takes over a minute.
WITHOUT_PEER = ("Grids_15.uai", "Grids_16.uai", "power_grid.cnf")


@dataclass(frozen=True)
class Published:
    """A row of real.tsv whose file is there."""

    family: str
    file: Path
    # The MODEL and its options.
    arguments: list[str | Path]
    count: str

    def __str__(self) -> str:
        is_named_by_folder = self.family == "features"
        return f"{self.file.parent.name}/{self.file.stem}" if is_named_by_folder else self.file.stem

    def checked(self, output: str) -> str:
        """The true count if the output begins with it, or with a number close enough."""
        first = output.split()[0]
        if not self.count.startswith("10^"):
            return first
        exponent = Decimal(first[3:]) if first.startswith("10^") else Decimal(first).log10()
        return self.count if abs(exponent - Decimal(self.count[3:])) < TOLERANCE else first


def published(tools: Tools, *families: str) -> Iterator[Published]:
    """The rows of these families, or of all, that the user has downloaded."""
    if not tools.instances:
        return
    with (BENCH / "real.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for each in rows:
        family, clone = each["family"], each["repository"].partition("/")[2]
        file = tools.instances / clone / each["path"]
        evidence = file.with_name(f"{file.name}.evid")
        arguments: list[str | Path] = [file, evidence] if evidence.exists() else [file]
        if family == "colouring":
            arguments = ["colouring", file, "--colours", each["colours"]]
        if family == "weighted":
            arguments.append("--float")
        if file.exists() and (not families or family in families):
            yield Published(family, file, arguments, each["count"])


def peer_seconds(tools: Tools, each: Published) -> tuple[str, float] | None:
    """The peer for an instance and its time, if it has one."""
    if each.file.name in WITHOUT_PEER:
        return None
    if each.file.suffix in (".cnf", ".dimacs"):
        output = run([*tools.ganak, each.file]).output
        if each.checked(output) != each.count:
            raise BenchError(f"Ganak counts {output:.60} for {each}")
        return "Ganak", float(output.split()[1])
    if each.family == "network":
        program = tools.compiled("eliminate.cpp", ["g++", "-O3", "-march=native"])
        command = [program, *each.arguments]
        return "eliminate.cpp", timed(
            command, each.count, read=lambda x: each.checked(f"10^{x}")
        ).cpu
    return None


def real(tools: Tools) -> None:
    """The instances of real.tsv that `--instances` has, beside Ganak and eliminate.cpp."""
    heading("Real instances", "Work", "tallyfd", "Memory", "Peer", "Peer's time", "Ratio")
    ratios: dict[str, list[float]] = {"Ganak": [], "eliminate.cpp": []}
    reached: list[bool] = []
    for each in published(tools):
        limit = tools.bitboard_16.cpu
        command = [tools.tallyfd, "count", *each.arguments, "--threads", "1", "--memory", "2G"]
        try:
            ours = timed([*command, "--time-limit", f"{limit:.3f}s"], each.count, read=each.checked)
            cpu, cells = ours.cpu, [seconds(ours.cpu), f"{ours.megabytes:.0f} MB"]
        except GaveUpError:
            cpu, cells = limit, ["stopped", ""]
        reached.append(cpu < limit)
        if peer := peer_seconds(tools, each):
            name, theirs = peer
            ratios[name] += [theirs / cpu] if theirs >= LEAST_PEER_SECONDS else []
            row(str(each), *cells, name, seconds(theirs), times(theirs / cpu))
        else:
            row(str(each), *cells, "", "", "")
    if not reached:
        return

    heading("Real instances together", "Figure", "Value", "Target")
    percent = 100 * sum(reached) / len(reached)
    row("reached", f"{sum(reached)} of {len(reached)}", at_least(percent, 95, "%"))
    for name, target in [("Ganak", 10), ("eliminate.cpp", 2)]:
        if own := ratios[name]:
            mean = statistics.geometric_mean(own)
            row(f"geometric mean of {len(own)} beside {name}", times(mean), at_least(mean, target))
            row(f"the worst beside {name}", times(min(own)), at_least(min(own), 0.5))
    one_clause = tools.folder / "one-clause.cnf"
    one_clause.write_text("p cnf 2 1\n1 2 0\n", encoding="ascii")
    row("Ganak's set-up", seconds(float(run([*tools.ganak, one_clause]).output.split()[1])), "")


def features(tools: Tools) -> None:
    """`marginals` and 1,000 samples of the feature models in `--instances`, against one count."""
    heading("Feature models", "Work", "One count", "marginals", "Target", "samples", "Target")

    def first_total(output: str) -> int:
        lines = [line.rsplit(maxsplit=2) for line in output.splitlines()]
        return sum(int(count) for name, _, count in lines if name == lines[0][0])

    for each in published(tools, "features"):
        plain = tools.count(int(each.count), each.file)
        model: list[str | Path] = [each.file, "--threads", "1"]
        marginals = timed([tools.tallyfd, "marginals", *model], each.count, read=first_total)
        sample: list[str | Path] = [tools.tallyfd, "sample", *model, "--limit", str(SAMPLES)]
        samples = timed(sample, SAMPLES, read=lambda output: len(output.splitlines()))
        ratios = [asked.cpu / plain.cpu for asked in (marginals, samples)]
        cells = [cell for ratio in ratios for cell in (times(ratio), at_most(ratio, 5, "×"))]
        row(str(each), seconds(plain.cpu), *cells)
