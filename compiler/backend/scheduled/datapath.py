"""One stage of a machine, as the compiler sees it: its register files, and the ways to start each operation."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from pairc.isa import Frobenius, FunctionalUnit, Origin, ParallelMachine, Product, QuadraticProduct, Sum, parallel

from ...errors import CompileError


class Option(NamedTuple):
    """One way to start an operation. It takes so many `lanes` of the unit, which is then `busy` for so many cycles."""

    mnemonic: str
    unit: FunctionalUnit
    latency: int
    busy: int
    lanes: int


Options = tuple[Option, ...]


class FieldOptions:
    """The ways to add and to multiply modulo one modulus. `sums` has them by their signs."""

    def __init__(self) -> None:
        self.sums: dict[str, Options] = defaultdict(tuple)
        self.products: Options = ()
        self.covering_sum = cache(self._covering_sum)

    @property
    def widest_sum(self) -> int:
        return max(map(len, self.sums), default=0)

    def _covering_sum(self, wanted: str) -> str | None:
        """The signs of the shortest sum that has a place for each of the wanted ones."""
        for signs in sorted(self.sums, key=len):
            if signs.count("+") >= wanted.count("+") and signs.count("-") >= wanted.count("-"):
                return signs
        return None


class Datapath:
    """In each table of options the quickest come first, and of those the least versatile unit."""

    def __init__(self, machine: ParallelMachine, stage: int) -> None:
        self.machine = machine
        self.title = "the machine"
        if len(machine.stages) > 1:
            self.title = f"the stage `{list(machine.stages)[stage]}`"
        self.files = {name: file for name, file in machine.files.items() if file.stage == stage}
        self.registers = sorted(register for name in self.files for register in machine.registers[name])
        self.has_banks = not self.files.keys() <= machine.description.files.keys()
        self.units = [unit for unit in machine.units if unit.stage == stage]
        self.fields = {modulus: FieldOptions() for modulus in machine.moduli}
        self.word_operations: dict[type[parallel.WordOperation], Options] = defaultdict(tuple)
        self.quadratic_products: dict[int, Options] = defaultdict(tuple)
        self.frobenius_maps: dict[int, Options] = defaultdict(tuple)
        self._list_options()
        first = self.fields[machine.moduli[0]]
        self.products, self.copies = first.products, first.sums.get("+", ())
        self.round_cycles = self._round_cycles()
        self.able_to_read = cache(self._able_to_read)
        self.written_by = cache(self._written_by)
        self.readable_beside = cache(self._readable_beside)

    def _list_options(self) -> None:
        is_binary = self.machine.description.field.polynomial and self.machine.field.order % 2 == 0
        starts = [(name, unit, each) for name, (unit, each) in self.machine.starts.items() if unit in self.units]
        starts.sort(key=lambda start: (start[2].latency, len(start[1].operations)))
        for mnemonic, unit, operation in starts:
            option = Option(mnemonic, unit, operation.latency, unit.busy_cycles(operation), operation.lanes)
            match operation:
                case Sum(signs=signs) if len(signs) > max(2, sum(map(self.read_ports, unit.reads))):
                    pass  # Its operands cannot all be read in one cycle, so shorter sums must serve.
                case Sum(signs="" | "+"):
                    for field in self.fields.values():
                        field.sums[operation.signs] += (option,)
                case Sum(signs=signs, modulus=modulus):
                    field = self.fields[self.machine.moduli[modulus]]
                    field.sums[signs.replace("-", "+") if is_binary else signs] += (option,)
                case Product(modulus=modulus):
                    self.fields[self.machine.moduli[modulus]].products += (option,)
                case parallel.WordOperation():
                    self.word_operations[type(operation)] += (option,)
                case QuadraticProduct(nonresidue=nonresidue):
                    self.quadratic_products[nonresidue] += (option,)
                case Frobenius(times=times):
                    self.frobenius_maps[times] += (option,)

    def _round_cycles(self) -> int | None:
        """How long a round lasts, if products go in rounds: they block their units, and several can start at once."""
        options = list(self.products)
        for more in self.quadratic_products.values():
            options += more
        shortest = min((option.busy for option in options), default=1)
        lanes = sum(unit.lanes for unit in {option.unit for option in options})
        return shortest if shortest > 1 and lanes > 1 else None

    def read_ports(self, file: str) -> int:
        return min(self.files[file].read_ports, self.files[file].ports)

    def write_ports(self, file: str) -> int:
        return min(self.files[file].write_ports, self.files[file].ports)

    def can_read(self, unit: FunctionalUnit, files: Sequence[str]) -> bool:
        """Whether a unit can read different operands from these files in one cycle."""
        return all(file in unit.reads and files.count(file) <= self.read_ports(file) for file in files)

    def _able_to_read(self, options: Options, files: tuple[str, ...]) -> Options:
        return tuple(option for option in options if self.can_read(option.unit, files))

    def _written_by(self, options: Options) -> list[str]:
        return [name for name in self.files if any(name in option.unit.writes for option in options)]

    def _readable_beside(self, options: Options, others: tuple[str, ...]) -> set[str]:
        """The files from which one more operand can be read."""
        return {name for name in self.files if self.able_to_read(options, (name, *others))}

    def moves(self, source: str, target: str) -> Options:
        """The ways to copy a register of one file to a register of another, or of the same."""
        return tuple(option for option in self.copies if source in option.unit.reads and target in option.unit.writes)

    def frobenius_chain(self, times: int, degree: int) -> list[int] | None:
        """The fewest maps whose counts add up to `times`, modulo the field's degree. The search is breadth first."""
        last_step = {0: 0}
        pending = deque([0])
        while pending and times not in last_step:
            reached = pending.popleft()
            for step in self.frobenius_maps:
                following = (reached + step) % degree
                if following not in last_step:
                    last_step[following] = step
                    pending.append(following)
        if times not in last_step:
            return None
        chain = []
        while times:
            chain.append(last_step[times])
            times = (times - last_step[times]) % degree
        return chain[::-1]

    def count_by_file(self, registers: Iterable[int]) -> dict[str, int]:
        counts = dict.fromkeys(self.files, 0)
        for register in registers:
            counts[self.machine.file_of[register]] += 1
        return counts

    def lacks(self, what: str, origin: Origin) -> CompileError:
        return CompileError(f"the program needs {what}, which no unit of {self.title} computes", origin)
