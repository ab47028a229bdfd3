"""Peer: count a DIMACS file's models with Ganak. Usage: ganak_count.py FILE.cnf"""

import importlib
import sys


def main() -> None:
    """Reads one clause a line."""
    # Imported by name, so that checking types does not need the package.
    counter = importlib.import_module("pyganak").Counter()
    with open(sys.argv[1], encoding="ascii") as file:
        for line in file:
            if not line.startswith(("p", "c")):
                counter.add_clause([int(word) for word in line.split()[:-1]])
    print(counter.count())


if __name__ == "__main__":
    main()
