"""Selection follows from the steps in the description, and from no name."""

import re
from functools import partial

import pytest
from msgspec.structs import replace

import pairc
from pairc.catalogue import PROGRAMS
from pairc.compiler.backend.microcoded.convention import Destination
from pairc.compiler.backend.microcoded.selection import select_operations
from pairc.compiler.backend.software import fields
from pairc.isa import Machine, load_machine
from pairc.isa.machine.description import Arithmetic, FormDescription
from support.ir_text import check_pass
from support.programs import compiled, shipped

STANDARD = load_machine().description
P = Machine(STANDARD).moduli[0]
FUSED_SUMS = {"addtwice", "subtwice", "addalpha", "subalpha", "addxi", "subxi"}
MULTIPLES = {"negate", "double", "triple", "alpha", "xi"}


def with_forms(description, change):
    """`change` gives a level's new forms from its old ones."""
    levels = {name: getattr(description, name) for name in ("instruction", "microcode")}
    return replace(description, **{name: replace(each, forms=change(each.forms)) for name, each in levels.items()})


def without(*operations):
    def change(forms):
        return {mnemonic: form for mnemonic, form in forms.items() if form.operation not in operations}

    arithmetic = {name: each for name, each in STANDARD.arithmetic.items() if name not in operations}
    return Machine(replace(with_forms(STANDARD, change), arithmetic=arithmetic))


def without_pairs():
    return Machine(with_forms(STANDARD, lambda forms: {name: each for name, each in forms.items() if each.width != 2}))


def with_operation(name, narrow, wide):
    forms = dict(STANDARD.instruction.forms)
    for mnemonic, opcode, width in ((name, "11110", 1), (f"{name}2", "11111", 2)):
        forms[mnemonic] = FormDescription(f"{opcode} ddddddddd aaaaaaaaa bbbbbbbbb", name, width)
    arithmetic = STANDARD.arithmetic | {name: Arithmetic(name, tuple(wide), tuple(narrow))}
    return Machine(replace(STANDARD, arithmetic=arithmetic, instruction=replace(STANDARD.instruction, forms=forms)))


def addtriple():
    low, high = ([f"t{k} = b{k} + b{k}", f"t{k} = t{k} + b{k}", f"d{k} = a{k} + t{k}"] for k in (0, 1))
    return with_operation("addtriple", low, low + high)


def mulsquare(*padding):
    return with_operation("mulsquare", ["t0 = b0 * b0", *padding, "d0 = a0 * t0"], ["d0 = a0 * b0", "d1 = a1 * b1"])


def mnemonics(executable):
    return re.findall(r"(?m)^    (\w+)", executable.assembly.split(".check")[0])


def formula(type_, expression, machine, **options):
    source = f"program p(a: {type_}, b: {type_}) -> (y: {type_}) {{ y = {expression}; }}"
    return compiled(source, machine=machine, microcode="custom", **options)


def test_sums_are_fused_within_a_block_if_nothing_else_needs_the_first():
    check_pass(
        partial(select_operations, arithmetic=Destination(Machine(STANDARD)).arithmetic),
        """
        function "f"(%a %b: Fp; %w: Word) {
            %once: Fp = multiple[factor=2] %a
            %x: Fp = add %once %b
            %twice: Fp = multiple[factor=2] %x
            %y: Fp = add[factor=-1] %b %twice
            %outside: Fp = multiple[factor=2] %y
            %z: Fp = if %w {
                %sum: Fp = add %a %outside
                yield %sum
            } {
                %index: Word = add[factor=-1] Word(1) %w
                %entry: Fp = get %index %a %twice
                yield %entry
            }
            yield %z
        }
        """,
        """
        function "f"(%0 %1: Fp; %2: Word) {
            %3: Fp = compute[operation=addtwice, modulus=2305843009213693951] %1 %0
            %4: Fp = compute[operation=double, modulus=2305843009213693951] %3
            %5: Fp = compute[operation=sub, modulus=2305843009213693951] %1 %4
            %6: Fp = compute[operation=double, modulus=2305843009213693951] %5
            %7: Fp = if %2 {
                %8: Fp = compute[operation=add, modulus=2305843009213693951] %0 %6
                yield %8
            } {
                %9: Fp = get[indexing=Indexing(offset=1, backward=True)] %2 %0 %4
                yield %9
            }
            yield %7
        }
        """,
    )


