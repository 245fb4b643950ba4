"""The inversion by binary GCD against Python's, and where the compiler picks it."""

import random

import pytest

import pairc
from pairc.isa import load_machine
from support.programs import compiled

P, Q = load_machine().moduli
FULL_WORD = 2**384 - 2**128 - 2**96 + 2**32 - 1
INVERSES = "use core; field F = prime({}); program f(xs: F[]) -> (ys: F[]) {{ for x in xs {{ ys.push(inverse(x)); }} }}"
ONE = "program f({}) -> (y: Fp) {{ y = inverse(x); }}"


def picks_gcd(program):
    return any("the gcd body is" in line for line in program.explanation)


def check_inverses(tmp_path, modulus, numbers):
    (tmp_path / "f.pair").write_text(INVERSES.format(modulus))
    program = pairc.compile(tmp_path / "f.pair", machine="universal", timing="slow-multiplier")
    assert picks_gcd(program)
    assert program.run(xs=numbers).integers["ys"] == [pow(x, -1, modulus) if x else 0 for x in numbers]


def rounds_until_one(x, modulus):
    a, b = x, modulus
    rounds = 0
    while b != 1:
        a, b = (abs(a - b) // 2, min(a, b)) if a % 2 else (a // 2, b)
        rounds += 1
    return rounds


@pytest.mark.parametrize("modulus", [P, Q, FULL_WORD, 2**127 - 1], ids=["p", "q", "full word", "Mersenne"])
def test_edges_and_the_slowest_numbers(tmp_path, modulus):
    top = modulus.bit_length()
    slowest = [small << top - 1 - small.bit_length() + more for small in (1, 3, 5, 7) for more in (0, 1)]
    slowest = [x for x in slowest if x < modulus]
    assert max(rounds_until_one(x, modulus) for x in slowest) >= 2 * top - 4
    numbers = [1, 3, modulus // 2, modulus // 3, *slowest, *(2**i for i in range(1, top - 1, 9))]
    numbers += [random.Random(i).randrange(1, modulus) for i in range(20)]
    check_inverses(tmp_path, modulus, [0, *numbers, *(modulus - x for x in numbers)])


@pytest.mark.parametrize("modulus", [251, 257, 769, 1021, 3079])
def test_every_element_of_a_small_field(tmp_path, modulus):
    check_inverses(tmp_path, modulus, list(range(modulus)))


def test_the_timing_decides():
    source = ONE.format("x: Fp")
    assert compiled(source).cost().cycles < 31_000
    assert not picks_gcd(compiled(source, timing="slow-memory"))


def test_it_is_constant_time():
    program = compiled(ONE.format("secret x: Fp"))
    assert picks_gcd(program)
    program.check()
    assert len({program.run(x=x).cycles for x in (0, 1, 2**380, P - 1)}) == 1


@pytest.mark.parametrize("inputs", ["random x: Fp", "secret k: SharedScalar, x: Fp"])
def test_a_masked_program_steers_no_choice_by_what_it_inverts(inputs):
    program = compiled(f"use bls12_381.masking; {ONE.format(inputs)}")
    assert "select" not in program.assembly.partition(".debug")[0]
