"""The debugger and the trace comparison on compiled programs, against py_ecc and plain integers."""

import re

import pytest
from msgspec.structs import replace
from py_ecc import optimized_bls12_381 as oracle

import pairc
from pairc.isa import Instruction
from support.programs import shipped

Q = oracle.curve_order


@pytest.fixture(scope="module")
def pairing():
    return shipped("pairing")


def numbers(value):
    if isinstance(value, str):
        return int(value, 16)
    return [numbers(each) for each in (value.values() if isinstance(value, dict) else value)]


def affine(point):
    return [
        [int(word) for word in each.coeffs] if hasattr(each, "coeffs") else int(each)
        for each in oracle.normalize(point)
    ]


def library_line(executable, function, text):
    """FILE:LINE of the first line of a library function that has some text."""
    image = executable.image
    sources = {
        file: image.rom.sources.get(file, {}) | image.sources.get(file, {})
        for file in image.sources | image.rom.sources
    }
    annotations = [each for code in (*image.program.overlays, image.rom.code) for each in code.annotations]
    places = sorted(
        {
            (frame.location.file, frame.location.line)
            for each in annotations
            for frame in each.origin
            if frame.function == function
        }
    )
    return next(f"{file}:{line}" for file, line in places if text in sources[file][line])


def test_a_script_stops_in_the_miller_loop_and_steps_back(pairing):
    debugger = pairing.inspect(p="generator", q="generator").debug()
    line = library_line(pairing, "miller", "tangent(")
    debugger.execute(f"break {line.removeprefix('pairc:')}")
    assert f"miller at {line}" in debugger.execute("continue 4")
    # The loop has consumed the top four bits of 0xd201000000010000.
    assert (numbers(debugger.value("i")), numbers(debugger.value("pair.t"))) == (
        59,
        affine(oracle.multiply(oracle.G2, 0b1101)),
    )
    debugger.execute("next")
    assert numbers(debugger.value("t")) == affine(oracle.multiply(oracle.G2, 0b11010))
    assert f"miller at {line}" in debugger.execute("reverse-next")
    assert numbers(debugger.value("pair.t")) == affine(oracle.multiply(oracle.G2, 0b1101))
    debugger.execute("reverse-continue")
    assert numbers(debugger.value("pair.t")) == affine(oracle.multiply(oracle.G2, 0b110))
    debugger.execute("step")
    assert re.search(r"u\d+ +tangent at .*miller at .*i\d+ +pairing at pairing.pair", debugger.execute("bt"), re.DOTALL)


def test_the_comparison_names_an_instruction_planted_in_the_final_exponentiation(pairing, tmp_path):
    level, (code,) = pairing.machine.instruction, pairing.image.program.overlays
    swaps = {"add2": "sub2", "sub2": "add2", "negate2": "move2", "conjugate2": "move2"}
    address = next(
        address
        for address, word in enumerate(code.words)
        if level.decode(word).form.mnemonic in swaps
        and any(frame.function == "final_exponentiation" for frame in code.annotation(address).origin)
    )
    right = level.decode(code.words[address])
    wrong = level.encode(Instruction(level.forms[swaps[right.form.mnemonic]], right.arguments))
    planted = replace(code, words=(*code.words[:address], wrong, *code.words[address + 1 :]))
    image = replace(pairing.image, program=replace(pairing.image.program, overlays=(planted,)))
    pairc.Executable(image, pairing.machine, pairing.path).inspect().trace(tmp_path / "chip.trace")

    # The encoding would give it away: the values alone must.
    difference = pairing.inspect().compare(tmp_path / "chip.trace", ignore=["word"]).difference
    assert f"at instruction {address}, `{right}`" in difference.message
    assert difference.location == code.annotation(address).origin[-1].location
    assert "called from `final_exponentiation`" in difference.render()


def debug(tmp_path, source, optimise=True, **inputs):
    (tmp_path / "t.pair").write_text(source)
    return pairc.compile(tmp_path / "t.pair", optimise=optimise).inspect(**inputs).debug()


FIBONACCI = """use bls12_381;
program t(start: Fq, k: Fq) -> (y: Fq) {
    var a = start;
    var b = k;
    for i in 0..20 {
        let next = a * k + b;
        a = b;
        b = next;
        if i < 2 {
            b = b * b;
        }
    }
    y = a * b;
}
"""


@pytest.mark.parametrize("optimise", [True, False])
def test_variables_follow_the_source_round_by_round(tmp_path, optimise):
    debugger = debug(tmp_path, FIBONACCI, optimise, start=2, k=3)
    for command in ("break 6", "break 13"):
        debugger.execute(command)
    a, b = 2, 3
    for i in range(21):
        assert f"t.pair:{6 if i < 20 else 13}" in debugger.execute("continue")
        assert [numbers(debugger.value(name)) for name in "ab"] == [a, b]
        a, b = b, pow(a * 3 + b, 2 if i < 2 else 1, Q)


def test_each_expansion_of_a_function_has_its_own_variables(tmp_path):
    source = """use bls12_381;
        #[inline] fn cube(x: Fq) -> Fq {
            let squared = x * x;
            return squared * x;
        }
        program t(a: Fq, b: Fq) -> (y: Fq) {
            let unused = a * a * b;
            var z = a;
            y = cube(z);
            z = b;
            y = y + cube(z);
        }"""
    debugger = debug(tmp_path, source, a=2, b=5)
    assert debugger.execute("print cube::squared") == "cube::squared = <no value yet>"
    debugger.execute("break 4")
    for x in (2, 5):
        debugger.execute("continue")
        assert [numbers(debugger.value(name)) for name in ("x", "squared", "z")] == [x, x * x, x]
    assert debugger.execute("print unused") == "unused = <optimised away>"


def test_a_routine_for_both_curves_shows_the_points_of_g1(tmp_path):
    source = "use bls12_381;\nprogram t(p: G1, q: G1) -> (r: G1) {\n    r = p + q;\n}"
    p, q = (affine(oracle.multiply(oracle.G1, k)) for k in (3, 4))
    debugger = debug(tmp_path, source, p=p, q=q)
    while "=> u" not in debugger.execute("stepu"):
        pass
    debugger.execute("up")
    shown = debugger.execute("info locals")
    assert all(f"{{x: {x:#x}, y: {y:#x}}}" in shown for x, y in (p, q))


def test_probes_add_nothing_to_what_the_chip_loads(tmp_path):
    source = FIBONACCI.replace("    y = a * b;", "    y = a * b; print(a); assert(a != b);")
    plain, probed = (tmp_path / "plain.pair", tmp_path / "probed.pair")
    plain.write_text(FIBONACCI)
    probed.write_text(source)
    plain, probed = pairc.compile(plain), pairc.compile(probed)
    assert [code.words for code in probed.image.program.overlays] == [
        code.words for code in plain.image.program.overlays
    ]
    assert [text for text, _ in probed.run(start=2, k=3).prints] == ["a"]
    with pytest.raises(pairc.PaircError, match=r"probed.pair:13:\d+: error: assertion failed\n"):
        probed.run(start=0, k=0)
