"""A statically scheduled machine as the compiler sees it: its stages, and what operations cost on it."""

from functools import cache

from pairc.isa import ParallelMachine, PolynomialField, QuadraticProduct

from ... import ir
from ...ir.fingerprint import sample_arguments
from ...ir.interpreter import Interpreter
from ...ir.structure import Domain, Function, Op
from ...optimiser import ArithmeticUnit
from .bottlenecks import Bottlenecks
from .datapath import Datapath


class Target:
    """It is also the optimiser's cost model. A build with probes tells the output `guard_port` whether they count."""

    def __init__(self, machine: ParallelMachine, guard_port: int | None = None) -> None:
        self.machine = machine
        self.guard_port = guard_port
        self.stages = [Datapath(machine, number) for number in range(len(machine.stages))]
        polynomials = machine.field if isinstance(machine.field, PolynomialField) else None
        self.field = Domain(
            machine.field_types[0].name, machine.field.order, machine.word_bits, polynomials=polynomials
        )
        self.goes_in_rounds = all(stage.round_cycles for stage in self.stages)
        # Where products go in rounds, they are the bottleneck, and the costs of single operations add up.
        formula_cycles = None if self.goes_in_rounds else Bottlenecks(self.stages[-1]).cycles
        self.arithmetic_unit = ArithmeticUnit(keeps_whole=lambda _: False, formula_cycles=formula_cycles)
        self.quadratic_product = cache(self._quadratic_product)
        latencies = [option.latency for stage in self.stages for option in stage.products]
        self._product_cycles = min(latencies, default=1)

    def cycles(self, op: Op) -> int:
        return self._product_cycles if isinstance(op, ir.Mul | ir.Square) else 1

    def built_in(self, function: Function) -> int | None:
        operation = self.quadratic_product(function)
        return operation.latency if operation else None

    def _quadratic_product(self, function: Function) -> QuadraticProduct | None:
        """The operation that gives the function's results at a random point, and so is the same polynomial."""
        if (len(function.body.parameters), len(function.body.yields)) != (4, 2) or not function.is_formula:
            return None
        arguments = sample_arguments(function)
        results = tuple(Interpreter().call(function, arguments))
        for _, operation in self.machine.starts.values():
            if isinstance(operation, QuadraticProduct):
                product = ir.Mul((), (), non_residue=operation.nonresidue).compute(arguments[:2], arguments[2:])
                if tuple(word % self.field.modulus for word in product) == results:
                    return operation
        return None
