"""Which paths a core has between its registers, its units and the host: all that the description allows, or only those
that one program uses.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from pairc.isa import ParallelMachine, Program, placed, wired_identity

Registers = frozenset[int]


@dataclass(frozen=True)
class Paths:
    """`reads` is by a unit's name and the position of an operand, and `handovers` has the sources of each target.

    The host writes `entries`, and reads `exits`.
    """

    mnemonics: frozenset[str]
    reads: Mapping[tuple[str, int], Registers]
    writes: Mapping[str, Registers]
    handovers: Mapping[int, Registers]
    entries: Registers
    exits: Registers
    identity: int

    @classmethod
    def all(cls, machine: ParallelMachine) -> "Paths":
        def within(files: frozenset[str]) -> Registers:
            return frozenset(register for name in files for register in machine.registers[name])

        reads: dict[tuple[str, int], Registers] = {}
        for mnemonic, (unit, _) in machine.starts.items():
            operands = [field for field in machine.instruction.forms[mnemonic].fields if field.letter == "a"]
            reads |= {(unit.name, position): within(unit.reads) for position in range(len(operands))}
        writes = {unit.name: within(unit.writes) for unit in machine.units}
        stages = [registers_of(machine, stage) for stage in range(len(machine.stages))]
        handovers = {target: stages[stage - 1] for stage in range(1, len(stages)) for target in stages[stage]}
        entries = frozenset(range(machine.sizes["r"]))
        return cls(frozenset(machine.starts), reads, writes, handovers, entries, stages[-1], machine.identity)

    @classmethod
    def of(cls, machine: ParallelMachine, program: Program) -> "Paths":
        reads: dict[tuple[str, int], Registers] = defaultdict(frozenset)
        writes: dict[str, Registers] = defaultdict(frozenset)
        handovers: dict[int, Registers] = {}
        mnemonics = set()
        for word in map(machine.instruction.decode, program.overlays[0].words):
            if word.form.mnemonic == "handover":
                target = word.results[0].offset
                handovers[target] = handovers.get(target, frozenset()) | {word.sources[0].offset}
            elif word.form.mnemonic in machine.starts:
                mnemonics.add(word.form.mnemonic)
                unit, _ = machine.starts[word.form.mnemonic]
                writes[unit.name] |= {result.offset for result in word.results}
                for position, source in enumerate(word.sources):
                    reads[unit.name, position] |= {source.offset}
        ports = []
        for side in (program.signature.inputs, program.signature.outputs):
            rows = [range(place.offset, place.offset + port.words) for port, place in placed(side, machine)]
            # An element of a stream may lie anywhere.
            ports.append(frozenset(range(machine.sizes["r"])) if len(rows) < len(side) else frozenset().union(*rows))
        entries, exits = ports[0].union(program.data), ports[1]
        return cls(frozenset(mnemonics), reads, writes, handovers, entries, exits, wired_identity(machine, program))

    def is_buffered(self, registers: range) -> bool:
        """Whether a core of several stages must reach any of these from outside their stage."""
        sources = frozenset().union(*self.handovers.values())
        return not (self.entries | self.exits | sources).union(self.handovers).isdisjoint(registers)


def registers_of(machine: ParallelMachine, stage: int) -> Registers:
    files = [name for name, file in machine.files.items() if file.stage == stage]
    return frozenset(register for name in files for register in machine.registers[name])
