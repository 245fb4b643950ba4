"""The C header and firmware on statically scheduled machines, in small fields."""

import json
import shutil
import subprocess
from collections import Counter

import pytest

import pairc
from pairc.assembler import c_header, output_files
from pairc.hardware.verilator.build import TOOLS
from pairc.isa import PaircError, PaircWarning, ParallelMachine, decode_value, wired_identity
from support.firmware import COMPILERS, CalledFromC, build, write_headers
from support.inspected import command
from support.polynomials import Field
from support.scheduled import PRIME, compile_for, describe, stage

P, Q = 2**61 - 1, 2**31 - 1
SMALL = {"characteristic": str(P), "more_moduli": [str(Q)], "instructions": 512, "registers": 32, "banks": 4}
PROGRAMS = f"""use core; field Fp = prime({P}); field Fq = prime({Q});
program mixed(x: Fp, k: Fq, w: Word) -> (y: Fp, l: Fq, small: Bool) {{ y = x * x + 7; l = k * k; small = w < 9; }}
program horner(xs: Fp[], untrusted ys: Fp[]) -> (sums: Fp[], total: Fp) {{
    total = 1; for x, y in xs, ys {{ total = total * x + y; sums.push(total); }}
}}
program drawn(random r: Fq) -> (y: Fq) {{ y = r; }}
"""
# The first byte of input chooses what it does. It gives the status of its last call.
FIRMWARE = r"""
#include "mixed.h"
#include "horner.h"
#include "drawn.h"
#define SHOW(value) host_write(&(value), sizeof (value))

int main(void)
{
    pairc_bls12_381_pipelined_fp x, y;
    pairc_bls12_381_pipelined_fq k;
    pairc_bls12_381_pipelined_word w;
    pairc_status status = PAIRC_OK;
    bool small = false;
    uint32_t progress = 0;
    char choice;
    while (host_read(&choice, 1) && status == PAIRC_OK) {
        if (choice == 'b' || choice == 'p') {
            host_read(&x, sizeof x), host_read(&k, sizeof k), host_read(&w, sizeof w);
            if (choice == 'b') {
                status = pairc_mixed(&x, &k, &w, &x, &k, &small);
            } else if ((status = pairc_mixed_start(&x, &k, &w)) == PAIRC_OK) {
                while (pairc_mixed_poll() == PAIRC_PENDING) {}
                status = pairc_mixed_finish(&x, &k, &small);
            }
            SHOW(x), SHOW(k), SHOW(small);
        } else if (choice == 'n' || choice == 'o') {
            host_read(&x, sizeof x), host_read(&y, sizeof y);
            do
                status = choice == 'n' ? pairc_horner_next(&x, &y, &x) : pairc_horner_offer(&progress, &x, &y, &x);
            while (status == PAIRC_PENDING);
            if (status == PAIRC_OK)
                SHOW(x);
        } else if (choice == '(') {
            status = pairc_horner_begin();
        } else if (choice == ')') {
            status = pairc_horner_finish(&x);
            SHOW(x);
        } else {
            status = pairc_drawn(&k);
            SHOW(k);
        }
    }
    return status;
}
"""
MIXED = (P - 3).to_bytes(8) + (Q - 5).to_bytes(4) + (8).to_bytes(8)
MIXED_GIVES = (16).to_bytes(8) + (25).to_bytes(4) + b"\1"
WRONG_ROM, INVALID_INPUT = 2, 7


def words(*values):
    return b"".join(value.to_bytes(8) for value in values)


def add_header(folder, program):
    (folder / f"{program.image.program.name}.h").write_text(c_header(program.image))
    return program


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelined")
    (folder / "f.pair").write_text(PROGRAMS)
    for name in ("mixed", "horner", "drawn"):
        add_header(
            folder, pairc.compile(folder / "f.pair", program=name, machine="bls12-381-pipelined", settings=SMALL)
        )
    build(folder, FIRMWARE)
    return folder


def run(folder, given, **options):
    return pairc.run_firmware(folder / "main.elf", input=given, **{"settings": SMALL} | options)


@pytest.mark.parametrize("how", [b"b", b"p"])
def test_a_call_in_one_piece_or_polled(folder, how):
    done = run(folder, how + MIXED)
    assert (done.status, done.output, done.faults) == (0, MIXED_GIVES, ())
    assert (done.milliseconds, done.energy_uj) == (None, None)


