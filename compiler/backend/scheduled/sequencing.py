"""Strings a stage's stretches, calls and loops together.

Values are simply moved to where the next routine or round expects them. A routine takes its registers from where the
values lie at its first call, and a stretch is told where its results will be wanted, so that few moves are left.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import groupby

from pairc.assembler import Item, Label, Statement
from pairc.isa import Operand, Origin

from ... import ir
from ...ir.structure import Block, Function, Op, Value, Words
from .code import Code, Layout
from .conventions import conventions
from .datapath import Datapath
from .list_scheduling import schedule_stretch
from .liveness import Step, steps
from .modulo import Overlap, overlap, steady_loop
from .operations import Handover, Repeat, Task
from .reservations import OPENING_CONTROL_WORDS
from .shortage import shortage, shortage_in
from .stretch import Schedule, Stretch
from .subroutines import Routine, Subroutines
from .variables import note_at_end, note_at_start, stop_word

# `loop` and `next`.
LOOP_WORDS = 2
# A loop is overlapped with the stretch before it, unless that is too long to be tried at many offsets.
MAX_OVERLAPPED_TASKS = 256


class Sequencer:
    """Makes the code of one stage. `received` has the registers of the next stage's parameters."""

    def __init__(
        self, main: Function, datapath: Datapath, received: Sequence[int], subroutines: Subroutines, pipelining: bool
    ) -> None:
        self._function = main
        self._datapath = datapath
        self._received = received
        self._subroutines = subroutines
        self._pipelining = pipelining
        self._conventions = conventions(main, len(datapath.registers))
        # A loop's body may be made twice, and is then scheduled once.
        self._schedules: dict[tuple[object, ...], Schedule] = {}
        self._overlaps: dict[tuple[object, ...], Overlap | None] = {}
        self.remarks: dict[Op, str] = {}

    def stage(self, parameters: Sequence[int], outputs: Sequence[int]) -> list[Item]:
        """The function's parameters start in the given registers, and what it yields ends in the outputs."""
        body = self._function.body
        code = Code(self._datapath, self._datapath.registers, dict(zip(body.parameters, parameters, strict=True)))
        self._block(code, body, set(), dict(zip(outputs, body.yields, strict=True)), self._function.origin)
        return code.items

    def _block(self, code: Code, block: Block, lasting: Set[Value], end: Layout | None, origin: Origin) -> None:
        """The code is empty so far, and has the places of the block's parameters."""
        parameters = {value: code.places[value] for value in block.parameters}
        live, its_steps = steps(block, lasting)
        code.keep_only(live)
        hints_at_end = {value: register for register, value in (end or {}).items()}
        for step in its_steps:
            match step.op:
                case None:
                    self._straight(code, step.tasks, step.live_between, hints_at_end)
                case ir.Call():
                    self._straight(code, step.tasks, step.live_between, self._hints_for(step.op))
                    self._call(code, step.op, step.live_across)
                case Repeat():
                    self._loop(code, step, step.op)
                case Handover():
                    self._straight(code, step.tasks, step.live_between, {})
                    self._hand_over(code, step.op, is_last=step.op is block.ops[-1])
                case ir.Send() | ir.Receive():
                    self._straight(code, step.tasks, step.live_between, {})
                    self._move_element(code, step.op, step.live_across)
                case ir.Stop():
                    self._straight(code, step.tasks, step.live_between, {})
                    code.items.append(stop_word(step.op, code.places, self._datapath.machine.radix))
                case ir.StreamLoop():
                    self._straight(code, step.tasks, step.live_between, {})
                    self._stream(code, step.op, step.live_across)
            code.keep_only(step.live_after)
        if end is not None:
            code.arrange(end, origin)
        note_at_start(code.items, parameters)

    def _straight(self, code: Code, tasks: list[Task], live: Set[Value], hints: Mapping[Value, int]) -> None:
        if not tasks:
            return
        stretch = code.stretch(tasks, live, hints)
        key = _circumstances(tasks[0], stretch)
        schedule = self._schedules.get(key) or schedule_stretch(stretch)
        if schedule is None:
            raise shortage_in(stretch, self._function)
        self._schedules[key] = schedule
        code.append(schedule, live, hints, ())

    def _hand_over(self, code: Code, handover: Handover, is_last: bool) -> None:
        """The words take no time, unless the sequencer cannot pass them all beside those that come next."""
        room = self._datapath.machine.memories.words_per_cycle - OPENING_CONTROL_WORDS
        passed = 0
        for value, position in zip(handover.arguments, handover.positions, strict=True):
            if passed >= max(1, room):
                code.items.append(Statement("wait", (1,)))
                passed = 0
            operands = Operand("r", self._received[position]), Operand("r", code.places[value])
            code.items.append(Statement("handover", operands))
            passed += 1
        lanes = sum(unit.lanes for unit in self._datapath.units)
        if not is_last and passed + lanes > room:
            code.items.append(Statement("wait", (1,)))

    # Streams

    def _buffer(self, code: Code, words: Words, others: Sequence[Value], origin: Origin) -> tuple[list[int], Layout]:
        """The host moves an element to or from registers in a row. These are the last ones, with the others' places."""
        self._require(len(code.allowed), (*words, *others), origin)
        row = list(code.allowed[len(code.allowed) - len(words) :])
        return row, code.out_of_the_way(others, set(row))

    def _move_element(self, code: Code, op: ir.Send | ir.Receive, live: Set[Value]) -> None:
        others = [value for value in code.places if value in live]
        row, saved = self._buffer(code, op.arguments or op.results, others, op.origin)
        code.arrange(saved | dict(zip(row, op.arguments, strict=False)), op.origin)
        code.items.append(Statement(op.name, (Operand("r", row[0]), op.port), origin=op.origin))
        code.places = {value: register for register, value in saved.items()} | dict(zip(op.results, row, strict=False))
        note_at_end(code.items, dict(zip(op.results, row, strict=False)))

    def _stream(self, code: Code, loop: ir.StreamLoop, live: Set[Value]) -> None:
        others, origin = [value for value in code.places if value in live], loop.origin
        self._require(len(code.allowed), (*loop.body.parameters, *others), origin)
        row, frame = self._buffer(code, loop.given, others, origin)
        carried = code.spare([*row, *frame])[: len(loop.carried)]
        code.arrange(frame | dict(zip(carried, loop.initial, strict=True)), origin)
        start, end = self._subroutines.label("element"), self._subroutines.label("ended")
        code.items.append(Label(start))
        register = row[0]
        for port, words in loop.inputs:
            code.items.append(Statement("receive", (Operand("r", register), port), origin=origin))
            if register == row[0]:
                code.items.append(Statement("branchnot", (end,), origin=origin))
                note_at_end(code.items, dict(zip(loop.results, carried, strict=True)))
            register += words
        fixed = {value: register for register, value in frame.items()}
        body = Code(self._datapath, code.allowed, fixed | dict(zip(loop.body.parameters, row + carried, strict=True)))
        self._block(body, loop.body, live, frame | dict(zip(carried, loop.body.yields, strict=True)), origin)
        code.items += [*body.items, Statement("jump", (start,), origin=origin), Label(end)]
        code.places = fixed | dict(zip(loop.results, carried, strict=True))

    # Calls

    def _hints_for(self, call: ir.Call) -> dict[Value, int]:
        routine = self._subroutines.routines.get(call.callee)
        return dict(zip(call.arguments, routine.parameters, strict=True)) if routine else {}

    def _call(self, code: Code, call: ir.Call, live: Set[Value]) -> None:
        convention = self._conventions[call.callee]
        kept = {call.arguments[position]: position for position in sorted(convention.kept)}
        others = [value for value in code.places if value in live and value not in kept]
        if call.callee not in self._subroutines.routines:
            parameters = self._own_registers(code, call.arguments, others, call.origin)
            spare = code.spare([*parameters, *(code.places[value] for value in others)])
            allowed = sorted([*parameters, *sorted(spare)][: convention.registers])
            self._subroutines.routines[call.callee] = self._routine(call.callee, parameters, allowed)
        routine = self._subroutines.routines[call.callee]
        arguments = dict(zip(routine.parameters, call.arguments, strict=True))
        saved = code.out_of_the_way(others, routine.clobbers.union(arguments))
        code.arrange(arguments | saved, call.origin)
        code.items.append(Statement("call", (routine.label,), origin=call.origin))
        code.places = {value: register for register, value in saved.items()}
        code.places |= {value: routine.parameters[position] for value, position in kept.items()}
        results = dict(zip(call.results, routine.results, strict=True))
        code.places |= results
        note_at_end(code.items, results)

    def _routine(self, function: Function, parameters: list[int], allowed: list[int]) -> Routine:
        """Results replace the parameters that need not be kept, so that a loop can apply the routine in place."""
        body = function.body
        kept = {parameters[position]: body.parameters[position] for position in self._conventions[function].kept}
        caller, self._function = self._function, function
        self._require(len(allowed), body.parameters, function.origin)
        self._require(len(allowed), (*kept.values(), *body.yields), function.origin)
        unkept = [register for register in dict.fromkeys([*parameters, *allowed]) if register not in kept]
        results = unkept[: len(body.yields)]
        code = Code(self._datapath, allowed, dict(zip(body.parameters, parameters, strict=True)))
        end = kept | dict(zip(results, body.yields, strict=True))
        self._block(code, body, set(kept.values()), end, function.origin)
        self._function = caller
        return Routine(self._subroutines.add(function, code.items, function), parameters, results, code.written)

    def _own_registers(self, code: Code, values: Words, others: Sequence[Value], origin: Origin) -> list[int]:
        """A register for each value, apart from those of the others: where it is, if that can be."""
        self._require(len(code.allowed), (*values, *others), origin)
        taken = {code.places[value] for value in others}
        spare = iter(code.spare([*taken, *(code.places[value] for value in values)]))
        registers = []
        for value in values:
            register = code.places[value]
            if register in taken:
                register = next(spare)
            registers.append(register)
            taken.add(register)
        return registers

    def _require(self, room: int, values: Sequence[Value], origin: Origin) -> None:
        if len(values) > room:
            raise shortage(values, room, self._function, self._datapath, origin)

    # Loops

    def _loop(self, code: Code, step: Step, loop: Repeat) -> None:
        """Modulo schedule the loop, with the stretch before it if that is short. If that fails, roll it."""
        before = step.tasks
        if len(before) > MAX_OVERLAPPED_TASKS:
            self._straight(code, before, step.live_between, {})
            before = []
        if not self._pipeline(code, before, loop, step.live_after):
            self._straight(code, before, step.live_between, {})
            self._roll(code, loop, step.live_across)

    def _pipeline(self, code: Code, before: list[Task], loop: Repeat, live: Set[Value]) -> bool:
        steady = steady_loop(loop, self._datapath) if self._pipelining else None
        if steady is None:
            return False
        stretch = code.stretch(before, live, {})
        key = _circumstances(loop, stretch)
        if key not in self._overlaps:
            self._overlaps[key] = overlap(stretch, steady)
        found = self._overlaps[key]
        if found is None:
            return False
        code.append(found.schedule, live, {}, loop.origin)
        if loop.origin:
            self.remarks[loop] = (
                f"{loop.origin[-1].location}: a round begins every {found.kernel.period} cycles (units and "
                f"recurrences allow {steady.least_period}), and takes {found.kernel.span}"
            )
        return True

    def _roll(self, code: Code, loop: Repeat, live: Set[Value]) -> None:
        """One round after another. Each finds the `fixed` values and the `carried` ones in the same registers."""
        others = [value for value in code.places if value in live]
        carried = self._own_registers(code, loop.arguments, others, loop.origin)
        fixed = {value: code.places[value] for value in others}
        busiest = max(loop.blocks, key=_count_calls)
        if _count_calls(busiest):
            carried, fixed = self._after_trial_round(code, busiest, carried, fixed)
        frame = {register: value for value, register in fixed.items()}
        code.arrange(frame | dict(zip(carried, loop.arguments, strict=True)), loop.origin)
        runs = [(version, len(list(rounds))) for version, rounds in groupby(loop.order)]
        bodies = {}
        for version, uses in Counter(version for version, _ in runs).items():
            block = loop.blocks[version]
            body = Code(self._datapath, code.allowed, fixed | dict(zip(block.parameters, carried, strict=True)))
            self._block(body, block, live, frame | dict(zip(carried, block.yields, strict=True)), loop.origin)
            code.written |= body.written
            bodies[version] = body.items
            # A call would give the debugger a frame that the source does not have.
            if uses > 1 and len(body.items) > 1 and not loop.has_stops:
                bodies[version] = [self._call_of_round(body.items, loop)]
        for version, rounds in runs:
            code.items += _repeated(bodies[version], rounds, loop.origin)
        results = dict(zip(loop.results, carried, strict=True))
        code.places = fixed | results
        note_at_end(code.items, results)

    def _after_trial_round(
        self, code: Code, block: Block, carried: list[int], fixed: dict[Value, int]
    ) -> tuple[list[int], dict[Value, int]]:
        """Where a round leaves the values if nothing binds it. Rounds that start from there need the fewest moves."""
        trial = Code(self._datapath, code.allowed, fixed | dict(zip(block.parameters, carried, strict=True)))
        with self._subroutines.on_trial():
            self._block(trial, block, fixed.keys(), None, ())
        carried = self._own_registers(trial, block.yields, list(fixed), ())
        return carried, {value: trial.places[value] for value in fixed}

    def _call_of_round(self, items: list[Item], loop: Repeat) -> Statement:
        """The call has the loop's origin, so the origins of the items lose the calls that lead to the loop."""
        outer = max(0, len(loop.origin) - 1)
        own: list[Item] = [replace(item, origin=item.origin[outer:]) for item in items if isinstance(item, Statement)]
        owner = loop.origin[-1].function if loop.origin else self._function.name
        routine = Function(f"{owner}_round", (), Block((), [], ()), loop.origin[outer:])
        label = self._subroutines.add(routine, own, self._function, loop.origin[:outer])
        return Statement("call", (label,), origin=loop.origin)


def _circumstances(first: Op, stretch: Stretch) -> tuple[object, ...]:
    """All on which the schedule of the code from an operation on depends."""
    return first, frozenset(stretch.entering.items()), tuple(stretch.capacities.values())


def _count_calls(block: Block) -> int:
    return sum(isinstance(op, ir.Call) for op in block.ops)


def _repeated(body: list[Item], rounds: int, origin: Origin) -> list[Item]:
    if (rounds - 1) * len(body) <= LOOP_WORDS:
        return body * rounds
    return [Statement("loop", (rounds,), origin=origin), *body, Statement("next", origin=origin)]
