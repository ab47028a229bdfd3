"""The engine and the commands. They stand apart from `tallyfd`, which is slow to import CPMpy."""

import sys

from . import native


def main() -> int:
    """Runs `tallyfd`."""
    return native.command(sys.argv, native.__file__, False)


def flatzinc_main() -> int:
    """Runs `fzn-tallyfd`."""
    return native.command(sys.argv, native.__file__, True)
