import pickle
from random import Random

import pytest

from pairc.catalogue import LIBRARY, find_source
from pairc.compiler import Options, compile_source, format_ir
from pairc.compiler.frontend import Elaborator, Mode, Modules
from pairc.compiler.ir.interpreter import Interpreter
from pairc.compiler.ir.structure import reachable
from pairc.isa import load_machine
from support.inspected import command
from support.ir_text import KINDS, parse

EVERY_KIND = """
use bls12_381;
program all(a: Fp2, b: Fp2, k: Word, n: Word, t: Fp[3], xs: Fp[]) -> (y: Fp2, z: Fp6, w: Word, u: Fp[3], ys: Fp[]) {
    y = select(a == b, conjugate(a) * t[0], square(b) * Fp2(1, 1) + a * b);
    z = Fp6(y, a, b) * Fp6(a, b, a);
    w = declassify((k << 3) >> 1) % 8 + digit(k, n % 4, 4);
    u = t;
    for _ in 0..n % 4 { u[k % 2] = u[n % 2] * 5; }
    if !(k < n) && k < 9 { w = w + 1; }
    for x in xs { ys.push(x - 1); }
}
"""


def optimised(path, machine="bls12-381"):
    return compile_source(path, load_machine(machine), Options(LIBRARY, validate=False)).function


def test_the_text_reads_back_as_itself(tmp_path):
    (tmp_path / "all.pair").write_text(EVERY_KIND)
    texts = [format_ir(optimised(tmp_path / "all.pair")), format_ir(optimised(find_source("eta_t"), "eta-t-3-97"))]
    texts.append('domain F = field modulo 0x7 in 8 bits\n\nfunction "f"() {\n    %0: F = receive[port=1]\n}\n')
    texts.append(texts[-1].replace("()", "(%0: F)").replace("%0: F = receive[port=1]", "%1: F = fetch %0 F(2) F(3)"))
    (tmp_path / "plain.pair").write_text("use bls12_381; program p(a: Fp, b: Fp) -> (y: Fp) { y = a * b; }")
    unoptimised = compile_source(tmp_path / "plain.pair", load_machine("bls12-381"), Options(LIBRARY, optimise=False))
    texts.append(format_ir(unoptimised.function))
    seen = set()
    for text in texts:
        function = parse(text)
        assert format_ir(function) == text
        seen.update(op.name for each in reachable([function]) for op in each.body.walk())
    assert seen == set(KINDS)


def test_what_is_read_back_computes_the_same(tmp_path):
    (tmp_path / "p.pair").write_text("use bls12_381; program p(a: Fp12) -> (y: Fp12) { y = frobenius(a * a - 7); }")
    function = optimised(tmp_path / "p.pair")
    arguments = [Random(seed).getrandbits(380) for seed in range(12)]
    assert Interpreter().call(parse(format_ir(function)), arguments) == Interpreter().call(function, arguments)


def test_like_names_are_told_apart():
    text = """domain F = field modulo 0x7 in 8 bits
domain F#2 = field modulo 0xb in 8 bits

function "f"(%0: F) {
    yield %0
}

function "f#2"(%0: F; %1: F#2) {
    %2: F = call[callee="f"] %0
    yield %2 %1
}
"""
    assert parse(text).name == "f"
    assert format_ir(parse(text)) == text


def test_the_ir_is_plain_data(tmp_path):
    (tmp_path / "p.pair").write_text(
        "use bls12_381; program p(a: Fp12, x: Fp) -> (y: Fp12) { y = a * (a + 1) * inverse(x); }"
    )
    modules = Modules(tmp_path / "p.pair", LIBRARY)
    entry = Elaborator(modules, load_machine(), {}, [], Mode()).program(modules.load_main().programs[0], 1000)
    copy = pickle.loads(pickle.dumps(entry.function))
    assert format_ir(copy) == format_ir(entry.function)
    functions = reachable([copy])
    references = [each for function in functions for each in (*function.alternatives, function.shared) if each]
    assert any(function.shared for function in functions) and any(function.alternatives for function in functions)
    assert all(entry.resolver.resolve(each).body.ops for each in references)
    constants = [word for function in functions for word in function.body.uses() if word.constant is not None]
    assert constants and all(word is word.domain.constant(word.constant) for word in constants)


def test_the_command_prints_each_program_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    programs = "program p(a: Fp) -> (y: Fp) { y = a * 1 * a; } program q(a: Fp) -> (y: Fp) { y = -a; }"
    (tmp_path / "two.pair").write_text(f"use bls12_381; {programs}")
    output = command("compile", "two.pair", "--emit", "ir").output
    assert 'function "p"' in output and 'function "q"' in output and "= square %" in output
    assert "= square %" not in command("compile", "two.pair", "--emit", "ir", "-O0").output
    assert [path.name for path in tmp_path.iterdir()] == ["two.pair"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [(["polynomial"], 1, "only a `.pair` file has IR"), (["g1_mul", "--json"], 2, "--emit goes with none of")],
)
def test_the_command_says_what_it_cannot_print(arguments, status, message):
    result = command("compile", *arguments, "--emit", "ir")
    assert (result.exit_code, message in result.output) == (status, True)
