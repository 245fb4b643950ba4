"""From a program's IR to its words, ports and data."""

from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from pairc.assembler import Item, Statement, UnlinkedProgram
from pairc.isa import Port, Signature

from ...errors import CompileError, OutOfRoom
from ...frontend import Entry
from ...ir.structure import Function, Words, reachable
from .control import compact_form, straight_form
from .datapath import Datapath
from .liveness import without_dead_code
from .operations import Task
from .pacing import paced
from .selection import Selected, select
from .sequencing import Sequencer
from .shortage import shortage
from .stages import divide
from .subroutines import Subroutines
from .target import Target
from .variables import Body, bind_variables


class _Plan(NamedTuple):
    """The form of the code, and whether loops are modulo scheduled, which writes out some of their rounds."""

    is_compact: bool
    pipelining: bool


# From the fastest code to the smallest.
PLANS = (
    _Plan(is_compact=False, pipelining=True),
    _Plan(is_compact=True, pipelining=True),
    _Plan(is_compact=True, pipelining=False),
)


def compile_entry(entry: Entry, function: Function, target: Target) -> tuple[UnlinkedProgram, list[str]]:
    """The program for `function`, which is the entry's once optimised; and remarks on its schedule."""
    if not target.machine.memories.streams and function.has_effects:
        hint = "give each array a length, or set `streams` in the machine's description"
        raise CompileError("this machine has no streams", function.origin, hint)
    # Beside a round of products, the moves and the idle cycles around a call or a loop cost next to nothing.
    # A build with probes is only simulated, and the smallest form is the quickest to make.
    if not target.goes_in_rounds and target.guard_port is None:
        for plan in PLANS[:-1]:
            try:
                return _compile(entry, function, target, plan)
            except OutOfRoom:
                continue
    return _compile(entry, function, target, PLANS[-1])


def _compile(entry: Entry, function: Function, target: Target, plan: _Plan) -> tuple[UnlinkedProgram, list[str]]:
    resolved = compact_form(function, target) if plan.is_compact else straight_form(function, target)
    resolved.body = without_dead_code(resolved.body)
    parts = divide(resolved, len(target.stages))
    idle_stages = len(target.stages) - len(parts)
    datapaths = target.stages[idle_stages:]
    selected = [
        select(part, target, datapath, plan.is_compact) for part, datapath in zip(parts, datapaths, strict=True)
    ]
    _refuse_what_cannot_fit(selected, target, function)

    # The constants follow the other parameters.
    parameters: list[range] = []
    data: dict[int, int] = {}
    for stage, datapath in zip(selected, datapaths, strict=True):
        registers = _side_by_side(stage.function.body.parameters, stage.function, datapath)
        data |= dict(zip(registers[len(registers) - len(stage.constants) :], stage.constants, strict=True))
        parameters.append(registers)
    outputs = _side_by_side(selected[-1].function.body.yields, selected[-1].function, datapaths[-1])

    subroutines, remarks, bodies = Subroutines(), list[str](), list[Body]()
    for stage, datapath, (own, following) in zip(selected, datapaths, pairwise([*parameters, ()]), strict=True):
        sequencer = Sequencer(stage.function, datapath, following, subroutines, plan.pipelining)
        if stage is selected[-1]:
            items = [*sequencer.stage(own, outputs), Statement("halt", origin=function.origin)]
        else:
            items = [*sequencer.stage(own, ()), Statement("stage")]
        bodies.append(Body(stage.function, items))
        remarks += sequencer.remarks.values()
    bind_variables([*bodies, *subroutines.bodies()], target.machine.radix)
    main: list[Item] = [Statement("stage")] * idle_stages
    for body in bodies:
        main += body.items
    sequencer_room = target.machine.memories
    if sequencer_room.paced or subroutines.busiest_cycle(main) > sequencer_room.words_per_cycle:
        main = paced(main)
        subroutines.pace()
    _check_room(main, subroutines, target, function)
    signature = Signature(
        _placed(entry.inputs, entry.streamed, parameters[0].start),
        _placed(entry.outputs, entry.streamed, outputs.start),
    )
    return UnlinkedProgram(function.name, signature, [[*main, *subroutines.items()]], data), [
        *remarks,
        *subroutines.remarks(),
    ]


def _side_by_side(values: Words, function: Function, datapath: Datapath) -> range:
    """Registers in a row, as a port needs: in the quickest file that has room to spare, or else across the files."""
    files, described = datapath.files, datapath.machine.description.files
    roomy = [name for name in files if files[name].registers > len(values) and name in described]
    if roomy:
        return datapath.machine.registers[min(roomy, key=lambda name: files[name].delay)][: len(values)]
    if len(values) > len(datapath.registers):
        raise shortage(values, len(datapath.registers), function, datapath, function.origin)
    row = range(datapath.registers[0], datapath.registers[0] + len(values))
    if list(row) != datapath.registers[: len(values)]:
        raise OutOfRoom(f"{len(values)} words of inputs, constants or outputs do not fit a file", function.origin)
    return row


def _placed(ports: list[Port], streamed: Set[str], address: int) -> tuple[Port, ...]:
    placed = []
    for port in ports:
        if port.name in streamed:
            placed.append(port)
        else:
            placed.append(structs.replace(port, address=address))
            address += port.words
    return tuple(placed)


def _refuse_what_cannot_fit(selected: Sequence[Selected], target: Target, program: Function) -> None:
    """Scheduling takes more than linear time, so this comes first."""
    tasks = 0
    for function in reachable(stage.function for stage in selected):
        tasks += sum(isinstance(op, Task) for op in function.body.walk())
    room = target.machine.memories.instructions
    if tasks > room:
        message = f"the program needs over {tasks} words of instruction memory, and the machine has {room}"
        raise OutOfRoom(message, program.origin)


def _check_room(main: list[Item], subroutines: Subroutines, target: Target, program: Function) -> None:
    room, depths = target.machine.memories, subroutines.depths(main)
    words = sum(isinstance(item, Statement) for item in (*main, *subroutines.items()))
    for what, needed, available in (
        ("words of instruction memory", words, room.instructions),
        ("words in one cycle", subroutines.busiest_cycle(main), room.words_per_cycle),
        ("levels of calls", depths.calls, room.call_stack),
        ("levels of loops", depths.loops, room.loop_stack),
    ):
        if needed > available:
            raise OutOfRoom(f"the program needs {needed} {what}, and the machine has {available}", program.origin)
