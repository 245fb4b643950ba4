"""The ηT pairing on its eleven accelerators."""

from itertools import dropwhile, takewhile

import pytest

import pairc
from pairc import PaircError
from pairc.assembler import assemble, disassemble
from pairc.commands._reports import cost_lines
from pairc.isa import load_machine
from support.firmware import CalledFromC
from support.polynomials import Field
from support.programs import compiled, shipped
from support.textbook_tate import Supersingular
from support.vectors import vector

CURVES = [(2, m) for m in (239, 313, 457, 557, 613, 691)] + [(3, m) for m in (97, 167, 193, 239, 313)]
SMALLEST = [(2, 239), (3, 97)]


def program(p, m):
    return shipped("eta_t", machine=f"eta-t-{p}-{m}")


def curve(p, m):
    return next(each for each in vector("eta-t/pairings.json")["curves"] if each["name"] == f"{p}^{m}")


def number(p, text):
    return int(text, 16 if p == 2 else 3)


@pytest.mark.parametrize(("p", "m"), CURVES)
def test_known_answers_come_at_the_pace_of_the_authors_schedules(p, m):
    pairing = program(p, m)
    for case in curve(p, m)["cases"]:
        result = pairing.run(p=case["P"], q=case["Q"])
        assert result.outputs["e"] == case["result"]
    figures = result.figures()
    assert figures["interval"] < (7 * (m + 1) // 2 + 15 if p == 2 else 17 * (m + 3) // 2) < figures["cycles"]

    words = [pairing.machine.instruction.decode(word) for word in pairing.image.program.overlays[0].words]
    loop = dropwhile(lambda word: word.form.mnemonic != "loop", words)
    kernel = list(takewhile(lambda word: word.form.mnemonic != "next", loop))
    cycles = sum(word.n for word in kernel if word.form.mnemonic == "wait")
    products = sum(word.form.mnemonic == "multiplier.mul" for word in kernel)
    # A round takes two roots.
    rounds = sum(word.form.mnemonic == "rooter.root" for word in kernel) // 2
    assert cycles == products == rounds * (7 if p == 2 else 17) > 0


# Small curves of prime order, with either sign of ε in each characteristic, and either kind of Frobenius unit.
@pytest.mark.parametrize(
    ("p", "m", "terms", "b", "epsilon", "direction"),
    [
        (2, 19, [(5, 1), (2, 1), (1, 1), (0, 1)], 1, 1, 1),
        (2, 47, [(5, 1), (0, 1)], 1, -1, 1),
        (3, 17, [(1, -1), (0, 1)], -1, 1, -1),
        (3, 11, [(2, -1), (0, 1)], -1, -1, 1),
    ],
)
def test_the_modified_tate_pairing_is_the_textbook_one(p, m, terms, b, epsilon, direction):
    polynomial = f"x^{m}" + "".join(f" {'+-'[sign < 0]} x^{exponent}" for exponent, sign in terms)
    settings = {"polynomial": polynomial, "b": b, "direction": direction}
    tate = pairc.compile("eta_t_tate", machine=f"eta-t-{p}-{dict(SMALLEST)[p]}", settings=settings, validate=False)
    oracle = Supersingular(Field(p, [(m, 1), *terms]), b)
    first, second = oracle.point(1), oracle.point(2)
    expected = oracle.tate(p**m + 1 + epsilon * p ** ((m + 1) // 2), first, second)
    assert tate.run(p=first, q=second).integers["e"] == expected
    assert any(expected[1:])


@pytest.mark.parametrize(("p", "m"), SMALLEST)
def test_the_modified_tate_pairing_is_a_power_of_the_known_answer_at_the_same_pace(p, m):
    known = curve(p, m)
    case, oracle = known["cases"][0], Supersingular(Field(p, known["modulus"]), 1)
    result = shipped("eta_t_tate", machine=f"eta-t-{p}-{m}").run(p=case["P"], q=case["Q"])
    eta = [number(p, each) for each in case["result"]]
    if p == 2:
        assert result.integers["e"] == oracle.power(eta, 2**m)
    else:
        # Here ε = 1, so that the exponent is negative.
        assert oracle.multiply(result.integers["e"], oracle.power(eta, 3 ** ((3 * m - 1) // 2))) == [1, 0, 0, 0, 0, 0]
    assert result.interval == program(p, m).cost().interval


def test_the_published_clocks_give_the_published_times():
    times = [3.46, 4.73, 7.52, 13.2, 15.1, 18.8, 4.42, 8.24, 9.33, 11.5, 16.9]
    for (p, m), microseconds in zip(CURVES, times, strict=True):
        theirs = 7 * (m + 1) // 2 + 15 if p == 2 else 17 * (m + 3) // 2
        assert theirs / load_machine(f"eta-t-{p}-{m}").clock.megahertz == pytest.approx(microseconds, rel=0.005)
    assert 821_000 / load_machine("bn-dual-core").clock.megahertz == pytest.approx(5660, rel=0.005)
    assert load_machine("bn254-dual-core").clock is None


def test_a_run_reports_its_time():
    result = program(2, 239).cost()
    assert result.figures()["milliseconds"] == pytest.approx(result.cycles / 247e3)
    latency, interval = (f"{cycles / 247:.2f} µs" for cycles in (result.cycles, result.interval))
    assert f"time             {latency} at 247 MHz (Virtex-4), and {interval} between results" in cost_lines(result)


@pytest.mark.parametrize(("p", "m"), SMALLEST)
def test_a_point_off_the_curve_is_refused(p, m):
    case = curve(p, m)["cases"][0]
    with pytest.raises(PaircError, match="`q` is not a valid Point"):
        program(p, m).run(p=case["P"], q={"x": case["Q"]["x"], "y": case["P"]["y"]})


@pytest.mark.parametrize(("p", "m"), SMALLEST)
def test_disassembly_gives_the_same_program(p, m):
    image = program(p, m).image
    again = assemble(disassemble(image)).program
    assert (again.signature, again.data) == (image.program.signature, image.program.data)
    assert again.overlays[0].words == image.program.overlays[0].words


@pytest.mark.parametrize(
    ("setting", "fault"),
    [
        ({"mul.latency": 8}, "more cycles|never written"),
        ({"slowmul.digits": 13}, "more cycles|together"),
        ({"files.ram.delay": 2}, "more cycles|together"),
        ({"files.ram.ports": 1}, "`ram` has 1 ports"),
        ({"files.registers.read_ports": 4}, "`registers` gives 4 operands"),
    ],
)
def test_the_schedule_fails_on_a_meaner_machine(tmp_path, setting, fault):
    (tmp_path / "eta_t.s").write_text(program(3, 97).assembly, encoding="utf-8")
    with pytest.raises(PaircError, match=fault):
        pairc.assemble(tmp_path / "eta_t.s", settings=setting).cost()


@pytest.mark.parametrize(("p", "m"), SMALLEST)
def test_a_known_answer_from_c(tmp_path, p, m):
    case = curve(p, m)["cases"][0]
    [(outputs, _)] = CalledFromC(tmp_path, program(p, m)).run({"p": case["P"], "q": case["Q"]})
    assert outputs["e"] == case["result"]


def test_a_machine_must_be_named():
    with pytest.raises(PaircError, match="`--machine` must name one"):
        pairc.compile("eta_t")


@pytest.mark.parametrize(("p", "m"), SMALLEST)
def test_a_variable_of_gt_starts_as_one(p, m):
    source = "use machine; program p(a: GT) -> (b: GT) { var products: (Fq, GT[2]); b = products[1][1] * a; }"
    element = [1, 0, 0, 1, 0, 1][: 2 * p]
    assert compiled(source, machine=f"eta-t-{p}-{m}").run(a=element).integers == {"b": element}
