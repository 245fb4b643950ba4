"""`untrusted` inputs, in the simulator and from C. What is invalid is known from the curves' equations, in integers."""

from functools import cache
from pathlib import Path

import pytest
from py_arkworks_bls12381 import G1Point, G2Point

import pairc
from pairc import simulator
from pairc.isa import load_machine
from support.bls import outside_subgroup
from support.firmware import build
from support.groups import JUBJUB

SOURCE = Path(__file__).with_name("untrusted.pair")
P, Q = load_machine().moduli[:2]
OK, INVALID = 0, 7


def numbers(encoding):
    return [int.from_bytes(bytes(encoding[at : at + 48])) for at in range(0, len(encoding), 48)]


X, Y = G1 = numbers(G1Point().to_xy_bytes_be())
G2 = numbers(G2Point().to_xy_bytes_be())
EDWARDS = list(JUBJUB.generator.values())
WIDE_G2 = numbers(G2Point.from_compressed_bytes_unchecked(outside_subgroup(96)).to_xy_bytes_be())

# For each program: its inputs' words, with their sizes in C, and changes of them that are invalid, by the first word.
VALID = {
    "mixed": [
        *((n, 48) for n in (*G1, 0, 0, *G1, *G2)),
        *((n, 32) for n in (*EDWARDS, Q - 1)),
        (P - 1, 48),
        ((1 << 384) - 1, 48),
        (4, 48),
    ],
    "target": [(1, 48)] + [(0, 48)] * 11,
    "choose": [(Q - 1, 32), (2, 48), (1, 1), (0, 48), (6, 48), (7, 48), (8, 48)],
    "array": [(n, 32) for n in range(300)],
    "spin": [(1, 48), (3, 48)],
}
INVALID_CASES = {
    "x + p": ("mixed", 0, [X + P], "m.g1[0]"),
    "y + p": ("mixed", 5, [Y + P], "m.g1[2]"),
    "infinity as (p, 0)": ("mixed", 2, [P], "m.g1[1]"),
    "off the curve": ("mixed", 4, [X, Y + 1], "m.g1[2]"),
    "of order 3": ("mixed", 2, [0, 2], "m.g1[1]"),
    "G2 unreduced": ("mixed", 9, [G2[3] + P], "m.g2"),
    "G2 off the curve": ("mixed", 6, [G2[0] + 1], "m.g2"),
    "G2 outside the group": ("mixed", 6, WIDE_G2, "m.g2"),
    "Jubjub unreduced": ("mixed", 10, [0, Q + 1], "m.edwards"),
    "Jubjub off the curve": ("mixed", 10, [1, 1], "m.edwards"),
    "Jubjub of order 2": ("mixed", 10, [0, Q - 1], "m.edwards"),
    "scalar q": ("mixed", 12, [Q], "m.scalar"),
    "Word p": ("mixed", 13, [P], "m.word"),
    "GT unreduced": ("target", 11, [P], "g"),
    "GT zero": ("target", 0, [0], "g"),
    "GT of order 2": ("target", 0, [P - 1], "g"),
    "secret scalar": ("choose", 0, [35 + Q], "k"),
    "inner record": ("choose", 1, [3], "pick.slot"),
    "outer record": ("choose", 1, [0], "pick"),
    "Bool 2": ("choose", 2, [2], "pick.flag"),
    "first of a streamed array": ("array", 0, [Q], "xs[0]"),
    "last of a streamed array": ("array", 299, [Q], "xs[299]"),
    "count": ("spin", 0, [65535], "count"),
}
EACH_INVALID_CASE = pytest.mark.parametrize(
    ("name", "first", "changed", "part"), INVALID_CASES.values(), ids=list(INVALID_CASES)
)


@cache
def compiled(name):
    return pairc.compile(SOURCE, program=name, strict=True)


def words(name, first=0, changed=()):
    given = [number for number, _ in VALID[name]]
    given[first : first + len(changed)] = changed
    return given


def by_port(name, given):
    inputs = {}
    for port in compiled(name).image.program.signature.inputs:
        size = port.words * (port.length or 1)
        inputs[port.name] = [[word] for word in given[:size]] if port.length else given[:size]
        given = given[size:]
    return inputs


@EACH_INVALID_CASE
def test_a_run_names_the_part_even_if_inputs_are_trusted(name, first, changed, part):
    image, bad = compiled(name).image, by_port(name, words(name, first, changed))
    with pytest.raises(pairc.PaircError) as alone:
        simulator.run(image, bad, trust_inputs=True)
    assert f"the input `{part}`" in str(alone.value)
    assert "--trust-inputs" not in str(alone.value)
    with pytest.raises(pairc.PaircError, match="in run 4 of the batch") as batch:
        list(simulator.run_batch(image, [by_port(name, words(name))] * 3 + [bad], trust_inputs=True, jobs=1))
    assert f"the input `{part}`" in str(batch.value)


