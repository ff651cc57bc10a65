"""How a long-running process sets Python up, once its code is loaded."""

import gc
import sys


def tune() -> None:
    # What is loaded by now stays, and a collection that walked it would stall every request.
    gc.freeze()
    # The default collects after 700 new objects, which is several times for each request.
    gc.set_threshold(20_000)
    # A tool call gives way at every query, and would wait 5 ms each time for a page being drawn.
    sys.setswitchinterval(0.001)
