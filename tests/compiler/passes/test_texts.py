"""Each pass, on a text before and after."""

from functools import partial
from itertools import product

import pytest

from pairc.compiler.chains.addition_programs import integer_steps
from pairc.compiler.ir.interpreter import Interpreter
from pairc.compiler.ir.structure import Reference
from pairc.compiler.passes.common_subexpressions import share_subexpressions
from pairc.compiler.passes.dead_code import remove_dead_code
from pairc.compiler.passes.folding import fold
from pairc.compiler.passes.inlining import flatten
from pairc.compiler.passes.linear_maps import shorten_linear_maps
from pairc.compiler.passes.pair_splitting import is_on_pairs, split_pairs
from pairc.compiler.passes.separation import Separation
from pairc.compiler.passes.shared_calls import share_calls
from pairc.compiler.passes.simplify import simplify
from pairc.compiler.passes.sinking import sink_products
from pairc.compiler.passes.specialising import specialise_calls
from support.ir_text import check_pass, parse

split_all = partial(split_pairs, keeps_whole=lambda _: False)


def test_folding_removes_zeros_ones_and_known_branches():
    check_pass(
        fold,
        """
        function "f"(%a %b: Fp) {
            %one: Fp = add Fp(3) Fp(-2)
            %same: Fp = mul %one %a
            %minus: Fp = multiple[factor=-1] %b
            %x: Fp = if Word(1) {
                %sum: Fp = add %same %minus
                yield %sum
            } {
                yield Fp(0)
            }
            %y: Fp = get Word(1) %a %x
            yield %y
        }
        """,
        """
        function "f"(%0 %1: Fp) {
            %2: Fp = multiple[factor=-1] %1
            %3: Fp = add[factor=-1] %0 %1
            yield %3
        }
        """,
    )


def test_folding_keeps_the_non_residue():
    check_pass(
        fold,
        """
        function "f"(%a %b: Fp) {
            %c %d: Fp = mul[non_residue=-5] %a %b Fp(0) Fp(1)
            %e %f: Fp = mul[non_residue=-5] %c %d %c %d
            %g %h: Fp = square[non_residue=-5] Fp(1) Fp(2)
            yield %e %f %g %h
        }
        """,
        """
        function "f"(%0 %1: Fp) {
            %2 %3: Fp = multiple[factor=0+1α where α²=-5] %0 %1
            %4 %5: Fp = square[non_residue=-5] %2 %3
            yield %4 %5 Fp(-19) Fp(4)
        }
        """,
    )


def test_a_value_is_shared_only_if_its_attributes_agree_and_it_is_sure_to_be_computed():
    check_pass(
        share_subexpressions,
        """
        function "f"(%a %b: Fp; %w: Word) {
            %x: Fp = add %a %b
            %y: Fp = if %w {
                %again: Fp = add %b %a
                %inner: Fp = add[factor=2] %again %b
                yield %inner
            } {
                yield %a
            }
            %outer: Fp = add[factor=2] %x %b
            %swapped: Fp = add[factor=2] %b %x
            %c %d: Fp = square[non_residue=-1] %a %b
            %e %f: Fp = square[non_residue=-5] %a %b
        }
        """,
        """
        function "f"(%0 %1: Fp; %2: Word) {
            %3: Fp = add %0 %1
            %4: Fp = if %2 {
                %5: Fp = add[factor=2] %3 %1
                yield %5
            } {
                yield %0
            }
            %6: Fp = add[factor=2] %3 %1
            %7: Fp = add[factor=2] %1 %3
            %8 %9: Fp = square[non_residue=-1] %0 %1
            %10 %11: Fp = square[non_residue=-5] %0 %1
        }
        """,
    )


def test_dead_code_goes_with_the_words_that_a_loop_carries_but_effects_stay():
    check_pass(
        remove_dead_code,
        """
        function "f"(%a: Fp; %n: Word) {
            %x %y: Fp = loop[likely_rounds=2] %n %a %a (%i: Word, %sent %idle: Fp) {
                send[port=0] %sent
                %u: Fp = square %sent
                %v: Fp = mul %idle %u
                yield %u %v
            }
        }
        """,
        """
        function "f"(%0: Fp; %1: Word) {
            %2: Fp = loop[likely_rounds=2] %1 %0 (%3: Word, %4: Fp) {
                send[port=0] %4
                %5: Fp = square %4
                yield %5
            }
        }
        """,
    )


def test_each_expanded_call_gets_words_of_its_own():
    check_pass(
        flatten,
        """
        function "g"(%x: Fp) {
            %y: Fp = square %x
            yield %y
        }
        function "f"(%a: Fp) {
            %b: Fp = call[callee="g"] %a
            %c: Fp = call[callee="g"] %b
            yield %c
        }
        """,
        """
        function "f"(%0: Fp) {
            %1: Fp = square %0
            %2: Fp = square %1
            yield %2
        }
        """,
    )


