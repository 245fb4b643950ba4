"""Constants that M2 cannot hold, against plain Python, through every tool that runs a program."""

import random
import re

import pytest

import pairc
from pairc.assembler import assemble, c_header, disassemble
from pairc.isa import deserialise, serialise
from tests.support import firmware
from tests.support.programs import compiled

Q = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001


def numbers(count, seed=0):
    generator = random.Random(seed)
    return [generator.randrange(Q) for _ in range(count)]


def rows(words, size):
    return [words[start : start + size] for start in range(0, len(words), size)]


def horner(x, coefficients, y=0):
    for coefficient in coefficients:
        y = (y * x + coefficient) % Q
    return y


A, B, X = numbers(300, 1), numbers(400, 2), numbers(1, 3)[0]
TABLES = f"const A: Fq[300] = {A}; const B: Fq[400] = {B}; const ROWS: Fq[20][20] = {rows(B, 20)};\n"
THROUGH_A = "for i in 0..300 { y = y * x + A[i]; }"


def with_tables(body, before="", **options):
    return compiled(f"{TABLES} {before} program p(secret x: Fq, n: Word) -> (y: Fq) {{ y = 0; {body} }}", **options)


def poseidon_source(t, partial_rounds, constants, matrix, constant, factor):
    return f"""
        const C: Fq[{len(constants)}] = {constants};
        const M: Fq[{t}][{t}] = {matrix};
        fn mix(s: Fq[{t}]) -> Fq[{t}] {{
            var mixed: Fq[{t}];
            for i in 0..{t} {{
                var sum: Fq = 0;
                for j in 0..{t} {{ sum += {factor} * s[j]; }}
                mixed[i] = sum;
            }}
            return mixed;
        }}
        program poseidon(secret x: Fq[{t}]) -> (y: Fq[{t}]) {{
            y = x;
            var k: Word = 0;
            for r in 0..{8 + partial_rounds} {{
                for i in 0..{t} {{ y[i] += {constant}; k += 1; }}
                if r < 4 || r >= {4 + partial_rounds} {{
                    for i in 0..{t} {{ y[i] = y[i] ** 5; }}
                }} else {{
                    y[0] = y[0] ** 5;
                }}
                y = mix(y);
            }}
        }}"""


@pytest.mark.slow_except("3-57-False-False", "5-60-True-True")
@pytest.mark.parametrize(
    ("t", "partial_rounds", "counting", "transposed"),
    [(3, 57, False, False), (5, 60, True, True), (9, 63, False, True), (12, 60, True, False), (17, 68, False, True)],
)
def test_poseidon(t, partial_rounds, counting, transposed):
    constants, matrix = numbers((8 + partial_rounds) * t, t), rows(numbers(t * t, -t - 100), t)
    written = [list(column) for column in zip(*matrix, strict=True)] if transposed else matrix
    constant, factor = "C[k]" if counting else f"C[{t} * r + i]", "M[j][i]" if transposed else "M[i][j]"
    program = compiled(poseidon_source(t, partial_rounds, constants, written, constant, factor), strict=True)
    state = x = numbers(t)
    for number, row in enumerate(rows(constants, t)):
        state = [word + constant for word, constant in zip(state, row, strict=True)]
        boxed = 1 if 4 <= number < 4 + partial_rounds else t
        state[:boxed] = [pow(word, 5, Q) for word in state[:boxed]]
        state = [sum(map(int.__mul__, row, state)) % Q for row in matrix]
    result = program.run(x=x)
    assert result.integers["y"] == state
    assert program.sizes()["overlays"] == 1
    # A matrix that is paged comes a row at a time, in whichever order it is written.
    assert result.counters.host_cycles < 0.25 * result.cycles
    assert bool(result.counters.host_cycles) == (t > 3)
    if t == 5:
        program.check()