LESSER_MACHINES = {
    "no addtwice": lambda: without("addtwice"),
    "no fused sums": lambda: without(*FUSED_SUMS),
    "no multiples": lambda: without(*MULTIPLES),
    "α only in xi": lambda: without(*FUSED_SUMS, "alpha"),
    "the least": lambda: without(*FUSED_SUMS, *MULTIPLES, "square", "conjugate", "scale"),
    "no pairs": without_pairs,
}


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("name", LESSER_MACHINES)
def test_what_the_machine_lacks_is_expanded(name, optimise):
    machine = LESSER_MACHINES[name]()
    assert formula("Fp", "a * a + (b + b)", machine, optimise=optimise).run(a=5, b=7).integers == {"y": 39}
    mixed = "select(a == b, -a, a * Fp2(0, 1) - square(b) * Fp2(1, 1))"
    mixed += " + 3 * conjugate(a * b) - 2 * b * a.c0 + a * Fp2(5, -2)"
    for a, b in ((1 + 2j, 3 + 4j), (6 + 7j, 6 + 7j), (6 + 7j, 6 + 8j)):
        y = (-a if a == b else a * 1j - b * b * (1 + 1j)) + 3 * (a * b).conjugate() - 2 * b * a.real + a * (5 - 2j)
        inputs = {"a": [int(a.real), int(a.imag)], "b": [int(b.real), int(b.imag)]}
        result = formula("Fp2", mixed, machine, optimise=optimise).run(inputs)
        assert result.integers == {"y": [int(y.real) % P, int(y.imag) % P]}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["no addtwice", "no fused sums", "no pairs"])
def test_a_pairing_does_without(name, tmp_path):
    machine, microcode = LESSER_MACHINES[name](), "custom"
    if name == "no addtwice":
        # The standard list, with room for the words that the expansions add.
        machine = Machine(replace(machine.description, memories=replace(STANDARD.memories, microcode=1024)))
        microcode = tmp_path / "lesser.rom"
        pairc.build_rom(PROGRAMS / "roms" / f"{STANDARD.rom}.pair", microcode, machine=machine)
    inputs = {"p": "generator", "q": "generator"}
    executable = pairc.compile("pairing", machine=machine, microcode=microcode)
    assert executable.run(inputs).outputs == shipped("pairing").run(inputs).outputs


def test_a_machine_without_a_product_says_so():
    with pytest.raises(pairc.PaircError, match="no operation of the machine computes a product of two words"):
        formula("Fp", "a * b", without("mul", "scale"))


@pytest.mark.parametrize("expression", ["a + 3 * b", "(b + b + b) + a", "a + b + b + b"])
def test_a_new_sum_is_selected(expression):
    narrow, wide = (formula(type_, expression, addtriple()) for type_ in ("Fp", "Fp2"))
    assert "addtriple" in mnemonics(narrow) and "addtriple2" in mnemonics(wide)
    assert narrow.run(a=5, b=7).integers == {"y": 26}
    assert wide.run(a=[5, 1], b=[7, 2]).integers == {"y": [26, 7]}
    assert narrow.run(a=5, b=7).cycles < formula("Fp", expression, None).run(a=5, b=7).cycles


@pytest.mark.parametrize("expression", ["a * square(b)", "b * b * a", "a * b * b"])
def test_a_new_product_is_selected(expression):
    executable = formula("Fp", expression, mulsquare())
    assert "mulsquare" in mnemonics(executable)
    assert executable.run(a=5, b=7).integers == {"y": 245}
    # Its wide steps compute something else.
    assert "mulsquare2" not in mnemonics(formula("Fp2", expression, mulsquare()))


def test_a_new_operation_is_left_alone_where_it_does_not_pay():
    assert "mulsquare" not in mnemonics(formula("Fp", "a * square(b)", mulsquare("t1 = a0 * a0")))
    assert "mulsquare" not in mnemonics(formula("Fp", "a * square(b) + square(b)", mulsquare()))


def test_operands_are_swapped_for_an_operation_that_takes_them_so():
    reverse = Arithmetic("d = b − a", ("d0 = b0 - a0", "d1 = b1 - a1"), ("d0 = b0 - a0",))
    machine = Machine(replace(STANDARD, arithmetic=STANDARD.arithmetic | {"sub": reverse}))
    assert formula("Fp", "a - b", machine).run(a=7, b=5).integers == {"y": 2}


def redefined(name, **steps):
    changed = replace(STANDARD.arithmetic[name], **steps)
    return Machine(replace(STANDARD, arithmetic=STANDARD.arithmetic | {name: changed}))


