"""`load`, the commands and the manual."""

import doctest
import json
import subprocess
import sysconfig
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import tallyfd

ROOT = Path(__file__).parents[2]
SCRIPTS = Path(sysconfig.get_path("scripts"))

FLAG = """
enum Colour = {red, green};
int: n;
array[0..1, 1..n] of int: least;
array[0..1, 1..n] of var 0..1: grid;
var Colour: colour;
var set of 1..2: some;
constraint :: "least" forall(r in 0..1, c in 1..n)(grid[r, c] >= least[r, c]);
constraint :: "one" card(some) = 1;
"""


def written(folder: Path, name: str, text: str) -> Path:
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_minizinc_keeps_its_names_and_shapes(tmp_path: Path) -> None:
    least = np.array([[1, 1, 0], [1, 1, 1]])
    model = tallyfd.load(written(tmp_path, "m.mzn", FLAG), data={"n": 3, "least": least})
    assert model.count() == 8 and model.count(assume="colour = red") == 4
    assert model.count_by("colour", "sum(grid)")["green", 6] == 2
    assert model.mean("grid[0, 3]") == Fraction(1, 2)
    grid = model.marginals("grid")
    assert grid.shape == (2, 3) and grid[0, 2] == {0: 4, 1: 4} and grid[1, 0] == {1: 8}
    assert grid._repr_svg_().startswith("<svg")
    assert model.marginals()["colour"] == {"red": 4, "green": 4}
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        assert model.marginals("grid", assume="false")[0, 0] == {}
        assert "one" in "".join(model.why(assume="card(some) = 2") or [])
    assert issubclass(notes[0].category, UserWarning)
    assert "inconsistency" in str(notes[0].message)
    solution = model.solve(assume=["colour = green", "1 in some", "grid[0, 3] = 0"])
    assert solution == {"grid": least.tolist(), "colour": "green", "some": {1}}
    assert len(model.sample(3)) == 3 and len(model.solutions()) == 8


def test_every_other_kind_of_file_is_read(tmp_path: Path) -> None:
    text = tallyfd.load(written(tmp_path, "m.pl", "length(Xs, 2), Xs ins 1..3, chain(Xs, #<)."))
    assert text.count() == 3 and text.count(assume="X1 #= 1") == 2
    assert list(text.marginals("Xs")) == [{1: 2, 2: 1}, {2: 1, 3: 2}]
    assert text.solve() == {"Xs": [1, 2]} and text.solve(assume="X1 #= 3") is None
    assert tallyfd.load(written(tmp_path, "f.cnf", "p cnf 3 1\n1 2 0\n")).count() == 6
    flat = written(tmp_path, "m.fzn", "var 1..4: x :: output_var; solve maximize x;")
    assert tallyfd.load(flat).solve() == {"x": 4}
    network = written(tmp_path, "n.uai", "MARKOV 1 2 1 1 0 2 0.25 0.5")
    assert tallyfd.load(network).count() == pytest.approx(0.75)
    evidence = written(tmp_path, "n.evid", "1 0 1")
    assert tallyfd.load(network, evidence).count(float=False) == Fraction(1, 2)
    program = ":- use_module(library(clpfd)).\np(X) :- (X in 1..2 ; X in 2..4), label([X]).\n"
    either = tallyfd.load(written(tmp_path, "p.pl", program), goal="p(X)")
    assert either.count() == 5 and either.marginals("X") == {1: 1, 2: 2, 3: 1, 4: 1}


def test_a_bad_file_raises_the_commands_message(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError):
        tallyfd.load(tmp_path / "absent.mzn")
    with pytest.raises(ValueError, match=r"bad\.pl:1"):
        tallyfd.load(written(tmp_path, "bad.pl", "X in 1..."))
    with pytest.raises(ValueError, match="no .mzn file"):
        tallyfd.load(tmp_path / "bad.pl", data={"n": 1})


def test_the_commands_are_installed(tmp_path: Path) -> None:
    def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(words, capture_output=True, text=True, check=False)

    command = SCRIPTS / "tallyfd"
    assert run(command, "count", "queens", "8").stdout == "92\n"
    assert run(command, "count", "queens", "30", "--time-limit", "10ms").returncode == 3
    assert run(command, "count").returncode == 2
    # Under a limit on addresses, the command starts itself again.
    assert run("sh", "-c", 'ulimit -v 8000000 && "$0" count queens 6', command).stdout == "4\n"
    run(command, "minizinc", "install", "--dir", tmp_path)
    solver = json.loads((tmp_path / "tallyfd.msc").read_text(encoding="utf-8"))["executable"]
    assert Path(solver) == SCRIPTS / "fzn-tallyfd"
    flat = written(tmp_path, "m.fzn", "var 4..4: x :: output_var; solve satisfy;")
    assert "x = 4;" in run(solver, flat).stdout


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_is_right(page: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    text = (ROOT / page).read_text(encoding="utf-8").replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0 and failed == 0
