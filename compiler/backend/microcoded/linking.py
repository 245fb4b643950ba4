"""Compiles a program and its routines for the instruction memory, and lays out its ports and data."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec import structs

from pairc.assembler import Module, UnlinkedProgram
from pairc.isa import Port, Signature

from ... import ir
from ...errors import OutOfData, OutOfRoom
from ...frontend import Entry
from ...ir.structure import Block, Function, reachable
from ...optimiser import Optimiser
from ...passes.inlining import expand_fixed_calls, share_routines
from ..naming import Labels
from .allocation import out_of_memory
from .code import CodeWord
from .constants import Pool
from .convention import Interface
from .packing import pack
from .paging import Paged, Pager, obstacles
from .rom import MAX_DEPTH
from .routine import compile_function
from .scrubbing import BreakFinder, scrub
from .scrubs import Scrubs
from .statements import to_statements
from .target import Target


@dataclass
class Linked:
    """`function` is the IR that the unit was made from: optimised, but not yet scheduled, allocated or packed."""

    unit: UnlinkedProgram
    function: Function
    remarks: list[str]
    # Estimates, in cycles.
    computing: int
    loading: int
    # The words that still break the rule against adjacent shares.
    unmended: list[CodeWord]
    # The words of M2 that nothing uses.
    unused: int


def compile_entry(
    entry: Entry,
    target: Target,
    optimiser: Optimiser,
    optimising: bool,
    find_breaks: BreakFinder | None = None,
    may_page: bool = False,
) -> Linked:
    """With `find_breaks`, shares are kept apart. With `may_page`, constants that M2 cannot hold stay with the host.

    No scrub can go into the ROM. So a call of a routine in which two shares meet is expanded, if that mends it.
    """
    machine, destination = target.machine, target.destination
    # One level of the call stack is kept for sequences that packing outlines.
    depth = machine.memories.call_stack - MAX_DEPTH - 1
    optimised = optimiser.optimise(entry.function)
    (main,) = share_routines(
        [optimised],
        lambda each: each is not optimised and optimiser.is_built_in(each),
        lambda each: destination.split(each) is not None,
        depth,
        optimiser.tidy,
    )
    if not any(port.shares > 1 for port in entry.inputs):
        find_breaks = None

    def link(function: Function) -> Linked:
        attempt = partial(_link, entry, function, target, optimiser, optimising, find_breaks)
        functions = _own_functions(function, optimiser)
        try:
            return attempt(None)
        except OutOfData as shortage:
            shortage.notes = obstacles(functions, machine.sizes["m2"])
            if not (may_page and shortage.paging_may_help):
                raise
        return _with_paging(attempt, functions, target)

    linked = link(main)
    calls = {word.origin: word.target for word in linked.unmended if word.operation == "micro"}
    if calls:
        with suppress(OutOfRoom):
            expanded = expand_fixed_calls(main, calls, optimiser.is_built_in, optimiser.tidy)
            second = link(expanded)
            others = {word.origin for word in linked.unmended} - calls.keys()
            if all(word.origin in others for word in second.unmended):
                for origin, label in calls.items():
                    remark = f"{origin[-1].location}: the ROM's `{label}` is not called, as two shares would meet in it"
                    second.remarks.append(remark)
                return second
    return linked


def _own_functions(main: Function, optimiser: Optimiser) -> list[Function]:
    """Those that are not in the ROM, callees first."""

    def is_in_rom(function: Function) -> bool:
        return function is not main and optimiser.is_built_in(function)

    return [function for function in reachable([main], is_in_rom) if not is_in_rom(function)]


def _with_paging(attempt: Callable[[Paged], Linked], functions: list[Function], target: Target) -> Linked:
    """To page every constant shows whether the rest fits, and how much room it leaves for constants to stay in."""
    pager = Pager(functions, target)
    try:
        all_paged = attempt(pager.paged(room=0))
    except OutOfData as shortage:
        shortage.notes = obstacles(functions, target.machine.sizes["m2"])
        raise
    room = all_paged.unused
    while room:
        try:
            return attempt(pager.paged(room))
        except OutOfData:
            room = 3 * room // 4
    return all_paged


def _link(
    entry: Entry,
    main: Function,
    target: Target,
    optimiser: Optimiser,
    optimising: bool,
    find_breaks: BreakFinder | None,
    paged: Paged | None,
) -> Linked:
    machine, destination = target.machine, target.destination
    loops_to_spare = machine.memories.loop_stack - _loop_depth(main, machine.memories.loop_stack)
    labels = Labels({label for each in target.rom.code.annotations for label in each.labels})
    pool = Pool("m2", target.rom.constants, len(entry.inputs))
    interfaces: dict[Function, Interface] = {}
    scrubs = Scrubs(destination, len(target.rom.constants), pool) if find_breaks else None
    functions, routines = [], {}
    lowest = machine.sizes["m2"]
    for function in reachable([main], lambda each: each is not main and optimiser.is_built_in(each)):
        if function is not main and (routine := target.routine(function)):
            interfaces[function] = target.interface(routine)
            continue
        outputs = None
        if function is main:
            outputs = [port.words for port in entry.outputs if port.name not in entry.streamed]
        source = paged.functions[function] if paged else function
        compiled = compile_function(
            source, labels.of(function), destination, interfaces, pool, optimising, outputs, bool(scrubs)
        )
        functions.append(compiled)
        interfaces[function] = compiled.interface
        # Spills grow down from the top of M2, and the constants up from its bottom.
        lowest = min([lowest, *(cell.offset for cell in compiled.interface.clobbers if cell.space == "m2")])
        if lowest < len(pool.words):
            raise out_of_memory(
                compiled.function, compiled.lifetimes, destination, len(pool.words) - lowest, len(pool.words)
            )
        routines[compiled.interface.label] = to_statements(compiled.lines, compiled.function, destination)
    addresses = iter(compiled.ports)

    def placed(ports: list[Port]) -> tuple[Port, ...]:
        return tuple(
            each if each.name in entry.streamed else structs.replace(each, address=next(addresses).offset)
            for each in ports
        )

    signature = Signature(placed(entry.inputs), placed(entry.outputs))
    unit = UnlinkedProgram(main.name, signature, [], pool.data, pool.tables)
    unmended: list[CodeWord] = []
    added = 0
    if scrubs and find_breaks:
        before = sum(map(len, routines.values()))
        routines, unmended = scrub(
            functions, Module(machine.description, target.rom, unit), scrubs, destination, find_breaks
        )
        added = sum(map(len, routines.values())) - before
    (unit.overlays, loads), remarks = pack(
        routines, compiled.interface.label, machine, optimising, optimising and loops_to_spare > 0
    )
    loading = loads * machine.host_cycles("overlay", machine.memories.instructions)
    if added:
        remarks.append(f"keeping shares apart takes {added} more instruction{'s' * (added != 1)}")
    computing = optimiser.cycles(optimiser.optimise(entry.function))
    if paged:
        computing += paged.cycles
        remarks += paged.remarks
    return Linked(unit, main, remarks, computing, loading, unmended, unused=lowest - len(pool.words))


def _loop_depth(main: Function, limit: int) -> int:
    depths: dict[Function, int] = {}

    def depth(block: Block) -> int:
        deepest = 0
        for op in block.ops:
            inner = depths[op.callee] if isinstance(op, ir.Call) else max(map(depth, op.blocks), default=0)
            deepest = max(deepest, inner + isinstance(op, ir.Loop))
            if deepest > limit:
                message = (
                    f"loops nest {deepest} deep here, counting those of what is called; the machine allows {limit}"
                )
                raise OutOfRoom(message, op.origin, "write `unroll for` for a short one")
        return deepest

    for function in reachable([main]):
        depths[function] = depth(function.body)
    return depths[main]