def test_code_is_loaded_once_and_its_loading_is_counted(folder):
    once, twice, thrice = (run(folder, (b"b" + MIXED) * n).parts["transfers"].cycles for n in (1, 2, 3))
    program = pairc.compile(folder / "f.pair", program="mixed", machine="bls12-381-pipelined", settings=SMALL)
    stores = len(program.image.program.overlays[0].words) * -(-program.machine.instruction.bits // 32)
    assert twice - once == thrice - twice <= once - 2 * stores
    in_turn = run(folder, b"b" + MIXED + b"()" + b"b" + MIXED)
    assert in_turn.output == MIXED_GIVES + words(1) + MIXED_GIVES


@pytest.mark.parametrize("how", [b"n", b"o"])
def test_streams_and_an_untrusted_one(folder, how):
    rounds = b"(" + how + words(2, 5) + how + words(P - 1, 3)
    done = run(folder, rounds + b")")
    assert (done.status, done.output) == (0, words(7, P - 4, P - 4))
    refused = run(folder, rounds + how + words(1, P) + b")")
    assert (refused.status, refused.output) == (INVALID_INPUT, words(7, P - 4))


def test_random_inputs_are_drawn(folder):
    output = run(folder, b"r" * 8).output
    values = {int.from_bytes(output[start : start + 4]) for start in range(0, 32, 4)}
    assert len(values) == 8 and Q // 4 < max(values) < Q


@pytest.mark.parametrize("machine", ["bls12-381", "bn-dual-core", "bls12-381-pipelined"])
def test_another_core_is_told_apart(folder, machine):
    assert run(folder, b"b" + MIXED, machine=machine, settings=None).status == WRONG_ROM


def test_a_wired_core_takes_its_own_program_alone(folder, monkeypatch):
    program = pairc.compile(folder / "f.pair", program="mixed", machine="bls12-381-pipelined", settings=SMALL)
    monkeypatch.setattr(ParallelMachine, "identity", wired_identity(program.machine, program.image.program))
    done = run(folder, b"b" + MIXED + b"(", machine="bls12-381-pipelined")
    assert (done.status, done.output) == (WRONG_ROM, MIXED_GIVES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": None}, r"another variant of the machine bls12-381-pipelined\n.*`--set`"),
        ({"microcode": "own.rom"}, "`--microcode` needs a microcoded machine"),
        ({"base": 0x1001_0000}, "overlap the code memory"),
    ],
)
def test_what_does_not_suit_the_firmware_is_refused(folder, options, message):
    with pytest.raises(PaircError, match=message):
        run(folder, b"", **options)


@pytest.mark.slow
@pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason="needs Verilator, a C++ compiler and make")
def test_the_system_in_verilog_agrees(folder):
    given = b"b" + MIXED + b"p" + MIXED + b"r(n" + words(2, 5) + b"o" + words(3, 4) + b")(n" + words(1, P)
    ours, theirs = run(folder, given, engine="rtl", cycle_limit=500_000), run(folder, given)
    assert ours.status == INVALID_INPUT and ours.output.endswith(words(7, 25, 25))
    assert (ours.output, ours.multiplications) == (theirs.output, theirs.multiplications)


ONCE = """#include "f.h"
int main(void)
{{
    static struct {{ {inputs} }} in;
    static struct {{ {outputs} }} out;
    while (host_read(&in, sizeof in)) {{
        pairc_status status = pairc_f({arguments});
        if (status != PAIRC_OK)
            return status;
        host_write(&out, sizeof out);
    }}
    return 0;
}}"""


@COMPILERS
def test_a_long_program_lies_in_the_larger_memory(tmp_path, cc):
    steps = "".join(f"adder{n % 3}.add y, y, x\nwait {2 + n % 5}\n" for n in range(3500))
    ports = ".program f\n.input x: Fp\n.output y: Fp\nadder0.zero y\nwait 2\n"
    write_headers(tmp_path, f".machine bls12-381-pipelined\n{ports}{steps}halt")
    elf = build(tmp_path, ONCE.format(inputs="pairc_fp x;", outputs="pairc_fp y;", arguments="&in.x, &out.y"), cc)
    done = pairc.run_firmware(elf, input=(3).to_bytes(48))
    assert (done.status, done.output) == (0, (10_500).to_bytes(48))
    assert 6 * 7000 < pairc.simulator.system.read_firmware(elf).code_end - 0x1000_0000 < 7 * 7000
    with pytest.raises(PaircError, match=r"needs 4\d,\d+ bytes of code memory"):
        pairc.run_firmware(elf, machine="bls12-381")
    assert command("firmware", "run", elf).stderr.split()[:2] == ["cycles", "host"]
    assert json.loads(command("firmware", "run", elf, "--json").stdout)["energy_uj"] is None


