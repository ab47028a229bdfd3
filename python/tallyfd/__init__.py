"""Counts the solutions of a constraint model exactly.

`Solver` takes a model written in CPMpy, and `load` one in a file. Importing this package also makes
"tallyfd" the name of a CPMpy solver.
"""

from _tallyfd.native import VERSION as __version__

from ._files import LoadedModel, load
from ._pictures import Picture, draw
from ._settings import Options
from ._solver import Solver, register

__all__ = ["LoadedModel", "Options", "Picture", "Solver", "__version__", "draw", "load"]

register()
