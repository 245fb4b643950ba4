"""From a word to its micro-operations: the templates of each form, and the filling in of a word's fields."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import cast

from msgspec.structs import astuple, replace

from .encoding import Form, Instruction, Operand
from .micro_operations import (
    Addressed,
    Bind,
    BlockMove,
    CallHost,
    CallRoutine,
    Compute,
    Function,
    Jump,
    MicroOperation,
    NextRound,
    NextStage,
    Number,
    OperandName,
    Parameter,
    Place,
    Register,
    Return,
    SetModulus,
    Staged,
    Start,
    StartLoop,
    Temporary,
    Transfer,
    Unit,
    Wait,
)
from .operations import INDEX_BITS, LOOP_COUNT_BITS, RR, SCRATCH, Step
from .parallel_description import (
    Digit,
    Equal,
    Frobenius,
    Immediate,
    Less,
    LowBits,
    Operation,
    Product,
    QuadraticProduct,
    Select,
    ShiftLeft,
    ShiftRight,
    Sum,
    WordOperation,
)

Template = tuple[MicroOperation, ...]
Formula = tuple[tuple[Compute, ...], tuple[Place, ...]]

# A unit multiplies by a small non-residue by adding so many times.
LARGEST_ADDED_NONRESIDUE = 64

N, WORDS, TARGET = Parameter.N, Parameter.WORDS, Parameter.TARGET
_D, _A, _B = Addressed("d"), Addressed("a"), Addressed("b")
_THROUGH = Operand("m0", 2 * RR)
_OPERATORS = {
    "+": Function.ADD,
    "-": Function.SUBTRACT,
    "*": Function.MULTIPLY,
    "?": Function.SELECT,
    "": Function.MOVE,
}

# The words that take no operand through M0, of any machine.
_SEQUENCING: dict[str, Template] = {
    "copy": (BlockMove(_D, _A, _THROUGH, WORDS),),
    "get": (BlockMove(_D, _A, _THROUGH, WORDS, indexed="source"),),
    "put": (BlockMove(_D, _A, _THROUGH, WORDS, indexed="target"),),
    "clear": (Compute(Function.LITERAL, _THROUGH), BlockMove(_D, None, _THROUGH, WORDS)),
    "modulus": (SetModulus(N),),
    "nop": (),
    "jump": (Jump(TARGET),),
    "branch": (Jump(TARGET, when=True),),
    "branchnot": (Jump(TARGET, when=False),),
    "loop": (StartLoop(N),),
    "next": (NextRound(),),
    "bind": (Bind((_D, _A, _B)),),
    "call": (CallRoutine(TARGET),),
    "return": (Return(),),
    "overlay": (Jump(TARGET), CallHost("overlay", N)),
    "receive": (CallHost("receive", N, _D),),
    "send": (CallHost("send", N, _A),),
    "halt": (CallHost("halt"),),
    "wait": (Wait(N),),
    "handover": (Transfer(_D, _A),),
    "stage": (NextStage(),),
}


@dataclass(frozen=True)
class Cost:
    """Counts of work. `word_steps` are moves, shifts, comparisons and selects: adder cycles that are no additions."""

    issued: int = 0
    multiplications: int = 0
    additions: int = 0
    word_steps: int = 0
    transfers: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __mul__(self, times: int) -> "Cost":
        return Cost(*(count * times for count in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Expansion:
    """A decoded word at one width. `cycles` leaves out any wait for the host."""

    instruction: Instruction
    operations: tuple[MicroOperation, ...]
    cost: Cost
    cycles: int

    @cached_property
    def is_start_or_wait(self) -> bool:
        """Whether it belongs to the straight code of a parallel machine."""
        return len(self.operations) == 1 and isinstance(self.operations[0], Start | Wait)

    @cached_property
    def steers(self) -> bool:
        """Whether the next word may be another than the following one."""
        return any(operation.steers for operation in self.operations)


def template_of(form: Form, width: int, word_bits: int) -> Template | None:
    """What the words of a form do, before any return bit; None if it is illegal at this width.

    A transfer of an operand that turns out to name M0 is left out of the word.
    """
    width = form.width or width
    if form.operation == "micro":
        return (CallRoutine(TARGET, microcode_width=form.width or 1),)
    if not form.steps and form.operation in _SEQUENCING:
        return _SEQUENCING[form.operation]
    if form.steps and width not in form.steps:
        return None
    loads: list[MicroOperation] = []
    for name in cast(tuple[OperandName, ...], ("a", "b")):
        past = int(form.high and name == "b")
        loads += [Transfer(Staged(name, word), Addressed(name, word + past)) for word in range(form.words(name, width))]
    work = map(_arithmetic, form.steps[width]) if form.steps else _word_operation(form.operation, width, word_bits)
    stores = [Transfer(Addressed("d", word), Staged("d", word)) for word in range(form.words("d", width))]
    return (*loads, *work, *stores)


def _arithmetic(step: Step) -> Compute:
    def place(name: str) -> Place:
        if name == "0":
            return Register.ZERO
        if name[0] == "t":
            return Operand("m0", 2 * SCRATCH + int(name[1]))
        return Staged(cast(OperandName, name[0]), int(name[1]))

    operands = tuple(place(name) for name in (step.left, step.right) if name)
    return Compute(_OPERATORS[step.operator], place(step.target), operands)


def _word_operation(name: str, width: int, word_bits: int) -> Iterator[MicroOperation]:
    d, a, b = Staged("d", 0), Staged("a", 0), Staged("b", 0)
    if name in ("equal", "zero"):
        for word, function in enumerate((Function.EQUAL, Function.ALSO_EQUAL)[:width]):
            other = Staged("b", word) if name == "equal" else Register.ZERO
            yield Compute(function, Register.FLAG, (Staged("a", word), other))
        return
    yield {
        "shl": Compute(Function.SHIFT_LEFT, d, (a,), n=N),
        "shr": Compute(Function.BITS, d, (a,), n=N, bits=word_bits),
        "low": Compute(Function.BITS, d, (a,), bits=N),
        "digit": Compute(Function.DIGIT, d, (a,), bits=N),
        "literal": Compute(Function.LITERAL, d, n=N),
        "flag": Compute(Function.MOVE, d, (Register.FLAG,)),
        "count": Compute(Function.MOVE, d, (Register.FINISHED,)),
        "less": Compute(Function.LESS, Register.FLAG, (a, b)),
        "bit": Compute(Function.BITS, Register.FLAG, (a,), n=N, bits=1),
        "index": Compute(Function.OFFSET_UP, Register.INDEX, (a,), n=N, bits=INDEX_BITS),
        "indexback": Compute(Function.OFFSET_DOWN, Register.INDEX, (a,), n=N, bits=INDEX_BITS),
        "loopword": Compute(Function.BITS, Register.ROUNDS, (a,), bits=LOOP_COUNT_BITS),
    }[name]
    if name == "loopword":
        yield StartLoop(None, otherwise=TARGET)


@cache
def formula_of(operation: Operation, word_bits: int, n: Number = N) -> Formula:
    """What a unit of a parallel machine computes from its operands and the word's number, and where the results are.

    Each step is one pass through the unit, and a temporary is one of its registers, so it may be written again. Power
    analysis samples these very steps: to reorder them changes its tapes, and stored campaigns would not resume.
    """
    match operation:
        case Sum():
            *operands, total = map(Temporary, range(len(operation.signs) + 1))
            return _sum(total, operation.signs, operands), (total,)
        case Product():
            a, b, product = map(Temporary, range(3))
            return (Compute(Function.MULTIPLY, product, (a, b)),), (product,)
        case Frobenius():
            a, power = map(Temporary, range(2))
            return (Compute(Function.FROBENIUS, power, (a,), n=operation.times),), (power,)
        case QuadraticProduct():
            return _karatsuba(operation.nonresidue)
    return _word_formula(operation, word_bits, n)


def _word_formula(operation: WordOperation, word_bits: int, n: Number) -> Formula:
    *operands, d = map(Temporary, range(operation.fields.count("a") + 1))
    taken = tuple(operands)
    steps: dict[type[WordOperation], tuple[Compute, ...]] = {
        Select: (Compute(Function.BITS, Register.FLAG, taken[:1], bits=1), Compute(Function.SELECT, d, taken[1:])),
        Equal: (Compute(Function.EQUAL, d, taken),),
        Less: (Compute(Function.LESS, d, taken),),
        ShiftLeft: (Compute(Function.SHIFT_LEFT, d, taken, n=n),),
        ShiftRight: (Compute(Function.BITS, d, taken, n=n, bits=word_bits),),
        LowBits: (Compute(Function.BITS, d, taken, bits=n),),
        Digit: (Compute(Function.MOVE, Register.INDEX, taken[1:]), Compute(Function.DIGIT, d, taken[:1], bits=n)),
        Immediate: (Compute(Function.LITERAL, d, n=n),),
    }
    return steps[type(operation)], (d,)


def _sum(total: Place, signs: str, operands: Sequence[Place]) -> tuple[Compute, ...]:
    terms = list(zip(signs, operands, strict=True))
    so_far: Place = Register.ZERO
    if signs.startswith("+"):
        _, so_far = terms.pop(0)
    if not terms:
        return (Compute(Function.MOVE, total, (so_far,)),)
    steps = []
    for sign, operand in terms:
        steps.append(Compute(_OPERATORS[sign], total, (so_far, operand)))
        so_far = total
    return tuple(steps)


def _karatsuba(nonresidue: int) -> Formula:
    a0, a1, b0, b1, low, high, cross, spare, d0, d1 = map(Temporary, range(10))
    steps = [
        Compute(Function.ADD, cross, (a0, a1)),
        Compute(Function.ADD, spare, (b0, b1)),
        Compute(Function.MULTIPLY, low, (a0, b0)),
        Compute(Function.MULTIPLY, high, (a1, b1)),
        Compute(Function.MULTIPLY, cross, (cross, spare)),
        Compute(Function.ADD, spare, (low, high)),
    ]
    if abs(nonresidue) <= LARGEST_ADDED_NONRESIDUE:
        sign = "+" if nonresidue > 0 else "-"
        steps += _sum(d0, "+" + sign * abs(nonresidue), [low] + [high] * abs(nonresidue))
    else:
        steps += [Compute(Function.MULTIPLE, high, (high,), n=nonresidue), Compute(Function.ADD, d0, (low, high))]
    steps.append(Compute(Function.SUBTRACT, d1, (cross, spare)))
    return tuple(steps), (d0, d1)


def timed(template: Template, latencies: Mapping[Unit, int]) -> Template:
    operations = []
    for operation in template:
        if isinstance(operation, Transfer | Compute | BlockMove):
            operation = replace(operation, latency=latencies[operation.unit])
        operations.append(operation)
    return tuple(operations)


def without_latencies(template: Template) -> Template:
    return timed(template, dict.fromkeys(Unit, 0))


def cost_of(template: Template, instruction: Instruction, width: int) -> Cost:
    """The work of one word of a microcoded machine, apart from the host's."""
    products = sums = word_steps = transfers = 0
    for operation in template:
        if isinstance(operation, Transfer):
            transfers += not _stays_in_m0(operation, instruction)
        elif isinstance(operation, BlockMove):
            transfers += instruction.n * width * (2 if operation.source else 1)
        elif isinstance(operation, Compute):
            if operation.function is Function.MULTIPLY:
                products += 1
            elif operation.function in (Function.ADD, Function.SUBTRACT):
                sums += 1
            else:
                word_steps += 1
    return Cost(1, products, sums, word_steps, transfers)


