"""The back end for statically scheduled machines: from the optimised IR to words that start in known cycles.

`linking` takes a program through these steps:

1. `control` resolves branches, counts and indices, and leaves arithmetic, calls of routines and counted loops.
2. `stages` divides that among the machine's stages.
3. `selection` turns each stage's arithmetic into tasks, which are the operations of the machine's description.
4. `sequencing` walks a stage's calls and loops. For each stretch of straight code between them,
   - `list_scheduling` places the tasks in a `timetable`, which keeps `reservations` of units and ports, and the
     `occupancy` of each register file;
   - `assignment` gives each value a register of its file;
   - `emission` writes the words.
5. `variables` tells the debugger which registers hold the source's variables.

Two strategies steer the list scheduler. `rounds` gathers products that must start together, where they block their
units. `modulo` overlaps the rounds of a loop, and pins them in the timetable before the code that leads up to them.
"""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