@pytest.mark.parametrize(
    ("registers", "sums", "bits"),
    [
        (8, ("+", "++"), 20),
        (64, ("+", "++", "++++"), 38),
        (256, ("+", "++", "++++"), 48),
        (512, ("+", "++", "+" * 6), 73),
    ],
)
def test_instructions_of_any_width(tmp_path, registers, sums, bits):
    files = {"main": {"registers": registers, "read_ports": 8, "write_ports": 4}}
    source = "program f(x: Fq) -> (y: Fq) { y = x; for _ in 0..5 { y = y * y + x; } }"
    program = add_header(tmp_path, compile_for(describe("prime", stage(files, sums)), tmp_path, source))
    assert program.machine.instruction.bits == bits
    elf = build(tmp_path, ONCE.format(inputs="pairc_test_fq x;", outputs="pairc_test_fq y;", arguments="&in.x, &out.y"))
    expected = 3
    for _ in range(5):
        expected = (expected * expected + 3) % PRIME
    assert pairc.run_firmware(elf, input=b"\0\0\3", machine=tmp_path / "test.toml").output == expected.to_bytes(3)
    with pytest.raises(PaircError, match="for the machine `test`, which is not shipped"):
        pairc.run_firmware(elf)


FIELDS = {
    "eta-t-2-239": Field(2, [(239, 1), (81, 1), (0, 1)]),
    "eta-t-3-97": Field(3, [(97, 1), (16, 1), (0, -1)]),
}


