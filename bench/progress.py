"""How well the progress line predicts the time left."""

import os
import pty
import re
import subprocess
import time

from measure import BenchError, at_most, heading, row, seconds
from tools import Tools

SIZE, ANSWER = 18, 666_090_624
SHARE_DONE = re.compile(r"([0-9.]+)% done, ")


def watch(tools: Tools) -> tuple[list[tuple[float, float]], float]:
    """Counts on a terminal. Returns each share shown with its time, and the time of the end."""
    ours, theirs = pty.openpty()
    command = [str(tools.tallyfd), "count", "queens", str(SIZE)]
    shown: list[tuple[float, float]] = []
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, text=True) as child:
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            try:
                while text := terminal.read(4096).decode(errors="replace"):
                    now = time.perf_counter() - began
                    shown += [(float(share) / 100, now) for share in SHARE_DONE.findall(text)]
            except OSError:
                # This is how Linux says that the other end has closed.
                pass
        output = child.communicate()[0].strip()
    if output != str(ANSWER):
        raise BenchError(f"queens {SIZE} printed {output:.60}, not {ANSWER}")
    return shown, time.perf_counter() - began


def progress(tools: Tools) -> None:
    """The time left that a queens run predicts after its first tenth, against the true one."""
    shown, end = watch(tools)
    heading(
        f"Progress, queens {SIZE}, all cores, wall time",
        "Shown",
        "Predicted",
        "Left",
        "Error",
        "Target",
    )
    for least in (0.1, 0.25, 0.5, 0.75):
        later = [(share, now) for share, now in shown if share >= least]
        if not later:
            raise BenchError(f"the progress line never showed {least:.0%}")
        share, now = later[0]
        # The line rounds its prediction, so it is worked out here by the same rule.
        predicted, left = now * (1 - share) / share, end - now
        error = 100 * abs(predicted - left) / left
        row(
            f"{share:.1%}",
            seconds(predicted),
            seconds(left),
            f"{error:.0f}%",
            at_most(error, 25, "%"),
        )
