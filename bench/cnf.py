"""Direct CNF encodings, with no auxiliary variables, for the #SAT peer."""

from collections.abc import Iterator, Sequence
from itertools import combinations

Clause = list[int]


def exactly_one(variables: Sequence[int]) -> Iterator[Clause]:
    """The pairwise encoding."""
    yield list(variables)
    for first, second in combinations(variables, 2):
        yield [-first, -second]


def grid_edges(size: int) -> list[tuple[int, int]]:
    """The pairs of neighbouring cells of a square grid, numbered row by row."""
    across = [(cell, cell + 1) for cell in range(size * size) if cell % size < size - 1]
    return across + [(cell, cell + size) for cell in range(size * (size - 1))]


def grid_colouring(size: int, colours: int) -> Iterator[Clause]:
    """A variable for each cell and colour."""
    palette = range(1, colours + 1)
    for cell in range(size * size):
        yield from exactly_one([cell * colours + colour for colour in palette])
    for first, second in grid_edges(size):
        for colour in palette:
            yield [-(first * colours + colour), -(second * colours + colour)]


def dominoes(size: int) -> Iterator[Clause]:
    """A variable for each place that a domino can lie."""
    places = list(enumerate(grid_edges(size), start=1))
    for cell in range(size * size):
        yield from exactly_one([variable for variable, cells in places if cell in cells])


def dimacs(clauses: Sequence[Clause]) -> str:
    """The text of a .cnf file."""
    variables = max(abs(literal) for clause in clauses for literal in clause)
    lines = (" ".join(map(str, [*clause, 0])) + "\n" for clause in clauses)
    return f"p cnf {variables} {len(clauses)}\n" + "".join(lines)
