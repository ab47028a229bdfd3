"""Heavily blocked queens, on random boards like those of CSPLib's problem 80."""

import itertools
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

from groups import COLUMNS, compare
from measure import Run, at_least, heading, row, run, timed, times
from tools import Tools

# The published sizes, and how many cells each leaves open.
OPEN_CELLS = {48: 342, 50: 358, 56: 402}
BOARDS_OF_EACH_SIZE = 4
# Many boards fail at once, and would time only the start-up.
LEAST_PEER_SECONDS = 0.1


def board(size: int, seed: int) -> str:
    """Rows of 1 for an open cell and 0 for a blocked one."""
    cells = set(random.Random(seed).sample(range(size * size), OPEN_CELLS[size]))
    flags = [str(int(cell in cells)) for cell in range(size * size)]
    return "".join(" ".join(flags[at : at + size]) + "\n" for at in range(0, len(flags), size))


def hard_boards(tools: Tools, size: int) -> Iterator[tuple[int, Path, Run]]:
    """Each seed whose board takes the peer long enough, with the board and the peer's run."""
    peer = [tools.native("sparse_queens.c")]
    ours, theirs = tools.folder / "board.txt", tools.folder / "board.in"
    for seed in itertools.count(1):
        ours.write_text(board(size, seed), encoding="ascii")
        theirs.write_text(f"{size}\n{board(size, seed)}", encoding="ascii")
        first = run(peer, theirs)
        if first.cpu >= LEAST_PEER_SECONDS:
            yield seed, ours, timed(peer, int(first.output), theirs)


def blocked(tools: Tools) -> None:
    """The cover search on heavily blocked queens, beside sparse_queens.c."""
    heading("Blocked boards", *COLUMNS)
    ratios = []
    for size in OPEN_CELLS:
        for seed, path, theirs in itertools.islice(hard_boards(tools, size), BOARDS_OF_EACH_SIZE):
            ours = tools.count(int(theirs.output), "queens", "--board", path)
            compare(f"{size}×{size}, seed {seed}", ours, "sparse_queens.c", theirs, None)
            ratios.append(theirs.cpu / ours.cpu)
    mean = statistics.geometric_mean(ratios)
    row("geometric mean", "", "", "", times(mean), "", at_least(mean, 1))
