"""Translation validation: confirms that the words of an image or an object file compute what the optimised IR says.

The IR and the decoded words are each executed on the same unknown inputs, and must give the same outputs. An unknown
is a random number, and arithmetic on it is real, so two results agree only if they are the same polynomial of the
inputs, but for a negligible chance (Schwartz and Zippel). A comparison of unknowns gives a new unknown, named after
its operands: so both arms of every `select` are checked, whatever the condition would have been.

| Part | Files | Knows |
|---|---|---|
| Terms | `algebra`, `field_algebra` | Nothing else |
| Scenarios: the inputs, and the choices that steer a run | `scenarios` | Terms |
| Sides, which each execute one scenario | `ir_side`, `microcoded_side`, `parallel_side`, `software_side` | Both |
| Helper of the microcoded side | `term_stepper` | Both |
| Helpers of the software's side | `object_file`, `rv32`, `kernels` | Terms |
| Verdicts | `comparison`, `cases` | All |

The two sides for coprocessors are domains of the stepper in `isa`, so a word means to them what it does to an engine.
Nothing here is shared with the passes, the back ends or the interpreter that folds constants. docs/compiler.md lists
what the method cannot see.
"""

from .comparison import validate, validate_software
from .verdicts import Miscompilation, Report

__all__ = ["Miscompilation", "Report", "validate", "validate_software"]
