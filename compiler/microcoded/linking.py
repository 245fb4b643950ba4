"""Compiles a program and its routines for the instruction memory, and lays out its ports and data."""

from dataclasses import dataclass

from msgspec import structs

from pairc.assembler import Unit
from pairc.isa import Port, Signature

from ..errors import CompileError, OutOfRoom
from ..frontend import Entry
from ..ir import Block, Function, reachable
from ..naming import Labels
from ..optimiser import Optimiser
from ..passes.inlining import share_routines
from .allocation import out_of_memory
from .constants import Pool
from .convention import Interface, Mode, NotEncodable
from .packing import pack
from .rom import MAX_DEPTH
from .routine import compile_function
from .statements import to_statements
from .target import Target


@dataclass
class Linked:
    """`function` is the IR that the unit was made from: optimised, but not yet scheduled, allocated or packed."""

    unit: Unit
    function: Function
    remarks: list[str]
    # Estimates, in cycles.
    computing: int
    loading: int


def compile_entry(entry: Entry, target: Target, optimiser: Optimiser, optimising: bool) -> Linked:
    machine, mode = target.machine, Mode(target.machine)
    # One level of the call stack is kept for sequences that packing outlines.
    depth = machine.memories.call_stack - MAX_DEPTH - 1
    optimised = optimiser.optimise(entry.function)
    (main,) = share_routines(
        [optimised],
        lambda each: each is not optimised and optimiser.is_built_in(each),
        lambda each: mode.split(each) is not None,
        depth,
        optimiser.tidy,
    )
    loops_to_spare = machine.memories.loop_stack - _loop_depth(main, machine.memories.loop_stack)
    labels = Labels({label for each in target.rom.code.annotations for label in each.labels})
    pool = Pool("m2", target.rom.constants)
    interfaces: dict[Function, Interface] = {}
    routines = {}
    for function in reachable([main], lambda each: each is not main and optimiser.is_built_in(each)):
        if function is not main and (routine := target.routine(function)):
            interfaces[function] = target.interface(routine)
            continue
        outputs = (
            [port.words for port in entry.outputs if port.name not in entry.streamed] if function is main else None
        )
        compiled = compile_function(function, labels.of(function), mode, interfaces, pool, optimising, outputs)
        interfaces[function] = compiled.interface
        lowest = min(
            (cell.offset for cell in compiled.interface.clobbers if cell.space == "m2"), default=machine.sizes["m2"]
        )
        if lowest < len(pool.words):
            raise out_of_memory(compiled.function, compiled.lifetimes, mode, len(pool.words) - lowest, len(pool.words))
        try:
            routines[compiled.interface.label] = to_statements(compiled.lines, compiled.function, mode)
        except NotEncodable as error:
            raise CompileError(str(error), function.origin) from None
    addresses = iter(compiled.ports)

    def placed(ports: list[Port]) -> tuple[Port, ...]:
        return tuple(
            each if each.name in entry.streamed else structs.replace(each, address=next(addresses).offset)
            for each in ports
        )

    signature = Signature(placed(entry.inputs), placed(entry.outputs))
    (overlays, loads), remarks = pack(
        routines, compiled.interface.label, machine, optimising, optimising and loops_to_spare > 0
    )
    loading = loads * machine.host_cycles("overlay", machine.memories.instructions)
    return Linked(
        Unit(main.name, signature, overlays, dict(enumerate(pool.words))),
        main,
        remarks,
        optimiser.cycles(optimised),
        loading,
    )


def _loop_depth(main: Function, limit: int) -> int:
    depths: dict[Function, int] = {}

    def depth(block: Block) -> int:
        deepest = 0
        for op in block.ops:
            inner = depths[op.attribute] if op.opcode == "call" else max(map(depth, op.blocks), default=0)
            deepest = max(deepest, inner + (op.opcode == "loop"))
            if deepest > limit:
                message = (
                    f"loops nest {deepest} deep here, counting those of what is called; the machine allows {limit}"
                )
                raise OutOfRoom(message, op.origin, "write `unroll for` for a short one")
        return deepest

    for function in reachable([main]):
        depths[function] = depth(function.body)
    return depths[main]
