"""The core of a statically scheduled machine, derived from its description and its micro-operations.

| File | Has |
|---|---|
| `core` | The stages, and their wires to the host |
| `stage`, `relay` | The blocks of one stage, and the passing of runs from one to the next |
| `paths` | The wiring: all that the description allows, or what one program uses |
| `formats` | What the blocks pass to one another |
| `code_window`, `fetcher` | The words of one cycle, and the sequencer that follows control ahead of time |
| `issuer` | The queue of cycles, and the clock of the schedule |
| `register_files` | RAMs or flip-flops, and the crossbars to and from them |
| `unit`, `shared_logic`, `delays` | A unit's lanes, from the formulas of its operations |
| `prime_multipliers` | Montgomery's and Barrett's pipelines, and Blakley's serial multiplier |
| `polynomials` | Binary and ternary fields, with Karatsuba's pipeline and a digit-serial multiplier |
| `engine`, `lockstep` | The host of such a core, and its retirement port against the model |
"""

from .core import ScheduledCore
from .engine import ScheduledEngine
from .lockstep import scheduled_lock_step

__all__ = ["ScheduledCore", "ScheduledEngine", "scheduled_lock_step"]
