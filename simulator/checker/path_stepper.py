"""Takes a path through one block and the micro-operations that end it, to every path that may follow.

The sequencer's rules are the stepper's. What is added here is what ranges need: where one leaves open which way the
machine goes, the path forks; and a loop that is too long to follow is summarised by an invariant.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from pairc.isa import (
    INDEX_BITS,
    Cause,
    Drain,
    Fault,
    Feed,
    Finish,
    LoadEntry,
    LoadOverlay,
    Operand,
    PaircError,
    Port,
    Sequencer,
    Stepper,
    micro,
    number,
    placed,
    service_for,
    word_kinds,
    word_limit,
)

from . import ranges
from .blocks import BasicBlock, BlockCache
from .paths import FIXED_CELLS, Control, Invariant, Objection, PathState, RangedLoop, require_public
from .ranges import NEVER_WRITTEN, Range, join, known
from .timing import Span

# How far one stream of open length may lag behind another before count of its elements is lost.
MOST_WAITING = 4


class PathStepper(Stepper[Range]):
    """Loops of more than `unrolled` rounds are summarised by an invariant. `effort` measures the work done so far.

    `path` is the one that is being stepped, and `state` is its sequencer.
    """

    path: PathState
    _block: BasicBlock

    def __init__(self, blocks: BlockCache, unrolled: int) -> None:
        super().__init__(blocks.machine)
        self.effort = 0
        self.has_summarised = False
        self._blocks = blocks
        self._unrolled = unrolled
        self._cell = blocks.cell_map.cell
        self._program = blocks.symbols.program
        self._inputs = self._program.signature.inputs
        # The paths that have split off during the current micro-operation.
        self._forks: list[PathState] = []

    # Paths

    def initial(self) -> PathState:
        """The machine as the host starts it."""
        cells = [NEVER_WRITTEN] * self._blocks.cell_map.size
        for cell in FIXED_CELLS.values():
            cells[cell] = known(0)
        waiting = tuple((port.length or 0) * port.passes for port in self._inputs)
        self._follow(PathState(Sequencer(), cells, Span(), waiting))
        self._host_writes(Operand("c", 0), [known(word) for word in self._blocks.symbols.image.rom.constants])
        for address, word in self._program.data.items():
            self._host_writes(Operand(self.machine.data, address), [known(word)])
        for port, place in placed(self._inputs, self.machine):
            self._host_writes(place, self._element(port))
        return self.path

    def run_block(self, path: PathState) -> BasicBlock:
        """Leaves the path at the block's last word, whose cost it has paid."""
        self._follow(path)
        try:
            block = self._blocks.at(path)
            if block.counts_at is not None:
                self.position = block.counts_at
                self.write(micro.Register.FINISHED, self._finished_rounds())
            self.effort += block.effort + self._run(block, path.cells) // 2
        except (Fault, Objection) as problem:
            raise self.refusal(path, problem) from None
        path.cycles += block.cycles
        self.state.address, self.state.modulus = block.last.address, block.modulus
        if block.pending:
            self.state.pending = block.pending
        return block

    def asks_length(self, path: PathState, block: BasicBlock) -> bool:
        """Whether the block's last word cannot be finished without knowing if the streams go on."""
        port = block.receives
        if port is None or path.streams_ended:
            return False
        if port >= len(self._inputs) or not _is_open(self._inputs[port]) or path.waiting[port] != 0:
            return False
        if _is_in_summary(path):
            raise self.refusal(path, Objection(_UNCOUNTED, block.last))
        return True

    def lengthen(self, path: PathState) -> None:
        """Each stream of open length turns out to have one more element."""
        waiting = list(path.waiting)
        for port, count in enumerate(path.waiting):
            if _is_open(self._inputs[port]) and count is not None:
                waiting[port] = count + 1 if count < MOST_WAITING else None
        path.waiting = tuple(waiting)

    def finish_block(self, path: PathState, block: BasicBlock) -> list[PathState]:
        """Run the block's ending. The first of the paths that follow is the given one."""
        self._block, self.position = block, block.last
        path.sequencer.address += 1
        paths = [path]
        try:
            for operation in block.ending:
                self._forks = []
                for each in paths:
                    self._follow(each)
                    self.execute((operation,))
                paths += self._forks
        except (Fault, Objection) as problem:
            raise self.refusal(self.path, problem) from None
        return paths

    def refusal(self, path: PathState, problem: Fault | Objection) -> PaircError:
        symbols = self._blocks.symbols
        return PaircError(symbols.diagnostic(str(problem), path.overlay, problem.position, path.sequencer.callers))

    def widened(self, old: list[Range], new: list[Range]) -> list[Range]:
        self.effort += len(old) // 8
        return [ranges.widen(before, after, self.machine.word_bits) for before, after in zip(old, new, strict=True)]

    def _follow(self, path: PathState) -> None:
        self.path, self.state = path, path.sequencer

    def _fork(self) -> PathState:
        self._forks.append(self.path.copy())
        return self._forks[-1]

    def _run(self, block: BasicBlock, cells: list[Range]) -> int:
        return block.run(cells)

    # The domain

    def read(self, place: micro.Place) -> Range:
        return self.path.cells[self._cell(place)]

    def write(self, place: micro.Place, value: Range) -> None:
        self.path.cells[self._cell(place)] = value

    def decide(self, register: micro.Register) -> int:
        """By now the path has forked for any other value of the flag. A loop starts with its highest count."""
        return self.read(register).high

    # Branches and indices

    def jump(self, operation: micro.Jump) -> None:
        if operation.when is None:
            super().jump(operation)
            return
        flag = require_public(ranges.cut(self.read(micro.Register.FLAG), 1), "a branch", self.position)
        paths = [self.path]
        if not flag.is_known:
            paths.append(self._fork())
        for value, path in enumerate(paths, flag.low):
            self._follow(path)
            self.write(micro.Register.FLAG, known(value))
            super().jump(operation)

    def move_block(self, operation: micro.BlockMove) -> None:
        """Every index that is possible is tried. All lead to the same next word, so they are joined at once."""
        index, words = ranges.cut(self.read(micro.Register.INDEX), INDEX_BITS), number(operation.words)
        before = self.path.cells
        if index.is_known or not words:
            self._run(self._entry(operation, index.low), before)
        else:
            for each in range(index.low, index.high + 1):
                after = before.copy()
                self._run(self._entry(operation, each), after)
                if each > index.low:
                    after = list(map(join, self.path.cells, after))
                self.path.cells = after
            self.effort += (index.high - index.low) * len(before) // 64
        self.effort += words // 8

    def _entry(self, operation: micro.BlockMove, index: int) -> BasicBlock:
        block = self._block
        if index not in block.entries:
            builder = self._blocks.builder(self.path)
            block.entries[index] = builder.add_entry(operation, index, self.position, block.last_declassifies)
        return block.entries[index]

    # Loops

    def start_loop(self, operation: micro.StartLoop) -> None:
        rounds = self.read(micro.Register.ROUNDS) if operation.rounds is None else known(number(operation.rounds))
        if rounds.low == 0 < rounds.high:
            self._fork().sequencer.address = number(operation.otherwise)
        super().start_loop(operation)
        if rounds.high:
            frame, least = self.state.loops[-1], max(rounds.low, 1)
            overlay, depth = self.path.overlay, len(self.state.calls)
            self._replace_loop(RangedLoop(frame.start, frame.rounds, least_rounds=least, overlay=overlay, depth=depth))

    def innermost_loop(self) -> RangedLoop:
        loop = super().innermost_loop()
        assert isinstance(loop, RangedLoop)
        return loop

    def next_round(self, operation: micro.NextRound) -> None:
        loop = self.innermost_loop()
        if loop.invariant:
            self._test_invariant(loop, loop.invariant)
            return
        goes_on = loop.finished + 1 < loop.rounds
        if goes_on and loop.finished + 1 >= loop.least_rounds:
            self._fork().sequencer.loops = self.state.loops[:-1]
        super().next_round(operation)
        if goes_on and loop.rounds > self._unrolled:
            self._assume(loop, Invariant(self._control_at_start(loop), self.path.cells, self.path.cycles))

    def _assume(self, loop: RangedLoop, invariant: Invariant) -> None:
        """Start a pass that, if it leaves the cells as it found them, shows what every later round does and costs."""
        self.has_summarised = True
        self.path.cells, self.path.cycles = invariant.cells.copy(), Span()
        self.state.address = loop.start
        self._replace_loop(replace(loop, finished=loop.finished + 1, invariant=invariant))

    def _test_invariant(self, loop: RangedLoop, invariant: Invariant) -> None:
        """After such a pass: leave the loop with all its rounds paid for, or try again with a wider guess."""
        path = self.path
        if self._control_at_start(loop) != invariant.control:
            raise Objection("this loop is too long to follow, and its rounds are not alike", self.position)
        cells = self.widened(invariant.cells, path.cells)
        if cells != invariant.cells:
            self._assume(loop, Invariant(invariant.control, cells, invariant.cycles))
            return
        # A path that left after the first round has forked off before the summary.
        later_rounds = Span(max(loop.least_rounds - 1, 1), loop.rounds - 1)
        path.cycles = invariant.cycles + path.cycles * later_rounds
        self.state.loops = self.state.loops[:-1]

    def _control_at_start(self, loop: RangedLoop) -> Control:
        """As a round of the innermost loop begins. That loop's frame is left out, since it differs in each round."""
        sequencer = replace(self.state, address=loop.start, loops=self.state.loops[:-1])
        return replace(self.path, sequencer=sequencer).control

    def _replace_loop(self, loop: RangedLoop) -> None:
        self.state.loops = (*self.state.loops[:-1], loop)

    def _finished_rounds(self) -> Range:
        loop = self.innermost_loop()
        if loop.invariant:
            return Range(1, loop.rounds - 1)
        return known(loop.finished)

    # The host

    def call_host(self, operation: micro.CallHost) -> None:
        super().call_host(operation)
        assert self.request
        service = service_for(self.request, self._program, self.machine)
        match service:
            case LoadOverlay():
                self.path.overlay = service.number
                self._pay(service.cycles)
            case Feed():
                self._feed(service)
            case LoadEntry():
                self._load_entry(service)
            case Drain():
                self._host_reads(service.place, service.port)
                self._pay(service.cycles)
            case Finish():
                if _is_in_summary(self.path):
                    raise Objection(_UNCOUNTED, self.position)
                for port, place in service.outputs:
                    self._host_reads(place, port)
                self.path.halt()

    def _load_entry(self, service: LoadEntry) -> None:
        index = known(0)
        if service.index is not None:
            index = require_public(self.read(service.index), "an address", self.position)
        service.entry(index.high)  # This faults if the index may leave the table.
        entries = service.table.entries[index.low : index.high + 1]
        self._host_writes(service.place, [Range(min(words), max(words)) for words in zip(*entries, strict=True)])
        self.effort += len(entries) * len(entries[0]) // 64
        self.write(micro.Register.FLAG, known(0))
        self._pay(service.cycles)

    def _feed(self, service: Feed) -> None:
        count = self.path.waiting[service.number]
        is_endless = service.port.random and service.port.length is None
        if not count and not is_endless:
            # If count of the elements was lost, there may as well be one.
            fed = self._fork() if count is None else None
            self.write(micro.Register.FLAG, known(0))
            self._pay(self.machine.host_cycles("receive", 0))
            if fed is None:
                return
            self._follow(fed)
        if count:
            waiting = list(self.path.waiting)
            waiting[service.number] = count - 1
            self.path.waiting = tuple(waiting)
        element = self._element(service.port)
        if self._block.last_declassifies:
            element = [ranges.declassify(word) for word in element]
        self._host_writes(service.place, element)
        self.write(micro.Register.FLAG, known(1))
        self._pay(service.cycles)

    def _element(self, port: Port) -> list[Range]:
        """All that the host may write for an input, or for one element of a stream."""
        secret = port.name if port.is_sensitive else ""
        one_share = [Range(0, word_limit(kind) - 1, secret) for kind in word_kinds(port.type)]
        return one_share * port.shares

    def _host_writes(self, place: Operand, words: Sequence[Range]) -> None:
        first = self._cell(place)
        self.path.cells[first : first + len(words)] = words

    def _host_reads(self, place: Operand, port: Port) -> None:
        for offset in range(port.words):
            if self.read(place + offset).unwritten:
                raise self.fault(Cause.UNWRITTEN, f"the host reads {place + offset} as the output `{port.name}`")

    def _pay(self, cycles: int) -> None:
        self.path.cycles += Span(cycles, cycles)


_UNCOUNTED = "this lies in a loop that is too long to follow"


def _is_in_summary(path: PathState) -> bool:
    """Inside a summarised loop nobody knows how many rounds have been paid for, so the cycles cannot be read off."""
    return any(loop.invariant for loop in path.loops)


def _is_open(port: Port) -> bool:
    """Whether it is a stream whose length the caller chooses."""
    return port.address is None and port.length is None and not port.random
