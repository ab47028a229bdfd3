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
    """A row of suite.tsv."""

    kind: str
    model: str
    data: str
    count: int
    gecode: str

    def __str__(self) -> str:
        return f"{self.model} {self.data.replace(';', ' ')}"


def instances(kind: str) -> list[Instance]:
    """The rows of one kind."""
    with (BENCH / "suite.tsv").open(encoding="utf-8", newline="") as file:
        return [
            Instance(kind, row["model"], row["data"], int(row["count"]), row["gecode"])
            for row in csv.DictReader(file, delimiter="\t")
            if row["kind"] == kind
        ]


class Tools:
    """The programs under test. What is built is kept in `folder` for the next run."""

    def __init__(self, folder: Path, tallyfd: Path | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.given = tallyfd

    @cached_property
    def tallyfd(self) -> Path:
        """An ordinary release build, unless a binary was given."""
        if self.given:
            return self.given.resolve()
        build = ["cargo", "build", "--release", "-p", "tallyfd", "--target-dir", "target"]
        if subprocess.run(build, cwd=ROOT, check=False).returncode != 0:
            raise BenchError("tallyfd did not build")
        return ROOT / "target/release/tallyfd"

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

    def gecode(self, name: str) -> Path:
        """A peer written on Gecode."""
        libraries = [f"-lgecode{part}" for part in GECODE_LIBRARIES.split()]
        return self.compiled(f"{name}.cpp", ["g++", "-O3"], libraries)

    def bitboard(self, size: int, answer: int) -> Run:
        """Times the special-purpose queens program."""
        program = self.compiled("bitboard.c", ["gcc", "-O3", "-march=native"])
        return timed([program, str(size)], answer)

    @cached_property
    def bitboard_16(self) -> Run:
        """The yardstick of several tables, taken once."""
        return self.bitboard(16, 14_772_512)

    @cached_property
    def ganak(self) -> Command:
        """The command that counts a DIMACS file's models."""
        python = self.folder / "venv/bin/python"
        if not python.exists():
            run([sys.executable, "-m", "venv", self.folder / "venv"])
        run([python, "-m", "pip", "install", "--quiet", GANAK])
        return [python, PEERS / "ganak_count.py"]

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
                "-D",
                instance.data,
            ]
        )
        return flat