def planes(field, *elements):
    """The bytes of elements, as the manual describes them."""
    result = b""
    for element in elements:
        number = 0
        for i in range(field.degree):
            if coefficient := element // field.p**i % field.p:
                number |= 1 << i + field.degree * (coefficient - 1)
        result += number.to_bytes(-(-field.degree * (field.p - 1) // 8))
    return result


def coefficients(field, given):
    number, m = int.from_bytes(given), field.degree
    assert number >> m * (field.p - 1) == 0 and number & number >> m == 0
    return [(number >> i & 1) + 2 * (number >> m + i & 1) for i in range(m)]


@pytest.mark.parametrize("machine", FIELDS)
@pytest.mark.parametrize("as_software", [False, True])
def test_binary_and_ternary_elements_with_constants_draws_and_shares(tmp_path, machine, as_software):
    (tmp_path / "f.pair").write_text("""use machine;
        #[shares] record Parts<T> { first: T, second: T }
        program f(a: Fq, secret b: Parts<Fq>, random r: Fq, random c: Bool) -> (y: Fq[4], d: Bool) {
            y = [a * (b.first + b.second) - 1, b.first, r, a];
            d = c;
        }""")
    objects = []
    if as_software:
        objects = pairc.compile_software(tmp_path / "f.pair", machine=machine).write(tmp_path)[1:]
    else:
        with pytest.warns(PaircWarning, match="adjacent shares"):
            add_header(tmp_path, pairc.compile(tmp_path / "f.pair", machine=machine))
    fq, field = f"pairc_{machine.replace('-', '_')}_fq", FIELDS[machine]
    main = ONCE.format(inputs=f"{fq} a, b;", outputs=f"{fq} y[4]; bool d;", arguments="&in.a, &in.b, out.y, &out.d")
    elf = build(tmp_path, main, objects=objects)
    a, b = field.order - 1 - 11**9, 7**90 % field.order
    done, other = (pairc.run_firmware(elf, input=planes(field, a, b), seed=seed) for seed in (1, 2))
    size = len(planes(field, 0))
    product, share, drawn, same, bit = (done.output[size * n : size * (n + 1)] for n in range(5))
    assert product + same == planes(field, field.sum((1, field.multiply(a, b)), (-1, 1)), a)
    assert bit in (b"\0", b"\1") and share != drawn and done.output != other.output
    for element in (share, drawn):
        counts = Counter(coefficients(field, element))
        assert min(counts[digit] for digit in range(field.p)) > field.degree / field.p / 2
    assert done.path == other.path == pairc.run_firmware(elf, input=planes(field, b, a)).path


@pytest.mark.parametrize(("compiler", "language"), [("gcc", "-std=c99"), ("g++", "-std=c++11")])
def test_headers_of_all_kinds_share_a_file_without_a_warning(tmp_path, compiler, language):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    fields = {"bls12-381": "Fp", "bls12-381-pipelined": "Fp", "bn254-dual-core": "Fp", "eta-t-3-97": "Fq"}
    lines = []
    for number, (machine, field) in enumerate([*fields.items()] * 2):
        write_headers(tmp_path, f".machine {machine}\n.program f{number}\n.input x: {field}, random\nhalt")
        lines.append(f'#include "f{number}.h"\n')
    calls = " + ".join(f"(int)pairc_f{number}()" for number in range(len(lines)))
    (tmp_path / "user.c").write_text(f"{''.join(lines)}int main(void) {{ return {calls}; }}\n")
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow", "-Wmissing-declarations"]
    subprocess.run([compiler, language, *flags, "-c", "user.c"], cwd=tmp_path, check=True)


def test_a_program_that_c_cannot_name_still_compiles():
    image = pairc.assembler.assemble(".machine bn-dual-core\n.program fp\nhalt")
    with pytest.warns(PaircWarning, match="no C header is written, since a program cannot be named `fp`"):
        assert "fp.h" not in output_files(image)


@pytest.mark.parametrize(("p", "bits", "montgomery"), [(P, 61, False), (2**64 - 59, 64, True)])
def test_software_has_the_machines_words_and_its_c_interface(tmp_path, p, bits, montgomery):
    (tmp_path / "f.pair").write_text(f"""use core; field Fp = prime({p}); field Fq = prime({Q});
        program f(x: Fp, w: Word) -> (y: Fp, k: Fq, left: Word, right: Word, sum: Word, same: Bool) {{
            (y, k) = (x * x - 7, Fq(w << 9) * Fq(x));
            (left, right, sum, same) = (w << 9, w << 9 >> 30, (w << 9) + w, w << 9 == Word(x));
        }}""")
    settings = SMALL | {"characteristic": str(p), "montgomery": montgomery}
    options = {"machine": "bls12-381-pipelined", "settings": settings}
    program, software = (each(tmp_path / "f.pair", **options) for each in (pairc.compile, pairc.compile_software))
    calls = [{"x": p - 2, "w": p - 1}, {"x": 512, "w": 1 + 2 ** (bits - 9)}]
    for given, (outputs, _) in zip(calls, CalledFromC(tmp_path, program, software).run(*calls), strict=True):
        x, w, left = given["x"], given["w"], (given["w"] << 9) % 2**bits
        result = program.run(given)
        assert list(result.integers.values()) == [
            (x * x - 7) % p,
            left * x % Q,
            left,
            left >> 30,
            (left + w) % p,
            left == x,
        ]
        assert outputs == result.outputs


@pytest.mark.parametrize(
    ("machine", "polynomial", "field"),
    [
        ("eta-t-2-239", "x^41 + x^3 + 1", Field(2, [(41, 1), (3, 1), (0, 1)])),
        ("eta-t-3-97", "x^37 - x^6 + 1", Field(3, [(37, 1), (6, -1), (0, 1)])),
    ],
)
def test_software_computes_in_a_binary_or_ternary_field(tmp_path, machine, polynomial, field):
    (tmp_path / "f.pair").write_text("""use machine;
        program f(x: Fq, y: Fq, w: Word) -> (z: Fq[4], v: Word, same: Bool) {
            z = [x * y - x + 1, @frobenius(x, 3), @frobenius(@frobenius(y, -2), 2), inverse(x) * x + Fq(w)];
            (v, same) = (select(x == y, w, 7), w == 5);
        }""")
    options = {"machine": machine, "settings": {"polynomial": polynomial}}
    program, software = (each(tmp_path / "f.pair", **options) for each in (pairc.compile, pairc.compile_software))
    last, type_ = field.order - 1, program.image.program.signature.inputs[0].type
    numbers = [(last, last, last), (last // 7, last // 5, 5), (1, 0, 0)]
    calls = [{"x": decode_value(type_, [x]), "y": decode_value(type_, [y]), "w": w} for x, y, w in numbers]
    results = CalledFromC(tmp_path, program, software).run(*calls)
    for (x, y, w), (outputs, _) in zip(numbers, results, strict=True):
        first = field.sum((1, field.multiply(x, y)), (-1, x), (1, 1))
        z = [first, field.power(x, field.p**3), y, field.sum((1, 1), (1, w))]
        assert outputs["z"] == [decode_value(type_, [each]) for each in z]
        assert (int(str(outputs["v"]), 0), outputs["same"]) == (w if x == y else 7, w == 5)
    assert len({cycles for _, cycles in results[1:]}) == 1
