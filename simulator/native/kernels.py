"""What the forms of a machine compute, with all that is particular to one word left out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from pairc.isa import Form, Machine

# A word as the step found it (`a0`, `t1`, `0`), or the result of an earlier node, by its number.
Term = str | int
# A form's mnemonic with the width at which it runs, and the sources that share the result's pair of M0.
Use = tuple[str, int, str]
ALIASES = ("", "a", "b", "ab")


@dataclass(frozen=True)
class Kernel:
    """One piece of the executor. It takes `a` and `b` words and gives `d`.

    For arithmetic, `nodes` are the steps as a flow of values, and `results` what they leave in the pairs d and t.
    """

    operation: str
    d: int
    a: int
    b: int
    nodes: tuple[tuple[Term, str, Term], ...] = ()
    results: tuple[tuple[str, Term], ...] = ()

    @cached_property
    def reads_leftovers(self) -> bool:
        """Whether it uses what an earlier word left in the pair d or t."""
        terms = [term for left, _, right in self.nodes for term in (left, right)] + [term for _, term in self.results]
        return any(isinstance(term, str) and term[0] in "dt" for term in terms)


def kernels_of(machine: Machine) -> dict[tuple[str, Use], Kernel]:
    """The kernel for each legal use of each form, by level."""
    return {
        (level.name, (form.mnemonic, width, alias)): _kernel(form, width, alias)
        for level in (machine.instruction, machine.microcode)
        for form in level.forms.values()
        for width, alias in product((form.width,) if form.width else (1, 2), ALIASES)
        if not form.steps or width in form.steps
    }


def _kernel(form: Form, width: int, alias: str) -> Kernel:
    d, a, b = (form.words(operand, width) for operand in "dab")
    if not form.steps:
        return Kernel(form.operation, d, a, b)
    nodes: list[tuple[Term, str, Term]] = []
    written: dict[str, Term] = {}
    for step in form.steps[width]:
        value = written.get(step.left, step.left)
        if step.operator:
            nodes.append((value, step.operator, written.get(step.right, step.right)))
            value = len(nodes) - 1
        pair, word = step.target[0], step.target[1]
        for name in pair + (alias if pair == "d" else ""):
            written[name + word] = value
    names = [f"d{word}" for word in range(d)] + [name for name in ("t0", "t1") if name in written]
    return Kernel("arithmetic", d, a, b, tuple(nodes), tuple((name, written.get(name, name)) for name in names))