SHAPES = {
    "in order": (THROUGH_A, A),
    "over the array": ("for c in A { y = y * x + c; }", A),
    "in reverse": ("for i in reverse 0..300 { y = y * x + A[i]; }", A[::-1]),
    "a counter": ("var k: Word = 7; for _ in 0..90 { y = y * x + A[k]; k += 3; }", A[7:277:3]),
    "an input": ("y = A[n % 256] * x + B[n % 256 + 100];", [A[5], B[105]]),
    "nested": ("for i in 0..20 { for j in 0..20 { y = y * x + ROWS[i][j]; } }", B),
    "one column": ("for i in 0..20 { y = y * x + ROWS[i][3]; }", B[3::20]),
    "a branch": ("for i in 0..300 { if i % 4 == n % 4 { y = y * x + A[i]; } }", A[1::4]),
    "a loop that never runs": ("for i in 0..n - 5 { y += A[n + 1000]; }" + THROUGH_A, A),
    "two at once": (
        "for i in 0..300 { y = y * x + A[i] - B[399 - i]; }",
        [a - b for a, b in zip(A, B[::-1], strict=False)],
    ),
    "a second call": ("y = through(x, through(x, y) + 1);", [*A[:-1], A[-1] + 1, *A]),
    "straight code": ("unroll for i in 0..400 { y = y * x + B[i]; }", B),
    "straight code in a loop": ("for _ in 0..2 { unroll for i in 0..300 { y = y * x + A[i]; } }", A + A),
}
THROUGH = f"fn through(x: Fq, start: Fq) -> Fq {{ var y = start; {THROUGH_A} return y; }}"


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape, optimise):
    body, coefficients = SHAPES[shape]
    program = with_tables(body, THROUGH, optimise=optimise)
    assert program.image.program.tables
    assert program.run(x=X, n=5).integers["y"] == horner(X, coefficients)


def test_each_round_of_a_stream_reads_the_table_again():
    program = compiled(
        f"{TABLES} {THROUGH} program p(xs: Fq[]) -> (ys: Fq[]) {{ for x in xs {{ ys.push(through(x, Fq(0))); }} }}"
    )
    assert program.run(xs=[2, X, 0]).integers["ys"] == [horner(x, A) for x in (2, X, 0)]
    program.check()


def test_a_sum_of_pairs_stays_in_the_loop_if_one_of_them_changes():
    program = compiled(
        f"""{TABLES} record Two<R> {{ u: R, v: R }}
        program p(a: Fq, x: Fq) -> (total: Fq[2], y: Fq) {{
            let R = @residues(Fq);
            let step = Two::<R>(R(a), R(x));
            var sum = step;
            y = 0;
            for i in 0..300 {{ sum = @add(step, sum); y = y * x + A[i]; }}
            total = [Fq(sum.u), Fq(sum.v)];
        }}"""
    )
    assert program.run(a=2, x=X).integers == {"total": [602, 301 * X % Q], "y": horner(X, A)}


def test_scanned_tables_arrive_whole_and_share_the_room():
    first, second = A[:160], B[:160]
    scans = [
        f"for round in 0..8 {{ for i in 0..160 {{ y = select(digit(k, round, 8) == i, y * y + {name}[i], y); }} }}"
        for name in ("F", "S")
    ]
    program = compiled(
        f"const F: Fq[160] = {first}; const S: Fq[160] = {second};"
        f"program p(secret k: Word) -> (y: Fq) {{ y = 1; {' '.join(scans)} }}"
    )
    digits, y = [3, 159, 0, 77, 1, 2, 100, 9], 1
    for table in (first, second):
        for digit in digits:
            y = (y * y + table[digit]) % Q
    result = program.run(k=int.from_bytes(bytes(digits), "little"))
    assert result.integers["y"] == y
    assert result.counters.host_cycles == 2 * 160 * 60
    assert sum("arrives whole" in line for line in program.explanation) == 2


def test_many_pages_are_gathered_into_few_tables(monkeypatch):
    monkeypatch.setattr("pairc.compiler.backend.microcoded.constants.MAX_SEPARATE_TABLES", 3)
    program = with_tables("unroll for i in reverse 0..400 { y = y * x + B[i]; }")
    assert len(program.image.program.tables) <= 5
    assert program.run(x=X, n=0).integers["y"] == horner(X, B[::-1])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("var t = A; for i in 0..300 { t[i] += x; } for c in t { y = y * x + c; }", "a variable that is assigned to"),
        ("for c in A ++ [x] { y = y * x + c; }", "other entries of their array are computed at run time"),
        ("let row = [A, A][n % 2]; y = row[n % 256] + row[n % 128];", "one entry of a table"),
    ],
)
def test_what_cannot_be_paged_is_named(body, reason):
    with pytest.raises(
        pairc.PaircError, match=rf"(?s)too small.*test.pair:2:\d+: note: .* cannot be paged: .*{reason}"
    ):
        with_tables(body)


@pytest.fixture(scope="module")
def program():
    """It has a table that an input indexes, and pages with no index."""
    return with_tables("y = A[n % 256]; unroll for i in 0..260 { y = y * x + B[i]; }")


def expected(n, x=X):
    return horner(x, B[:260], A[n])


def test_the_engines_and_the_checker_count_the_same_cycles(program):
    native, reference = (program.run(x=X, n=9, engine=engine) for engine in ("native", "reference"))
    assert native.integers["y"] == reference.integers["y"] == expected(9)
    assert native.counters == reference.counters
    assert str(native.cycles) in re.sub(r"(?<=\d),", "", str(program.check()))