def filled(template: Template, instruction: Instruction, width: int) -> tuple[MicroOperation, ...]:
    """The micro-operations of one word. `width` is that of the microcode that it is in, or else 1."""
    numbers: dict[Number, int] = {N: instruction.n, WORDS: instruction.n * width, TARGET: instruction.target}
    pairs = dict(zip("ab", instruction.source_pairs, strict=False), d=instruction.result_pair)

    def place(named: Place) -> Place:
        if isinstance(named, Staged):
            return Operand("m0", 2 * pairs[named.operand] + named.word)
        if isinstance(named, Addressed):
            operand = _operand(instruction, named.operand)
            # In wide microcode an offset counts pairs, unless it is a constant's.
            return Operand(operand.space, operand.offset * (1 if operand.space == "c" else width) + named.word)
        return named

    def fill(value: object) -> object:
        if isinstance(value, Staged | Addressed):
            return place(value)
        if isinstance(value, tuple):
            return tuple(map(fill, value))
        return numbers[value] if isinstance(value, Parameter) else value

    operations: list[MicroOperation] = []
    for each in template:
        # Nearly all are of the first two kinds, for which the general way is too slow.
        if isinstance(each, Transfer):
            if not _stays_in_m0(each, instruction):
                operations.append(Transfer(place(each.target), place(each.source), each.latency))
        elif isinstance(each, Compute):
            operands = tuple(map(place, each.operands))
            n, bits = numbers.get(each.n, each.n), numbers.get(each.bits, each.bits)
            operations.append(Compute(each.function, place(each.target), operands, n, bits, each.latency))
        else:
            operations.append(type(each)(*map(fill, astuple(each))))  # type: ignore[arg-type]
    return with_return(tuple(operations)) if instruction.returns else tuple(operations)


def with_return(operations: Template) -> Template:
    """What a word does if its return bit is set: a call becomes a tail call, and any other word then returns."""
    if not operations or not isinstance(call := operations[-1], CallRoutine):
        return (*operations, Return())
    tail_call = (*operations[:-1], replace(call, is_tail=True))
    # A call into microcode, which has that bit on no shipped machine, pushes nothing and then returns as well.
    return (*tail_call, Return()) if call.microcode_width else tail_call


def _operand(instruction: Instruction, name: OperandName) -> Operand:
    return instruction.results[0] if name == "d" else instruction.sources[name == "b"]


def _stays_in_m0(transfer: Transfer, instruction: Instruction) -> bool:
    outer = transfer.source if isinstance(transfer.source, Addressed) else transfer.target
    assert isinstance(outer, Addressed)
    return _operand(instruction, outer.operand).space == "m0"
