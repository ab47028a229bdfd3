"""Kills, signals and failed writes during spilled counts with a checkpoint log."""

import os
import random
import resource
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from measure import STOPPED, BenchError, heading, row, run
from tools import Tools

FAULTS = 100
# A fault comes within so many plain counts, so that many come once layers have been saved.
PATIENCE = 6
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP]
FULL_DISK = "a failed write"
# Its layers take about 10 MB, and it runs for long enough to save some.
WIDTH, LENGTH = 16, 40
OPTIONS = [
    ["--memory=1M", "--memory=4M", "--memory=6M", "--memory=12M", "--memory=1G"],
    ["--threads=1", "--threads=2", "--threads=3"],
    ["--simd=portable", "--only=sweep", "--without=components", "--without=cache,lifted"],
]


def interrupted(
    command: list[str], folder: Path, seconds: float, rng: random.Random
) -> tuple[str, str | None]:
    """Runs a count with a fault within so long. Gives the fault, or else the output."""
    fault = rng.choice([*SIGNALS, None, None])
    room = rng.choice([1 << 10, 1 << 15, 1 << 19, 1 << 21, 1 << 22])

    def limit() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if fault is None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = [rng.choice(own) for own in OPTIONS]
    with subprocess.Popen(
        command + options,
        env={**os.environ, "TMPDIR": str(folder / "spill")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=limit,  # noqa: PLW1509
    ) as child:
        try:
            output, errors = child.communicate(timeout=rng.uniform(0, seconds))
        except subprocess.TimeoutExpired:
            child.send_signal(fault or signal.SIGTERM)
            output, errors = child.communicate()
    status = child.returncode
    if any((folder / "spill").iterdir()):
        raise BenchError(f"a run with {options} left a file in TMPDIR")
    if status == 0:
        return "", output.strip()
    if output or status not in ([STOPPED, -fault] if fault else [1, STOPPED]):
        raise BenchError(f"a run with {options} ended with {status}:\n{output}{errors}")
    return FULL_DISK if status == 1 else (fault or signal.SIGTERM).name, None


def faults(tools: Tools) -> None:
    """Spilled counts that are interrupted 100 times, and resumed under other flags."""
    heading("Faults", "Fault", "Times")
    cells, rng = range(WIDTH * LENGTH), random.Random(0)
    edges = [(at - 1, at) for at in cells if at % WIDTH] + [
        (at - WIDTH, at) for at in cells[WIDTH:]
    ]
    graph = tools.folder / "faults.txt"
    graph.write_text("".join(f"{a} {b}\n" for a, b in edges), encoding="ascii")
    count = [str(tools.tallyfd), "count", "colouring", str(graph), "--colours", "3"]
    plain = run([*count, "--threads=1"])
    total, seen, totals = plain.output, Counter[str](), 0
    while seen.total() < FAULTS:
        with tempfile.TemporaryDirectory(dir=tools.folder) as name:
            folder, shards = Path(name), rng.choice([1, 1, 1, 4])
            (folder / "spill").mkdir()
            logs = [folder / f"{number}.log" for number in range(1, shards + 1)]
            for number, log in enumerate(logs, start=1):
                command = [*count, f"--checkpoint={log}", f"--shard={number}/{shards}"]
                output = None
                while output is None and seen.total() < FAULTS:
                    fault, output = interrupted(command, folder, PATIENCE * plain.wall, rng)
                    seen.update([fault] if fault else [])
                output = run(command).output if output is None else output
                if output not in ("", total):
                    raise BenchError(f"a resumed count gave {output}, not {total}")
            if run([tools.tallyfd, "merge", *logs]).output != total:
                raise BenchError(f"{shards} resumed logs do not merge to {total}")
            totals += 1
    for fault, times in sorted(seen.items()):
        row(fault, str(times))
    row("right totals, and none wrong", str(totals))