def test_each_run_of_a_batch_has_its_own_index(program):
    results = program.run_batch([{"x": X, "n": n} for n in range(13)], jobs=1)
    assert [each.integers["y"] for each in results] == list(map(expected, range(13)))


def test_tables_survive_text_and_files(program):
    image = program.image
    assert assemble(program.assembly) == assemble(disassemble(image)) == image
    assert deserialise(serialise(image), type(image), "p.pimg") == image


def test_a_campaign_replays_tables():
    assert with_tables(THROUGH_A).leak(n=0, traces=200, jobs=1).leaks


LOOKUP = """
.program lookup
.type   Word = word(1 << 381)
.input  n: Word{}
.output y: Word[2]
.table  pairs, index = n
.entry  1, 2
.entry  3, 1 << 380
    receive y, pairs
    halt
"""


def load(folder, text):
    (folder / "lookup.s").write_text(text)
    return pairc.compile(folder / "lookup.s")


def test_a_table_in_assembly(tmp_path):
    program = load(tmp_path, LOOKUP.format(""))
    result = program.run(n=1)
    assert (result.integers["y"], result.counters.host_cycles) == ([3, 1 << 380], 3 * 60)
    with pytest.raises(pairc.PaircError, match="the index 2 is outside a table of 2"):
        program.run(n=2)
    with pytest.raises(pairc.PaircError, match="is outside a table of 2"):
        program.check()
    with pytest.raises(pairc.PaircError, match="the secret `n` decides an address"):
        load(tmp_path, LOOKUP.format(", secret")).check()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (".entry 1", "1:1: error: this belongs to a table"),
        (".table t\n.entry 1\n.entry 2", "3:1: error: a table of several entries needs an `index`"),
        (".table t, index = m2[0]\n.entry 1\n.entry 2, 3", "3:1: error: a table needs entries of one size"),
        (".table t\n.entry 1\n.input x: Fp", "the inputs come before the tables"),
        (".table t", "a table needs entries"),
        (".table t, index = m2[256]", "M2 holds 256 words"),
    ],
)
def test_faulty_tables(lines, message):
    with pytest.raises(pairc.PaircError, match=message):
        assemble(f"{lines}\nhalt")


MAIN = """
#include "p.h"
#include "lookup.h"
static void show(const pairc_fq *y)
{
    for (int i = 28; i < 32; i++) { host_print_number(y->bytes[i]); host_print(" "); }
}
int main(void)
{
    static pairc_fq x, y;
    static pairc_word n, pair[2];
    pairc_status status;
    x.bytes[31] = 5;
    n.bytes[47] = 200;
    if (pairc_p(&x, &n, &y) != PAIRC_OK) return 1;
    show(&y);
    n.bytes[47] = 2;
    if (pairc_lookup(&n, pair) != PAIRC_FAULT) return 2;
    if (pairc_p_start(&x, &n) != PAIRC_OK) return 3;
    while ((status = pairc_p_poll()) == PAIRC_PENDING) continue;
    if (status != PAIRC_OK || pairc_p_finish(&y) != PAIRC_OK) return 4;
    show(&y);
    return 0;
}
"""


def test_the_driver_serves_tables(program, tmp_path):
    (tmp_path / "p.h").write_text(c_header(program.image))
    firmware.write_headers(tmp_path, LOOKUP.format(""))
    report = firmware.run(firmware.build(tmp_path, MAIN), rom=program.image.rom)
    wanted = b"".join(expected(n, 5).to_bytes(32)[28:] for n in (200, 2))
    assert (report.status, list(map(int, report.output.split()))) == (0, list(wanted))


def test_software_has_the_same_constants(tmp_path):
    source = tmp_path / "p.pair"
    source.write_text(f"use bls12_381; {TABLES} program p(x: Fq) -> (y: Fq) {{ y = 0; {THROUGH_A} }}")
    pairc.compile_software(source).write(tmp_path)
    main = """#include "p.h"
        int main(void) { static pairc_fq x; x.bytes[31] = 5; return pairc_p(&x, &x) ? 0 : x.bytes[31]; }"""
    (tmp_path / "main.c").write_text(main)
    built = pairc.build_firmware([tmp_path / "main.c", tmp_path / "p.o"], tmp_path / "main.elf", include=[tmp_path])
    assert firmware.run(built.path).status == horner(5, A) % 256 != 0


def test_the_kit_exports_each_table(program, tmp_path):
    program.inspect(x=X, n=3).export(tmp_path)
    assert [int(line, 16) for line in (tmp_path / "table2.hex").read_text().split()] == [(a << 384) % Q for a in A]