def test_steps_that_overwrite_a_source_get_a_pair_of_their_own():
    machine = redefined("triple", narrow=("d0 = a0 + a0", "d0 = d0 + a0"))
    executable = formula("Fp", "3 * (a * b)", machine)
    assert "triple" in mnemonics(executable)
    assert executable.run(a=5, b=7).integers == {"y": 105}

    machine = redefined("xi", wide=("d0 = a0 - a1", "d1 = a0 + a1"))
    executable = formula("Fp2", "square(a * b * Fp2(1, 1))", machine)
    assert "xi2" in mnemonics(executable)
    y = ((5 + 1j) * (7 + 2j) * (1 + 1j)) ** 2
    assert executable.run(a=[5, 1], b=[7, 2]).integers == {"y": [int(y.real) % P, int(y.imag) % P]}


def test_a_move_through_the_adder_carries_no_word_of_another_field():
    machine = redefined("move", narrow=("d0 = a0 + 0",), wide=("d0 = a0 + 0", "d1 = a1 + 0"))
    source = "program p(a: Fp, b: Fp, k: Fq) -> (z: Fq, y: Fp[2]) { z = k * k; y = [a, a]; }"
    executable = compiled(source, machine=machine, microcode="custom")
    assert executable.run(a=P - 1, b=0, k=3).integers == {"z": 9, "y": [P - 1, P - 1]}


@pytest.mark.slow_except("g2_mul")
@pytest.mark.parametrize("program", ["g2_mul", "g1_mul_dpa"])
def test_the_names_of_operations_do_not_matter(program):
    names = list(STANDARD.arithmetic)
    renamed = dict(zip(names, names[1:] + names[:1], strict=True)) | {"move": "negate", "mul": "one", "scale": "other"}

    def change(forms):
        return {
            key: replace(form, operation=renamed.get(form.operation, form.operation)) for key, form in forms.items()
        }

    arithmetic = {renamed[name]: each for name, each in STANDARD.arithmetic.items()}
    machine = Machine(replace(with_forms(STANDARD, change), arithmetic=arithmetic))
    assert pairc.compile(program, machine=machine).image.program.overlays == shipped(program).image.program.overlays


PAIRS = """
    use bls12_381;
    record Pair {{ c0: Fp, c1: Fp }}
    program p(a: Pair, b: Pair) -> (y: Pair) {{
        y = @add(@mul(a, b{0}), @mul(@square(a{0}), Pair(3, 1){0}));
    }}
"""


def expected_pair(n):
    def mul(a, b):
        return a[0] * b[0] + n * a[1] * b[1], a[0] * b[1] + a[1] * b[0]

    first, second = mul((2, 3), (5, 7)), mul(mul((2, 3), (2, 3)), (3, 1))
    return {"y": {"c0": (first[0] + second[0]) % P, "c1": (first[1] + second[1]) % P}}


def run_pairs(executable):
    return executable.run(a={"c0": 2, "c1": 3}, b={"c0": 5, "c1": 7}).integers


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize(("stated", "n"), [("", -1), (", -1", -1), (", 2", 2), (", -4", -4)])
def test_pairs_with_another_non_residue_are_split(stated, n, optimise):
    executable = compiled(PAIRS.format(stated), optimise=optimise)
    assert run_pairs(executable) == expected_pair(n)
    assert ("mul2" in mnemonics(executable)) == (n == -1)


def test_a_machine_may_have_another_non_residue():
    steps = ("t0 = a1 * b1", "t0 = t0 + t0", "t1 = a0 * b0", "t0 = t1 + t0", "t1 = a0 * b1", "d1 = a1 * b0")
    product = replace(STANDARD.arithmetic["mul"], wide=(*steps, "d1 = d1 + t1", "d0 = t0"))
    machine = Machine(replace(STANDARD, arithmetic=STANDARD.arithmetic | {"mul": product}))
    for n in (2, -1):
        executable = compiled(PAIRS.format(f", {n}"), machine=machine, microcode="custom")
        assert run_pairs(executable) == expected_pair(n)
        assert ("mul2" in mnemonics(executable)) == (n == 2)


def test_software_is_validated_with_the_non_residue(tmp_path, monkeypatch):
    (tmp_path / "p.pair").write_text(PAIRS.format(", 2"))
    pairc.compile_software(tmp_path / "p.pair", strict=True)
    monkeypatch.setattr(fields, "_karatsuba", lambda low, high, _, real=fields._karatsuba: real(low, high, -1))
    with pytest.raises(pairc.PaircError, match="fails validation"):
        pairc.compile_software(tmp_path / "p.pair")


@pytest.mark.parametrize(
    ("stated", "message"),
    [(", 4", "4 is a square in Fp"), (", 0", "0 is a square"), (", -65", "from -64 to 64"), (", 1, 2", "takes 2 or 3")],
)
def test_a_bad_non_residue_is_refused(stated, message):
    with pytest.raises(pairc.PaircError, match=message):
        compiled(PAIRS.format(stated))
