"""Peer: count subgraphs of the N by N grid. Usage: graphillion_count.py paths|cycles|trees N"""

import importlib
import os
import sys


def main() -> None:
    """Paths join opposite corners, and cycles are Hamiltonian and counted in both directions."""
    kind, size = sys.argv[1], int(sys.argv[2])
    os.environ["OMP_NUM_THREADS"] = "1"
    # Imported by name, so that checking types does not need the package.
    graphs = importlib.import_module("graphillion").GraphSet
    last = size * size
    across = [(vertex, vertex + 1) for vertex in range(1, last) if vertex % size]
    down = [(vertex, vertex + size) for vertex in range(1, last - size + 1)]
    # In a poor order it takes all the memory.
    graphs.set_universe(sorted(across + down), traversal="as-is")
    if kind == "paths":
        print(graphs.paths(1, last).len())
    elif kind == "cycles":
        print(2 * graphs.cycles(is_hamilton=True).len())
    else:
        print(graphs.trees(1, is_spanning=True).len())


if __name__ == "__main__":
    main()