def test_a_linear_map_is_shortened_as_a_whole():
    check_pass(
        shorten_linear_maps,
        """
        function "f"(%a %b: Fp) {
            %x: Fp = mul %a Fp(3)
            %y: Fp = mul %b Fp(-3)
            %z: Fp = add %x %y
            %large: Fp = mul %z Fp(5000)
            yield %large
        }
        """,
        """
        function "f"(%0 %1: Fp) {
            %2: Fp = add[factor=-1] %0 %1
            %3: Fp = multiple[factor=3] %2
            %4: Fp = mul %3 Fp(5000)
            yield %4
        }
        """,
    )


def test_a_product_that_only_the_last_round_needs_sinks():
    check_pass(
        sink_products,
        """
        function "f"(%a: Fp) {
            %x %y: Fp = loop[likely_rounds=9] Word(9) %a %a (%i: Word, %power %last: Fp) {
                %next: Fp = square %power
                %product: Fp = mul %next %next
                yield %next %product
            }
            yield %y
        }
        """,
        """
        function "f"(%0: Fp) {
            %1 %2: Fp = loop[likely_rounds=9] Word(9) %0 Fp(0) (%3: Word, %4 %5: Fp) {
                %6: Fp = square %4
                yield %6 %6
            }
            %7: Fp = mul %2 %2
            yield %7
        }
        """,
    )


def test_a_call_is_specialised_only_if_that_saves_a_product():
    check_pass(
        partial(specialise_calls, steps=integer_steps),
        """
        function "g"(%x %y %z: Fp) {
            %p: Fp = mul %x %y
            %s: Fp = add %p %z
            yield %s
        }
        function "f"(%a %b: Fp) {
            %c: Fp = call[callee="g"] %a Fp(1) %b
            %d: Fp = call[callee="g"] %a %c Fp(0)
            yield %d
        }
        """,
        """
        function "g"(%0 %1 %2: Fp) {
            %3: Fp = mul %0 %1
            %4: Fp = add %3 %2
            yield %4
        }

        function "f"(%0 %1: Fp) {
            %2: Fp = add %0 %1
            %3: Fp = call[callee="g"] %0 %2 Fp(0)
            yield %3
        }
        """,
    )


def test_independent_calls_are_merged_and_dependent_ones_are_not():
    class Resolver:
        def resolve(self, reference):
            return parse('function "both"(%x %y: Fp) {\n %p %q: Fp = conjugate %x %y\n yield %p %q\n}')

    def run(function):
        function.callees[0].shared = Reference("both", 0)
        return share_calls(function, Resolver(), Separation(Resolver()), room=100)[0]

    check_pass(
        run,
        """
        function "g"(%x: Fp) {
            yield %x
        }
        function "f"(%a %b: Fp) {
            %x: Fp = call[callee="g"] %a
            %needs_x: Fp = call[callee="g"] %x
            %c: Fp = square %b
            %y: Fp = call[callee="g"] %c
            yield %needs_x %y
        }
        """,
        """
        function "g"(%0: Fp) {
            yield %0
        }

        function "f"(%0 %1: Fp) {
            %2: Fp = square %1
            %3 %4: Fp = conjugate %0 %2
            %5: Fp = call[callee="g"] %3
            yield %5 %4
        }
        """,
    )


def test_a_product_of_pairs_is_split_into_three():
    check_pass(
        split_all,
        """
        function "f"(%a0 %a1 %b0 %b1: Fp) {
            %c0 %c1: Fp = mul[non_residue=-5] %a0 %a1 %b0 %b1
            yield %c0 %c1
        }
        """,
        """
        function "f"(%0 %1 %2 %3: Fp) {
            %4: Fp = mul %0 %2
            %5: Fp = mul %1 %3
            %6: Fp = add %0 %1
            %7: Fp = add %2 %3
            %8: Fp = mul %6 %7
            %9: Fp = add[factor=-5] %4 %5
            %10: Fp = add[factor=-1] %8 %4
            %11: Fp = add[factor=-1] %10 %5
            yield %9 %11
        }
        """,
    )


@pytest.mark.parametrize("n", [-1, -5, 2])
@pytest.mark.parametrize(
    "line",
    [
        "%x %y: Fp = mul[non_residue={n}] %a %b %c %d",
        "%x %y: Fp = mul[non_residue={n}] %a %b Fp(7) Fp(-3)",
        "%x %y: Fp = square[non_residue={n}] %a %b",
        "%x %y: Fp = add[factor=-2+3α where α²={n}] %a %b %c %d",
        "%x %y: Fp = multiple[factor=0+1α where α²={n}] %a %b",
        "%x %y: Fp = scale %a %b %c",
        "%x %y: Fp = conjugate %a %b",
        "%x %y: Word = lower %a %b",
        "%x: Word = equal %a %b %c %d\n %y %z: Fp = select %x %a %d %c %b",
    ],
)
def test_splitting_and_shortening_keep_the_results(line, n):
    function = parse(f'function "f"(%a %b %c %d: Fp) {{\n{line.format(n=n)}\nyield %x %y\n}}')
    split = split_all(function)
    assert not any(map(is_on_pairs, split.body.ops))
    for other in (split, shorten_linear_maps(simplify(split)), shorten_linear_maps(simplify(function))):
        for arguments in product((12345, 2**60), repeat=4):
            assert list(Interpreter().call(other, arguments)) == list(Interpreter().call(function, arguments))
