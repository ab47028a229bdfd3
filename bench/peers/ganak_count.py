"""Peer: count a DIMACS file's models with Ganak. Usage: ganak_count.py FILE.cnf

Prints the count, and then the CPU seconds from loading the clauses to the count.
"""

import importlib
import sys
import time


def main() -> None:
    """Reads one clause a line, and the competition's lines for projection and weights."""
    variables = 0
    clauses: list[list[int]] = []
    shown: list[int] = []
    weights: dict[int, float] = {}
    with open(sys.argv[1], encoding="utf-8") as file:
        for line in file:
            match line.split():
                case ["p", "cnf", count, *_]:
                    variables = int(count)
                case ["c", "ind", *words, "0"] | ["c", "p", "show", *words, "0"]:
                    shown += map(int, words)
                case ["c", "p", "weight", literal, weight, *_]:
                    weights[int(literal)] = float(weight)
                case [first, *words, "0"] if first != "c":
                    clauses.append([int(word) for word in [first, *words]])

    # Imported by name, so that checking types does not need the package.
    ganak = importlib.import_module("pyganak")
    began = time.process_time()
    counter = ganak.WeightedCounter() if weights else ganak.Counter()
    counter.new_vars(variables)
    counter.add_clauses(clauses)
    if shown:
        counter.set_sampling_set(shown)
    for signed, value in weights.items():
        counter.set_lit_weight(signed, value)
    total = counter.count()
    spent = time.process_time() - began
    sys.set_int_max_str_digits(0)
    print(total, spent)


if __name__ == "__main__":
    main()
