"""From allocated IR to words. It keeps track of the modulus, the flag and the index, and sets each only when needed."""

from collections.abc import Iterator
from itertools import count

from pairc.assembler import Label
from pairc.isa import Operand, Origin

from ... import ir
from ...ir.structure import Block, Op, Value, Words, constants
from .code import CodeWord, Line, Span
from .constants import Pool
from .convention import UNKNOWN_MODULUS, Destination
from .isolation import Interfaces, cut, operand_groups
from .moves import parallel_copy
from .operations import BitSelect, Compute, Copy, IndexedDigit, IndexedGet, IndexedPut, Indexing, LoadEntry
from .selection import stored_form


class Emitter:
    def __init__(
        self, name: str, destination: Destination, interfaces: Interfaces, places: dict[Value, Operand], pool: Pool
    ) -> None:
        self.lines: list[Line] = []
        self.modulus: int | None = None
        self._destination = destination
        self._interfaces = interfaces
        self._places = places
        self._pool = pool
        self._labels: Iterator[str] = (f"{name}_{number}" for number in count(1))
        self._origin: Origin = ()
        self._flag: tuple[Value, int] | None = None
        self._index: tuple[Value, int, bool] | None = None
        self._index_word: CodeWord | None = None
        self._found: dict[Value, Operand] = {}

    def first_modulus(self, block: Block) -> int | None:
        return next((needed for op in block.walk() if (needed := self._needs(op)) is not None), None)

    def block(self, block: Block) -> None:
        self._find(block.parameters)
        for op in block.ops:
            self._origin = op.origin
            self._set_modulus(self._needs(op))
            self._operation(op)

    def _operation(self, op: Op) -> None:
        match op:
            case Compute():
                self._compute(op.operation, op, *op.elements)
            case Copy():
                self._copy(op)
            case ir.Call():
                self._call(op)
            case ir.ShiftLeft():
                self._compute("shl", op, op.arguments, n=op.bits)
            case ir.ShiftRight():
                self._compute("shr", op, op.arguments, n=op.bits)
            case ir.LowBits():
                self._compute("low", op, op.arguments, n=op.bits)
            case IndexedDigit():
                self._set_index(op.index, op.indexing)
                self._compute("digit", op, (op.word,), n=op.bits)
            case ir.Equal():
                self._equal(op)
            case ir.Less():
                self._compare("less", op, op.arguments[:1], op.arguments[1:])
            case ir.Not():
                self._compare("zero", op, op.arguments)
            case ir.Select():
                self._set_flag(op.condition, op.position if isinstance(op, BitSelect) else 0)
                self._compute("select", op, op.if_true, op.if_false)
            case ir.Declassify():
                self._compute("move", op, op.arguments, declassifies=True)
            case IndexedGet():
                self._get(op)
            case IndexedPut():
                self._put(op)
            case ir.Receive():
                self._receive(op.port, op.results)
            case LoadEntry():
                self._load_entry(op)
            case ir.Send():
                span = self.span(op.arguments)
                self.add(CodeWord("send", n=op.port, addresses=(span[0],), reads=(span,)))
            case ir.Stop():
                self._stop(op)
            case ir.If():
                self._if(op)
            case ir.Loop():
                self._loop(op)
            case ir.StreamLoop():
                self._stream(op)
            case _:
                raise NotImplementedError(f"selection has left a `{op.name}`")

    def add(self, word: CodeWord) -> None:
        word.origin, word.finds, self._found = word.origin or self._origin, self._found, {}
        self.lines.append(word)

    def span(self, words: Words) -> Span:
        if constants(words) is not None:
            return self._pool.place([stored_form(word) for word in words]), len(words)
        return self._places[words[0]], len(words)

    def _needs(self, op: Op) -> int | None:
        if isinstance(op, ir.Call):
            return self._interfaces[op.callee].needs
        if isinstance(op, Compute):
            return self._destination.machine.moduli.index(op.modulus)
        return None

    def _set_modulus(self, number: int | None) -> None:
        if number is not None and number != self.modulus:
            self.add(CodeWord("modulus", n=number))
            self.modulus = number

    def _find(self, words: Words) -> None:
        self._found.update((word, self._places[word]) for word in words)

    def _label(self, name: str) -> None:
        self.lines.append(Label(name))
        self._flag = self._index = None

    def _compute(
        self, operation: str, op: Op, *operands: Words, n: int | None = None, declassifies: bool = False
    ) -> None:
        sources = tuple(map(self.span, operands))
        self.add(
            CodeWord(
                operation,
                len(op.results),
                self.span(op.results),
                sources,
                n,
                declassifies=declassifies,
                defines=op.results,
            )
        )

    def _set_flag(self, word: Value, position: int = 0) -> None:
        if self._flag != (word, position):
            self.add(CodeWord("bit", sources=(self.span((word,)),), n=position))
            self._flag = word, position

    def _set_index(self, index: Value, indexing: Indexing) -> None:
        if self._index != (index, indexing.offset, indexing.backward):
            operation = "indexback" if indexing.backward else "index"
            self._index_word = CodeWord(operation, sources=(self.span((index,)),), n=indexing.offset)
            self.add(self._index_word)
            self._index = (index, indexing.offset, indexing.backward)

    def _compare(self, operation: str, op: Op, *operands: Words) -> None:
        self.add(CodeWord(operation, len(operands[0]), sources=tuple(map(self.span, operands))))
        self._compute("flag", op)
        self._flag = op.results[0], 0

    def _equal(self, op: ir.Equal) -> None:
        nonzero = [words for words in (op.left, op.right) if any(word.constant != 0 for word in words)]
        if len(nonzero) == 1:
            self._compare("zero", op, *nonzero)
        else:
            self._compare("equal", op, op.left, op.right)

    def _get(self, op: IndexedGet) -> None:
        self._set_index(op.index, op.indexing)
        entry, array = self.span(op.results), self.span(op.array)
        self.add(
            CodeWord(
                "get",
                n=entry[1],
                addresses=(entry[0], array[0]),
                reads=(array,),
                writes=(entry,),
                defines=op.results,
                indexed_by=self._index_word,
            )
        )

    def _put(self, op: IndexedPut) -> None:
        self._set_index(op.index, op.indexing)
        array, entry = self.span(op.results), self.span(op.entry)
        reads = (array, entry)
        self.add(
            CodeWord(
                "put",
                n=entry[1],
                addresses=(array[0], entry[0]),
                reads=reads,
                writes=(array,),
                defines=op.results,
                indexed_by=self._index_word,
            )
        )

    def _copy(self, op: Copy) -> None:
        moves = [
            (self._places[target], self._places[source] if source.constant is None else stored_form(source))
            for source, target in zip(op.arguments, op.results, strict=True)
        ]
        for word in parallel_copy(moves, self._destination, self._pool):
            self.add(word)

    def _call(self, op: ir.Call) -> None:
        interface = self._interfaces[op.callee]
        groups = zip("dxy", (op.results, *operand_groups(op, self._interfaces)), strict=True)
        spans = {base: self.span(words) for base, words in groups if words}
        unused = next(iter(spans.values()), (Operand("m1", 0), 0))
        self.add(CodeWord("bind", addresses=tuple(spans.get(base, unused)[0] for base in "dxy")))
        result = spans.pop("d", None)
        in_place = [
            span
            for base, span in spans.items()
            if base in interface.may_alias and result and span[0].offset == result[0].offset
        ]
        into_rom = interface.width is not None and not self._destination.microcode
        self.add(
            CodeWord(
                "micro" if into_rom else "call",
                interface.width or 1,
                target=interface.label,
                reads=tuple(spans.values()),
                writes=(result,) if result else (),
                in_place=tuple(in_place),
                defines=op.results,
            )
        )
        self._flag = self._index = None
        if interface.leaves is not None:
            self.modulus = interface.leaves

    def _load_entry(self, op: LoadEntry) -> None:
        request = self._pool.request(op.entries)
        if request.index_place is None:
            self._receive(request.number, op.results)
            return
        source: Operand | int = request.first
        if op.arguments:
            (index,) = op.arguments
            source = self._places[index] if index.constant is None else index.constant
        for word in parallel_copy([(request.index_place, source)], self._destination, self._pool):
            self.add(word)
        self._receive(request.number, op.results, reads=((request.index_place, 1),))

    def _receive(self, port: int, words: Words, reads: tuple[Span, ...] = ()) -> None:
        span = self.span(words)
        self.add(CodeWord("receive", n=port, addresses=(span[0],), reads=reads, writes=(span,), defines=words))
        self._flag = None

    def _stop(self, op: ir.Stop) -> None:
        """It counts as reading its words, so that no caller lays a result over an argument that it shows."""
        words = tuple(word for word in op.arguments if word.constant is None)
        self._find(words)
        self.add(CodeWord("nop", reads=tuple(self.span((word,)) for word in words), stop=op))

    def _if(self, op: ir.If) -> None:
        otherwise, end = next(self._labels), next(self._labels)
        self._set_flag(op.condition)
        branch, jump, before = CodeWord("branchnot", target=otherwise), CodeWord("jump", target=end), self.modulus
        self.add(branch)
        self.block(op.blocks[0])
        self._origin, after_first, self.modulus = op.origin, self.modulus, before
        self.add(jump)
        self._label(otherwise)
        length = len(self.lines)
        self.block(op.blocks[1])
        # If either side is empty, one branch is enough, and the jump goes.
        if len(self.lines) == length:
            del self.lines[-2]
        elif self.lines[length - 3] is branch:
            branch.operation, branch.target = "branch", end
            del self.lines[length - 2]
        self._label(end)
        if after_first != self.modulus:
            self.modulus = UNKNOWN_MODULUS
        self._find(op.results)

    def _loop(self, op: ir.Loop) -> None:
        start, end, body = next(self._labels), next(self._labels), op.body
        rounds = op.count.constant
        self._set_modulus(self.first_modulus(body))
        if rounds:
            self.add(CodeWord("loop", n=rounds))
        else:
            self.add(CodeWord("loopword", sources=(self.span((op.count,)),), target=end))
        self._label(start)
        self.add(CodeWord("count", d=self.span((op.index,)), defines=(op.index,)))
        self._repeat(op, CodeWord("next", target=start), end)

    def _stream(self, op: ir.StreamLoop) -> None:
        start, end, body = next(self._labels), next(self._labels), op.body
        self._set_modulus(self.first_modulus(body))
        self._label(start)
        elements = cut(body.parameters, [size for _, size in op.inputs])
        for position, ((port, _), words) in enumerate(zip(op.inputs, elements, strict=True)):
            self._receive(port, words)
            if position == 0:
                self.add(CodeWord("branchnot", target=end))
        self._repeat(op, CodeWord("jump", target=start), end)

    def _repeat(self, op: Op, back: CodeWord, end: str) -> None:
        before = self.modulus
        self.block(op.blocks[0])
        self._origin = op.origin
        self._set_modulus(before)
        self.add(back)
        self._label(end)
        self._find(op.results)
