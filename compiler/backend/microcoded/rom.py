"""Builds a microcode ROM from functions: those that a source lists, or the ones that serve one program best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from pairc.assembler import Item, Label, link_microcode
from pairc.isa import Machine, Rom, Routine

from ... import ir
from ...errors import CompileError, OutOfRoom
from ...ir.fingerprint import fingerprint
from ...ir.structure import Function, reachable
from ...optimiser import Optimiser
from ...passes.inlining import is_trivial, share_routines
from ..naming import Labels
from .constants import Pool
from .convention import Destination, Interface, NotEncodable, can_call_microcode
from .narrowing import narrowed
from .routine import compile_function
from .selection import select_operations, stored_form
from .statements import to_statements

# Calls within the ROM may nest this deep. The rest of the call stack is the program's.
MAX_DEPTH = 3


class Unsuitable(CompileError):
    def __init__(self, function: Function, reason: str) -> None:
        super().__init__(f"`{function.name}` cannot be microcode: {reason}", function.origin)


def build_rom(
    name: str, roots: Sequence[Function], machine: Machine, optimiser: Optimiser, wanted: Sequence[int] = ()
) -> Rom:
    """The roots are optimised already. Room that is left among the constants goes to `wanted`, then to common ones."""
    destinations = {root: destination_of(root, machine) for root in roots}
    for root, destination in destinations.items():
        if destination is None:
            raise Unsuitable(root, "a routine is arithmetic in one field, on at most 8 elements at each of three bases")
    builder = _Builder(machine, optimiser)
    for unit in (2, 1):
        builder.add(
            [root for root, destination in destinations.items() if destination and destination.unit == unit],
            Destination(machine, True, unit),
        )
    for what, used, capacity in (
        ("microcode ROM", sum(builder.sizes.values()), machine.memories.microcode),
        ("table of constants", len(builder.pool.words), machine.memories.constants),
    ):
        if used > capacity:
            largest = ", ".join(f"`{name}` ({size})" for name, size in builder.sizes.most_common(8))
            message = f"the {what} is {used - capacity} words too small: it has {capacity}"
            raise OutOfRoom(message, hint=f"the largest routines are {largest}")
    radix = 1 << machine.word_bits
    # The factors that leave and enter Montgomery form, each field's 1, and 0.
    common = [1, *(pow(radix, power, modulus) for modulus in machine.moduli for power in (2, 1)), 0]
    constants = list(builder.pool.words)
    for word in (*common, *wanted):
        if word not in constants:
            constants.append(word)
    code = link_microcode(machine, builder.items)
    entries = {label: address for address, each in enumerate(code.annotations) for label in each.labels}
    routines = tuple(structs.replace(routine, entry=entries[label]) for label, routine in builder.routines)
    return Rom(name, code, tuple(constants[: machine.memories.constants]), routines)


def build_custom_rom(program: Function, machine: Machine, optimiser: Optimiser) -> tuple[Rom, bool]:
    """A ROM with the formulas of an optimised program, and whether all of them found room."""

    def suits(function: Function) -> bool:
        return function is not program and not is_trivial(function) and destination_of(function, machine) is not None

    def outermost(functions: Sequence[Function]) -> list[Function]:
        return [each for each in reachable(functions, suits) if suits(each)]

    roots, complete = outermost([program]), True
    wanted = _wanted_constants([each for each in reachable([program], suits) if not suits(each)], machine)
    while True:
        try:
            return build_rom("custom", roots, machine, optimiser, wanted), complete
        except (OutOfRoom, Unsuitable) as error:
            culprits = [root for root in roots if any(each.origin == error.origin for each in reachable([root]))]
            dropped = max(culprits or roots, key=lambda root: root.size)
            complete &= isinstance(error, Unsuitable)
            roots = list(dict.fromkeys([*(root for root in roots if root is not dropped), *outermost(dropped.callees)]))


def destination_of(function: Function, machine: Machine) -> Destination | None:
    """The width at which a function could be microcode."""
    if not function.is_formula:
        return None
    ops = [op for each in reachable([function]) for op in each.body.ops if not isinstance(op, ir.Call)]
    kinds = {(len(op.results), op.results[0].domain) for op in ops}
    if len(kinds) != 1:
        return None
    width, _ = kinds.pop()
    destination = Destination(machine, True, width)
    return destination if can_call_microcode(machine, width) and destination.split(function) is not None else None


def _wanted_constants(functions: Sequence[Function], machine: Machine) -> list[int]:
    """The single words that these functions take as constants, the most used first."""
    arithmetic = Destination(machine).arithmetic
    uses: Counter[int] = Counter()
    for function in functions:
        for op in select_operations(function, arithmetic).body.walk():
            known = [word for word in op.arguments if word.constant is not None]
            if len(known) == 1 and not op.blocks and not isinstance(op, ir.Stop):
                uses[stored_form(known[0])] += 1
    return [word for word, _ in uses.most_common()]


class _Builder:
    def __init__(self, machine: Machine, optimiser: Optimiser) -> None:
        self.items: list[Item] = []
        self.routines: list[tuple[str, Routine]] = []
        self.sizes: Counter[str] = Counter()
        self.pool = Pool("c")
        self._optimiser = optimiser
        self._labels = Labels(set())
        # By fingerprint: what is compiled, or comes free as a wide routine that is run narrow.
        self._interfaces: dict[str, Interface] = {}
        # By fingerprint too: what each wide routine computes when it is run narrow.
        self._narrowed: dict[str, Function | None] = {}
        self._narrow_arithmetic = Destination(machine, True, 1).arithmetic

    def add(self, roots: list[Function], destination: Destination) -> None:
        def exists(function: Function) -> bool:
            return fingerprint(function) in self._interfaces

        def can_call(function: Function) -> bool:
            return destination.split(function) is not None and len(function.body.yields) % destination.unit == 0

        roots = share_routines(roots, exists, can_call, MAX_DEPTH - 1, self._optimiser.tidy)
        for function in reachable(roots, exists):
            if not exists(function):
                self._compile(function, destination)
            interface = self._interfaces[fingerprint(function)]
            if all(routine.fingerprint != fingerprint(function) for _, routine in self.routines):
                self.routines.append((interface.label, _manifest_entry(function, interface)))

    def _compile(self, function: Function, destination: Destination) -> None:
        label = self._labels.of(function)
        interfaces = {callee: self._interfaces[fingerprint(callee)] for callee in function.callees}
        try:
            compiled = compile_function(function, label, destination, interfaces, self.pool)
            statements = to_statements(compiled.lines, compiled.function, destination)
        except NotEncodable as error:
            raise Unsuitable(function, str(error)) from None
        self.items += [Label(label), *statements]
        self.sizes[function.name] += len(statements)
        interface = self._interfaces[fingerprint(function)] = compiled.interface
        if destination.unit == 1:
            return
        callees = {callee: self._narrowed[fingerprint(callee)] for callee in function.callees}
        narrow = self._narrowed[fingerprint(function)] = narrowed(compiled.function, callees, self._narrow_arithmetic)
        if narrow:
            clobbers = frozenset(structs.replace(cell, offset=cell.offset // 2) for cell in interface.clobbers)
            self._interfaces.setdefault(
                fingerprint(narrow), replace(interface, x=interface.x // 2, clobbers=clobbers, width=1)
            )


def _manifest_entry(function: Function, interface: Interface) -> Routine:
    return Routine(
        name=function.name,
        entry=0,
        width=2 if interface.width == 2 else 1,
        modulus=interface.needs or 0,
        d=len(function.body.yields),
        x=interface.x,
        y=len(function.body.parameters) - interface.x,
        clobbers=tuple(sorted(cell.offset for cell in interface.clobbers)),
        may_alias=tuple(base for base in ("x", "y") if base in interface.may_alias),
        fingerprint=fingerprint(function),
    )
