"""Builds tallyfd and its peers, each when it is first needed."""

import csv
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from measure import BenchError, Command, Run, run, timed

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
PEERS = BENCH / "peers"
GECODE_LIBRARIES = "flatzinc driver search minimodel set float int kernel support gist"
GANAK = "pyganak==2.8.0"


@dataclass(frozen=True)
class Instance:
    """A row of suite.tsv, reach.tsv or families.tsv."""

    kind: str
    model: str
    data: str
    count: int
    gecode: str = "-"

    def __str__(self) -> str:
        return f"{self.model.removeprefix('reach/')} {self.data.replace(';', ' ')}"


def table(name: str) -> list[Instance]:
    """The rows of one file."""
    with (BENCH / name).open(encoding="utf-8", newline="") as file:
        return [
            Instance(
                row["kind"], row["model"], row["data"], int(row["count"]), row.get("gecode", "-")
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def instances(kind: str | None = None) -> list[Instance]:
    """The rows of both suites, or those of one kind."""
    return [each for each in table("suite.tsv") + table("reach.tsv") if kind in (None, each.kind)]


def instance(model: str) -> Instance:
    """The reach suite's row for a model."""
    return next(each for each in table("reach.tsv") if each.model == model)


class Tools:
    """The programs under test. What is built is kept in `folder` for the next run."""

    def __init__(self, folder: Path, tallyfd: Path | None, instances: Path | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.given = tallyfd
        self.instances = instances

    @cached_property
    def tallyfd(self) -> Path:
        """An ordinary release build, unless a binary was given."""
        if self.given:
            return self.given.resolve()
        build = ["cargo", "build", "--release", "-p", "tallyfd", "--target-dir", "target"]
        if subprocess.run(build, cwd=ROOT, check=False).returncode != 0:
            raise BenchError("tallyfd did not build")
        return ROOT / "target/release/tallyfd"

    def example(self, package: str, name: str) -> Path:
        """One of a package's examples, from beside tallyfd if that was given."""
        if not self.given:
            build = ["cargo", "build", "--release", "-p", package, "--example", name]
            run([*build, "--manifest-path", ROOT / "Cargo.toml", "--target-dir", ROOT / "target"])
        return self.tallyfd.parent / "examples" / name

    def count(self, answer: int, *arguments: str | Path, threads: int = 1) -> Run:
        """Times `tallyfd count`."""
        return timed([self.tallyfd, "count", *arguments, "--threads", str(threads)], answer)

    def has_simd(self, level: str) -> bool:
        """Whether this processor can run the kernel at that level."""
        command = [str(self.tallyfd), "count", "queens", "4", "--simd", level]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    def compiled(self, source: str, compiler: Command, libraries: Command = ()) -> Path:
        """A peer, compiled unless it is newer than its source."""
        program = self.folder / Path(source).stem
        if not program.exists() or program.stat().st_mtime < (PEERS / source).stat().st_mtime:
            run([*compiler, PEERS / source, "-o", program, *libraries])
        return program

    def native(self, source: str) -> Path:
        """A peer in C, built for this processor."""
        return self.compiled(source, ["gcc", "-O3", "-march=native"])

    def gecode(self, name: str) -> Path:
        """A peer written on Gecode."""
        libraries = [f"-lgecode{part}" for part in GECODE_LIBRARIES.split()]
        return self.compiled(f"{name}.cpp", ["g++", "-O3"], libraries)

    def bitboard(self, size: int, answer: int) -> Run:
        """Times the special-purpose queens program."""
        return timed([self.native("bitboard.c"), str(size)], answer)

    @cached_property
    def bitboard_16(self) -> Run:
        """The yardstick of several tables, taken once."""
        return self.bitboard(16, 14_772_512)

    def python_with(self, package: str) -> Path:
        """A Python of the runner's own, with this package installed."""
        python = self.folder / "venv/bin/python"
        if not python.exists():
            run([sys.executable, "-m", "venv", self.folder / "venv"])
        run([python, "-m", "pip", "install", "--quiet", package])
        return python

    @cached_property
    def ganak(self) -> Command:
        """The command that counts a DIMACS file's models."""
        return [self.python_with(GANAK), PEERS / "ganak_count.py"]

    @cached_property
    def solver_configuration(self) -> Path:
        """tallyfd's MiniZinc library, installed apart from the user's own."""
        run([self.tallyfd, "minizinc", "install", "--dir", self.folder / "solvers"])
        return self.folder / "solvers/tallyfd.msc"

    def flatten(self, instance: Instance, solver: str) -> Path:
        """FlatZinc for `tallyfd`, or for Gecode with `native`, `std` or `debian` globals."""
        options: Command
        if solver == "tallyfd":
            options = ["--solver", self.solver_configuration, "--output-mode", "dzn"]
        elif solver == "native":
            options = ["--solver", PEERS / "gecode-lib/gecode.msc"]
        elif solver == "std":
            options = ["--solver", "gecode", "-G", "std"]
        else:
            options = ["--solver", "gecode"]
        flat = self.folder / f"{Path(instance.model).name}-{solver}.fzn"
        model = BENCH / "models" / f"{instance.model}.mzn"
        run(
            [
                "minizinc",
                "-c",
                *options,
                "--no-output-ozn",
                "--fzn",
                flat,
                model,
                *(["-D", instance.data] if instance.data else []),
            ]
        )
        return flat
