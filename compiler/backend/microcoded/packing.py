"""Fits a program and its routines into the instruction memory: as they are, else shortened, else in overlays."""

from collections import Counter
from dataclasses import replace

from pairc.assembler import Item, Label, Statement
from pairc.isa import Machine

from ...errors import OutOfRoom
from .outlining import outline, roll
from .overlays import Routines, Split, split_into_overlays

# The search for repeats is quadratic, and pays only where it may save a good share of the overlays.
MAX_OUTLINED_MEMORIES = 4


def pack(routines: Routines, main: str, machine: Machine, may_outline: bool, may_roll: bool) -> tuple[Split, list[str]]:
    """The overlays, and remarks on what had to be done."""
    capacity = min(machine.memories.instructions, machine.reach()["instructions"])
    sizes = Counter({name: _size(items) for name, items in routines.items()})
    split = split_into_overlays(routines, main, capacity)
    remarks = []
    if split.loads:
        largest = ", ".join(f"`{name}` ({size})" for name, size in _owners(routines).most_common(6))
        remarks.append(
            f"the program is {sizes.total() - capacity} instructions over {capacity}; most are from {largest}"
        )
        shorter = {name: roll(items, name) for name, items in routines.items()} if may_roll else routines
        if may_outline and sum(map(_size, shorter.values())) <= MAX_OUTLINED_MEMORIES * capacity:
            shorter = outline(shorter, main)
        fewer = split_into_overlays(shorter, main, capacity)
        if fewer.loads < split.loads:
            split = fewer
            remarks.append(f"rolling and outlining repeats saves {sizes.total() - sum(map(_size, shorter.values()))}")
        if split.loads:
            where = "some of them inside a loop" if split.loads >= len(split.overlays) else "each loaded once"
            remarks.append(f"it is split into {len(split.overlays)} overlays, {where}")
    if len(split.overlays) > (most := _most_overlays(machine)):
        message = f"the program needs {len(split.overlays):,} overlays, and the machine can name {most:,}"
        raise OutOfRoom(message, hint=f"most instructions are from {largest}")
    return Split([_finished(items) for items in split.overlays], split.loads), remarks


def _most_overlays(machine: Machine) -> int:
    forms = [form for form in machine.instruction.forms.values() if form.operation == "overlay"]
    return max((1 << field.bits for form in forms for field in form.fields if field.letter == "n"), default=1)


def _size(items: list[Item]) -> int:
    return sum(isinstance(item, Statement) for item in items)


def _owners(routines: Routines) -> Counter[str]:
    """How many words each function is to blame for. Those of an operator count for the function that applies it."""
    origins = [item.origin for items in routines.values() for item in items if isinstance(item, Statement)]
    return Counter(_owner([frame.function for frame in origin]) for origin in origins if origin)


def _owner(stack: list[str]) -> str:
    """Operators have names such as `Fp2.mul`. A rewrite rule is no function either."""
    return next((name for name in reversed(stack) if "." not in name and name != "rewrite"), stack[0])


def _finished(items: list[Item]) -> list[Item]:
    """The closing words of loops and calls need their marks no longer."""
    finished: list[Item] = []
    for item in items:
        if isinstance(item, Statement) and item.mnemonic in ("next", "return"):
            finished.append(replace(item, arguments=()))
        elif not (isinstance(item, Label) and item.name.endswith("_home")):
            finished.append(item)
    return finished
