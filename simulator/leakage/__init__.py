"""Simulated power analysis.

recording  one run on the reference engine, as a tape of unit operations: the same for all secrets, in constant time
parts      which of its points load the inputs, and which merely show the public outputs
sampling   random secrets, curve points included
chunks     seeded groups of traces, replayed in native code and summed as they go
campaign   chunks through one of the `executors`; `storage` keeps the state from which it resumes
report     Welch's t, the verdict and the lines that leak; `plot` draws it
recovery   a key from the traces of an unprotected program; `subtraction` does so by differences of means
"""

from .campaign import Campaign
from .plot import require_plotting
from .report import Leakage

__all__ = ["Campaign", "Leakage", "require_plotting"]
