"""The templates of a machine, and what the executor and the translator need to know of each.

A word loads its sources into M0, works there, and stores its result. The executor saves those copies where it can, and
works from memory to memory. The properties here say when nobody can tell.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from pairc.isa import Form, Machine, Operand, Template, micro, with_return, without_latencies

from .layout import SECTIONS


@dataclass(frozen=True)
class Kernel:
    """One piece of the executor, for all words with these templates: without the return bit, and with it."""

    template: Template
    returning: Template

    def has(self, kind: type[micro.MicroOperation]) -> bool:
        return any(isinstance(operation, kind) for operation in self.template)

    @cached_property
    def request(self) -> micro.CallHost | None:
        for operation in self.template:
            if isinstance(operation, micro.CallHost):
                return operation
        return None

    @cached_property
    def steers(self) -> bool:
        """If not, the next word follows, with the same bases, and with nobody looking at M0 in between."""
        return any(operation.steers for operation in self.template)

    @cached_property
    def only_computes(self) -> bool:
        """Whether it cannot stop the executor, once its operands are known to lie in their memories."""
        for operation in self._work:
            if not isinstance(operation, micro.Compute):
                return False
            if micro.Register.FINISHED in operation.reads or operation.target is micro.Register.INDEX:
                return False
        return True

    @cached_property
    def shared_length(self) -> int:
        """How many micro-operations the two templates start with alike."""
        length = 0
        for plain, returning in zip(self.template, self.returning, strict=False):
            if plain != returning:
                break
            length += 1
        return length

    @cached_property
    def pops(self) -> tuple[int, int]:
        """How many calls it ends: without the return bit, and with it."""
        return self.template.count(micro.Return()), self.returning.count(micro.Return())

    @cached_property
    def staged(self) -> dict[micro.OperandName, range]:
        """For each operand that passes through M0: how far past its address the words lie that do."""
        words: dict[micro.OperandName, list[int]] = {}
        for operation in self.template:
            if isinstance(operation, micro.Transfer):
                for place in (operation.source, operation.target):
                    if isinstance(place, micro.Addressed):
                        words.setdefault(place.operand, []).append(place.word)
        return {name: range(min(distances), max(distances) + 1) for name, distances in words.items()}

    @cached_property
    def scratch(self) -> frozenset[int]:
        """The words of M0 that it always writes, whatever its operands are."""
        words = set()
        for operation in self.template:
            if isinstance(operation, micro.Compute) and isinstance(operation.target, Operand):
                words.add(operation.target.offset)
        return frozenset(words)

    @cached_property
    def hazards(self) -> list[tuple[micro.OperandName, int]]:
        """Each source with the distances from d, in words, at which a step would overwrite it before it is read."""
        hazards = set()
        for earlier, later in combinations(self._work, 2):
            for written in _staged(earlier.writes, "d"):
                for read in _staged(later.reads, "a", "b"):
                    hazards.add((read.operand, written.word - read.word))
        return sorted(hazards)

    @cached_property
    def needs_m0(self) -> bool:
        """Whether the steps can tell if the operands are really in M0."""
        written: set[micro.Place] = set()
        for operation in self._work:
            for place in operation.reads:
                is_leftover = isinstance(place, Operand) or bool(_staged((place,), "d"))
                if is_leftover and place not in written:
                    # It sees what an earlier word left in the result's pair or the scratch pair.
                    return True
            written.update(operation.writes)
        for word in self.staged.get("d", ()):
            if micro.Staged("d", word) not in written:
                # It stores what an earlier word left there.
                return True
        # It matters whether a source shares its pair with the result.
        return any(distance == 0 for _, distance in self.hazards)

    @cached_property
    def _work(self) -> list[micro.MicroOperation]:
        """All that happens between the loads and the stores."""
        return [operation for operation in self.template if not isinstance(operation, micro.Transfer)]


def _staged(places: tuple[micro.Place, ...], *names: micro.OperandName) -> list[micro.Staged]:
    return [place for place in places if isinstance(place, micro.Staged) and place.operand in names]


def kernels_of(machine: Machine) -> dict[tuple[Form, int], Kernel]:
    """The kernel for each form at each width at which it exists. Machines that differ in timing have the same."""
    kernels = {}
    # Equal kernels become one object, so that each of its properties is worked out once.
    distinct: dict[Kernel, Kernel] = {}
    for level, width in SECTIONS:
        for form in machine.level(level).forms.values():
            template = machine.template(form, width)
            if template is not None:
                template = without_latencies(template)
                kernel = Kernel(template, with_return(template))
                kernels[form, width] = distinct.setdefault(kernel, kernel)
    return kernels
