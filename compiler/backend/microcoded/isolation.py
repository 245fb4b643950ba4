"""Gives every operand that must be contiguous, or must share a place, words of its own, filled by a parallel `copy`.

After this, any assignment that keeps each group together and each tie in one place is right. The allocator then tries
to put both ends of each copy in one place, so that it vanishes (Sreedhar et al., "Translating out of SSA", method I).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from pairc.isa import Origin, Space

from ... import ir
from ...ir.structure import Block, Function, Op, Value, Words, constants, fresh
from ...ir.verifier import is_verifying, verify_change
from .arithmetic import FormKey
from .convention import Destination, Interface
from .operations import Compute, Copy, LoadEntry

Interfaces = Mapping[Function, Interface]


@dataclass
class Group:
    """Words that lie in a row: at a base if `base` is set, or anywhere that the host reaches if `host` is."""

    words: Words
    base: Space | None = None
    host: bool = False


@dataclass
class Isolated:
    function: Function
    groups: list[Group] = field(default_factory=list)
    ties: list[tuple[Value, Value]] = field(default_factory=list)


def cut(words: Words, sizes: list[int]) -> list[Words]:
    return [words[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]


def operand_groups(op: Op, interfaces: Interfaces) -> list[Words]:
    """The arguments, in the groups that must each lie in a row."""
    match op:
        case Compute():
            return op.elements
        case ir.Call():
            split = interfaces[op.callee].x
            return [op.arguments[:split], op.arguments[split:]]
        case ir.Get():
            return [(op.index,), op.array]
        case ir.Put():
            return [(op.index,), op.array, op.entry]
        case ir.Select():
            return [(op.condition,), op.if_true, op.if_false]
        case ir.Equal():
            return [op.left, op.right]
        case ir.Send():
            return [op.arguments]
    return [(word,) for word in op.arguments]


def isolate(
    function: Function, destination: Destination, interfaces: Interfaces, inputs: list[Group], outputs: list[Group]
) -> Isolated:
    """`inputs` are the parameters' groups. The function comes to yield the words of `outputs`."""
    isolator = _Isolator(function, destination, interfaces)
    for group in (*inputs, *outputs):
        isolator.add(group)
    yields = tuple(word for group in outputs for word in group.words)
    isolator.result.function = replace(function, body=isolator.block(function.body, yields, function.origin))
    if is_verifying():
        verify_change(function, isolator.result.function, "isolate")
    return isolator.result


def _is_changed_in_place(op: Op, position: int) -> bool:
    """Whether that group of operands is the array of a `put`."""
    return isinstance(op, ir.Put) and position == 1


class _Isolator:
    def __init__(self, function: Function, destination: Destination, interfaces: Interfaces) -> None:
        self.result = Isolated(function)
        self._destination = destination
        self._interfaces = interfaces
        self._positions: dict[Value, tuple[Group, int]] = {}

    def add(self, group: Group) -> Words:
        if group.words:
            self.result.groups.append(group)
            self._positions.update((word, (group, offset)) for offset, word in enumerate(group.words))
        return group.words

    def block(self, block: Block, yields: Words, origin: Origin) -> Block:
        ops = [new for op in block.ops for new in (self._control(op) if op.blocks else self._plain(op))]
        return Block(block.parameters, [*ops, Copy(block.yields, yields, origin=origin)], yields)

    def _tied(self, words: Words) -> Words:
        twins = fresh(words)
        self.result.ties += zip(words, twins, strict=True)
        return twins

    def _control(self, op: Op) -> list[Op]:
        for word in op.results:
            self.add(Group((word,)))
        if not isinstance(op, ir.Iteration):
            return [
                replace(op, blocks=tuple(self.block(each, self._tied(op.results), op.origin) for each in op.blocks))
            ]
        if isinstance(op, ir.StreamLoop):
            for element in cut(op.given, [each.words for each in op.inputs]):
                self.add(Group(element, host=True))
        else:
            self.add(Group(op.given))
        self.result.ties += zip(op.results, op.carried, strict=True)
        initial = self._tied(op.results)
        body = self.block(op.body, self._tied(op.results), op.origin)
        copy = Copy(op.initial, initial, origin=op.origin)
        return [copy, replace(op, arguments=op.controls + initial, blocks=(body,))]

    def _plain(self, op: Op) -> list[Op]:
        sources: Words = ()
        copies: Words = ()
        arguments: Words = ()
        for position, words in enumerate(operand_groups(op, self._interfaces)):
            if words and not self._is_usable(op, position, words):
                sources += words
                if _is_changed_in_place(op, position):
                    words = self._tied(op.results)
                else:
                    words = self.add(Group(fresh(words), host=isinstance(op, ir.Send)))
                copies += words
            arguments += words
        self.add(Group(op.results, host=isinstance(op, ir.Receive | LoadEntry)))
        return [Copy(sources, copies, origin=op.origin), op.on(arguments, op.results)] if copies else [op]

    def _is_usable(self, op: Op, position: int, words: Words) -> bool:
        """Whether the operation can take these words where they lie, with no copy."""
        if isinstance(op, ir.Send) or _is_changed_in_place(op, position):
            return False
        if constants(words) is not None:
            if not self._destination.microcode:
                return True
            # Microcode can name a constant only as the second operand of a form that is made for that.
            if not isinstance(op, Compute) or position != 1:
                return False
            return FormKey(op.operation, None, takes_constant=True) in self._destination.arithmetic.forms
        if isinstance(op, ir.Call):
            return False
        if len(words) == 1:
            return True
        group, offset = self._positions.get(words[0], (None, 0))
        return (
            group is not None
            and group.words[offset : offset + len(words)] == words
            and offset % self._destination.unit == 0
        )