def test_other_inputs_can_still_be_trusted_and_the_verdict_is_no_output():
    program = compiled("stream")
    assert program.run(points=["generator"], untrusted=[Q + 1], trust_inputs=True).integers == {"next": [2], "count": 1}
    with pytest.raises(pairc.PaircError, match=r"`points\[0\]"):
        program.run(points=[{"x": X + P, "y": Y}], untrusted=[1], trust_inputs=True)


@pytest.mark.parametrize("name", ["mixed", "target", "choose", "array"])
def test_the_checks_are_counted_exactly(name):
    program = compiled(name)
    (span,) = program.check().timing.first
    assert span.low == span.high == simulator.run(program.image, by_port(name, words(name))).counters.cycles


def test_it_survives_assembly_the_listing_and_the_image(tmp_path):
    program = compiled("choose")
    program.write(tmp_path)
    assert "k: Fq (1 word, secret, untrusted)" in (tmp_path / "choose.lst").read_text()
    (tmp_path / "again.s").write_text(pairc.load(tmp_path / "choose.pimg").assembly)
    for name in ("choose.s", "again.s"):
        assert pairc.assemble(tmp_path / name).image.program.signature == program.image.program.signature


def source(folder, text, name="f.pair"):
    (folder / name).write_text(text)
    return folder / name


def test_probes_run_beside_the_checks(tmp_path):
    text = """use bls12_381;
    program f(untrusted xs: Fq[300], verdict_: Fq) -> (y: Fq) { y = verdict_; for x in xs { y += x; } print(y); }"""
    result = pairc.compile(source(tmp_path, text)).run(xs=[1] * 300, verdict_=5)
    assert (result.integers, int(result.prints[0][1], 16)) == ({"y": 305}, 305)


def test_the_word_is_still_a_name(tmp_path):
    text = """use bls12_381;
    record R { untrusted /* a */ // b
        : Fp }
    fn untrusted(untrusted: Fp) = R(untrusted).untrusted;
    program f(untrusted untrusted: Fp, secret untrusted_: Fp) -> (y: Fp) { y = untrusted + untrusted_; }"""
    first, second = pairc.compile(source(tmp_path, text)).image.program.signature.inputs
    assert (first.name, first.untrusted, second.untrusted) == ("untrusted", True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("program f() -> (untrusted y: Fp) { y = 1; }", "2:27: error: only a program's input can be `untrusted`"),
        ("fn g<T>(untrusted x: T) = x;", "only a program's input"),
        ("record R { untrusted x: Fp }", "only a program's input"),
        ("rewrite (untrusted x: Fp) square(x) => x * x;", "only a program's input"),
        ("program f(untrusted random x: Fp) -> (y: Fp) { y = x; }", "a `random` input cannot be `untrusted`"),
        (
            "use bls12_381.masking; program f(secret untrusted k: SharedScalar) -> (y: Fp) { y = 1; }",
            "in shares cannot be `untrusted`",
        ),
        (
            "record R { x: Fp } fn is_valid(r: R) -> Bool { if r.x == 0 { return r.x == 1; } return true; }"
            "program f(secret untrusted r: R) -> (y: Fp) { y = r.x; }",
            "the secret `r` decides an `if`",
        ),
    ],
)
def test_it_is_refused_where_it_cannot_hold(tmp_path, text, message):
    with pytest.raises(pairc.PaircError, match=message):
        pairc.compile(source(tmp_path, f"use bls12_381;\n{text}"))


def test_a_parallel_machine_refuses_it(tmp_path):
    path = source(tmp_path, "use bn256;\nprogram f(untrusted x: Fp) -> (y: Fp) { y = x; }")
    with pytest.raises(pairc.PaircError, match="2:21: error: `untrusted` needs a machine with streams"):
        pairc.compile(path, machine="bn-dual-core")


def test_assembly_gives_its_own_verdict(tmp_path):
    text = ".input x: Bool, untrusted\n.output good: Bool, stream, verdict\nsend x, good\nhalt"
    program = pairc.assemble(source(tmp_path, text, "own.s"))
    assert program.run(x=True).outputs == {}
    for run in (lambda: program.run(x=False), lambda: program.run_batch([{"x": False}] * 4, jobs=1)):
        with pytest.raises(pairc.PaircError, match="verdict is that `x` is not valid"):
            run()


@pytest.mark.parametrize(
    ("ports", "message"),
    [
        (".input x: Fp, untrusted", "needs an output that is a `verdict`"),
        (".output x: Fp, untrusted", "only an input can be `untrusted`"),
        (".input x: Bool, stream, verdict", "only an output a `verdict`"),
        (".output x: Bool, verdict", "must be a stream of Bools"),
        (".input x: Fp, untrusted, shares = 2", "the host draws or splits it"),
    ],
)
def test_assembly_is_refused_where_no_host_could_serve_it(tmp_path, ports, message):
    with pytest.raises(pairc.PaircError, match=message):
        pairc.assemble(source(tmp_path, f"{ports}\nhalt", "bad.s"))


