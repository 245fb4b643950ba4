"""Resolves all control flow at compile time, since the machine cannot branch on data.

What remains is straight code, calls of routines, `Repeat` and streams. `resolver` does what every program
needs, if-conversion included. The code then takes one of two forms: `compact` keeps routines and loops, and `straight`
expands all that it can.
"""

from .compact import compact_form
from .straight import straight_form

__all__ = ["compact_form", "straight_form"]