# The first byte of the input picks a program. Each prints its status, and then all the bytes that hold its outputs.
MAIN = r"""
#include "mixed.h"
#include "target.h"
#include "choose.h"
#include "array.h"
#include "stream.h"
#include "spin.h"

#define READ(x) host_read(&x, sizeof x)
static union { pairc_fp fp; pairc_gt gt; pairc_fq fqs[300]; uint8_t bytes[9600]; } out;

static pairc_status run(char name)
{
    static pairc_mixed_mixed m;
    static pairc_choose_pick pick;
    static pairc_spin_count count;
    static pairc_fq xs[300], k;
    static pairc_fp x;
    static pairc_gt g;
    static pairc_g1 point;
    static pairc_word rounds;
    pairc_status status;
    switch (name) {
    case 'm': READ(m), READ(x); return pairc_mixed(&m, &x, &out.fp);
    case 't': READ(g); return pairc_target(&g, &out.gt);
    case 'c': READ(k), READ(pick); return pairc_choose(&k, &pick, &out.fp, &out.fqs[2]);
    case 'a': READ(xs); return pairc_array(xs, out.fqs);
    case 's': READ(count), READ(x); return pairc_spin(&count, &x, &out.fp);
    case 'p':
        READ(xs);
        status = pairc_array_start();
        while (status == PAIRC_OK && (status = pairc_array_poll(xs, out.fqs)) == PAIRC_PENDING)
            status = PAIRC_OK;
        return status == PAIRC_OK ? pairc_array_finish(xs, out.fqs) : status;
    }
    status = pairc_stream_begin();
    for (int i = 0; status == PAIRC_OK && READ(point); i++)
        status = pairc_stream_next(&point, &k, &out.fqs[i]);
    const pairc_status last = pairc_stream_finish(&rounds);
    return status == PAIRC_OK ? last : last == PAIRC_NOT_STARTED ? status : PAIRC_FAULT;
}

int main(void)
{
    char name = 0;
    READ(name);
    memset(&out, 0xa5, sizeof out);
    const pairc_status status = run(name);
    host_write(&out, sizeof out);
    return run('t') == PAIRC_BUSY ? -1 : (int)status;
}
"""
UNTOUCHED = b"\xa5" * 9600


@pytest.fixture(scope="module", params=["hardware", "software"])
def call(request, tmp_path_factory):
    folder, objects = tmp_path_factory.mktemp(request.param), []
    for name in (*VALID, "stream"):
        program = compiled(name) if request.param == "hardware" else pairc.compile_software(SOURCE, program=name)
        objects += [str(path) for path in program.write(folder) if path.suffix == ".o"]
    elf = build(folder, MAIN, flags=objects)

    def run(letter, console):
        result = pairc.run_firmware(elf, input=letter.encode() + console)
        assert not result.faults
        return result

    return run


def in_c(name, given):
    return b"".join(word.to_bytes(size) for word, (_, size) in zip(given, VALID[name], strict=True))


def then_untouched(written):
    return written + UNTOUCHED[len(written) :]


@EACH_INVALID_CASE
def test_from_c_an_invalid_input_leaves_the_outputs_untouched(call, name, first, changed, part):
    result = call(name[0], in_c(name, words(name, first, changed)))
    assert (result.status, result.output) == (INVALID, UNTOUCHED)


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("mixed", (5).to_bytes(48)),
        ("target", (1).to_bytes(48) + bytes(11 * 48)),
        ("choose", (7).to_bytes(48) + UNTOUCHED[:16] + (Q - 2).to_bytes(32)),
        ("array", b"".join(n.to_bytes(32) for n in range(1, 301))),
        ("spin", (9).to_bytes(48)),
    ],
    ids=list(VALID),
)
def test_from_c_a_valid_input_passes(call, name, written):
    result = call(name[0], in_c(name, words(name)))
    assert (result.status, result.output) == (OK, then_untouched(written))


def test_polling_refuses_it_too(call):
    good, bad = (call("p", in_c("array", words("array", 299, [last]))) for last in (0, Q))
    assert (good.status, good.output[-32:]) == (OK, (1).to_bytes(32))
    assert (bad.status, bad.output) == (INVALID, UNTOUCHED)


@pytest.mark.parametrize("point", [(X + P, Y), (X, Y + 1), (0, 2)], ids=["unreduced", "off the curve", "of order 3"])
def test_a_stream_gives_nothing_from_its_first_invalid_element_on(call, point):
    result = call("x", b"".join(word.to_bytes(48) for word in (*G1, *point, *G1)))
    assert (result.status, result.output) == (INVALID, then_untouched((1).to_bytes(32)))


def test_valid_inputs_all_take_one_path(call):
    other = numbers((G1Point() + G1Point()).to_xy_bytes_be())
    points = [call("m", in_c("mixed", words("mixed", 0, first))) for first in (G1, other, [0, 0])]
    scalars = [call("c", in_c("choose", words("choose", 0, [k]))) for k in (0, Q - 1)]
    for alike in (points, scalars):
        assert {(run.status, run.cycles, run.path) for run in alike} == {(OK, alike[0].cycles, alike[0].path)}
