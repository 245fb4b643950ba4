import re
import shutil
import subprocess
import sys

import pytest

from pairc.assembler import assemble, c_header
from pairc.assembler.c_interface import CInterface
from pairc.isa import ArrayType, FieldType, PaircError, Port, RecordType, Signature, WordType, load_machine
from support.firmware import COMPILERS, build, require, run, write_headers

EXCHANGE = """.program shared_key
.type G1 = weierstrass(Fp, [0, 0])
.type G2 = weierstrass(Fp2, [0, 0, 0, 0])
.type GT = extension(Fp6, 2)
.input a: Fq, secret, shares = 2
.input b_public: G1
.input c_public: G2
.output key: GT
halt"""
AWKWARD = """.program int
.type Key = record(class: Fp, NULL: Bool, errno: Fq, class_: Fp[2], R: Fp, __LINE__: Bool, uint8_t: Bool, none: Fp[0])
.type KEY = record("*/ é": Bool, "*/ è": Bool)
.type start = record(key: Key, other: KEY)
.input while: start
.input NULL: Fp[2][3]
.input values: Fp[0]
.input status: Key, stream
.input stdin: Fq, random, stream
.output status: Bool
halt"""
SAME_KEY = AWKWARD.replace(".program int", ".program same")
OTHER_KEY = ".program other\n.type Key = record(only: Fq)\n.input key: Key\nhalt"
PROGRAMS = (EXCHANGE, AWKWARD, SAME_KEY, OTHER_KEY, ".program empty\nhalt")

USER = """
#define errno (*errno_location())
#define stdin 0
#include <stddef.h>
#include "shared_key.h"
#include "int.h"
#include "same.h"
#include "other.h"
#include "empty.h"
#include "shared_key.h"

typedef char no_padding[sizeof(pairc_gt) == 576 && sizeof(pairc_g2) == 192 && sizeof(pairc_int_key) == 227 ? 1 : -1];
pairc_status (*exchange)(const pairc_fq *, const pairc_g1 *, const pairc_g2 *, pairc_gt *) = pairc_shared_key;

int use(pairc_int_key *, pairc_other_key *, pairc_gt *, pairc_g2 *);
int use(pairc_int_key *key, pairc_other_key *other, pairc_gt *gt, pairc_g2 *point)
{
    bool done;
    key->class_.bytes[47] = gt->c1.c2.c0.bytes[47];
    key->R.bytes[47] = point->y.c1.bytes[47];
    key->errno_.bytes[31] = other->only.bytes[31];
    key->NULL_ = true;
    return pairc_int_next(key) || pairc_same_next(key) || pairc_int_finish(&done) || pairc_other(other)
        || pairc_empty();
}
"""
STRICT = ["-ffreestanding", "-O2", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wundef"]
STRICT += ["-Wshadow", "-Wmissing-declarations"]


def compile_user(folder, compiler, suffix, *flags):
    write_headers(folder, *PROGRAMS)
    (folder / f"user{suffix}").write_text(USER)
    command = [*compiler, *STRICT, *flags, "-c", f"user{suffix}", "-o", "user.o"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@COMPILERS
@pytest.mark.parametrize(("suffix", "standard"), [(".c", "c99"), (".cpp", "c++11"), (".cpp", "c++20")])
def test_headers_compile_together_without_warnings(tmp_path, cc, suffix, standard):
    require(cc)
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", "riscv32-freestanding", "-mcpu=generic_rv32+m"]
    compile_user(tmp_path, [cc, "-march=rv32im", "-mabi=ilp32"] if cc else zig, suffix, f"-std={standard}")
    if cc:
        needed = subprocess.run([cc.replace("gcc", "nm"), "user.o"], cwd=tmp_path, capture_output=True, text=True)
        kinds = {line.split()[-1]: line.split()[-2] for line in needed.stdout.splitlines()}
        assert [name for name, kind in kinds.items() if kind in "UBbsS"] == [], "no libc, and no state"


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler for this computer")
def test_headers_compile_for_other_hosts(tmp_path):
    compile_user(tmp_path, ["cc"], ".c", "-std=c99", "-DPAIRC_BASE=0x7000000000")


def test_the_integrator_sets_the_base_address(tmp_path):
    write_headers(tmp_path, ".program empty\nhalt")
    elf = build(tmp_path, '#include "empty.h"\nint main(void) { return pairc_empty(); }', flags=["-DPAIRC_BASE=0x5000"])
    with pytest.raises(PaircError, match="bad read of 0x00005004"):
        run(elf)


def test_the_prototypes():
    def prototypes(text):
        image = assemble(text)
        interface = CInterface(image.program.name, image.program.signature, image.machine)
        return [function.prototype.removeprefix("pairc_status ") for function in interface.functions]

    ports = ".input u: Fp2[2]\n.input r: Fq, random\n.input big: Fp, stream, length = 300\n.output ok: Bool\n"
    assert prototypes(f".program f\n{ports}halt") == [
        "pairc_f_start(const pairc_fp2 in_u[2])",
        "pairc_f_finish(const pairc_fp in_big[300], bool *out_ok)",
        "pairc_f(const pairc_fp2 in_u[2], const pairc_fp in_big[300], bool *out_ok)",
        "pairc_f_poll(const pairc_fp in_big[300])",
    ]
    assert prototypes(".program g\n.input xs: Fp, stream\n.output ys: Fq, stream\nhalt") == [
        "pairc_g_begin(void)",
        "pairc_g_next(const pairc_fp *in_xs, pairc_fq *out_ys)",
        "pairc_g_finish(void)",
        "pairc_g_offer(uint32_t *progress, const pairc_fp *in_xs, pairc_fq *out_ys)",
        "pairc_g_poll(void)",
    ]


def test_another_curve_prefixes_its_types():
    machine = load_machine(settings={"name": "toy-31", "moduli.p": "31"}).description
    pair = RecordType("Pair<Fp>", (("both", ArrayType(FieldType("Fp", 31), 2)),))
    declarations = CInterface("f", Signature((Port("a", pair, 0),)), machine).declarations
    assert "{ pairc_toy_31_fp both[2]; }" in declarations
    assert "{ uint8_t bytes[1]; }" in declarations
    assert " pairc_f_pair_fp;" in declarations


def test_bytes_are_one_array_and_names_keep_their_words():
    whole = WordType(1 << 384, "Bytes")
    point = RecordType("CompressedG2", (("x1", whole), ("x0", whole)), is_bytes=True)
    signature = Signature((Port("a", RecordType("SignedShare", (("point", point),)), 0),))
    declarations = CInterface("f", signature, load_machine().description).declarations
    assert re.findall(r"^struct \w+ { (.*) };", declarations, re.MULTILINE) == [
        "uint8_t bytes[96];",
        "pairc_compressed_g2 point;",
    ]
    assert " pairc_f_signed_share;" in declarations


def test_a_header_opens_with_its_functions():
    opening = c_header(assemble(".program f\n.input x: Fp\nhalt")).partition("*/")[0]
    assert " * pairc_status pairc_f(const pairc_fp *in_x);\n" in opening


@pytest.mark.parametrize("name", ["status", "cancel", "fp", "g1", "compressed_g1"])
def test_a_program_whose_name_would_collide_is_refused(name):
    with pytest.raises(PaircError, match=f"cannot be named `{name}`: the C header already has a `pairc_{name}`"):
        c_header(assemble(f".program {name}\nhalt"))


KEYED = ".program sign\n.type Key = record(k: Fq)\n.input key: Key\nhalt"


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (".program sign\nhalt", ".program sign_finish\n.input x: Fp\nhalt", "pairc_sign_finish"),
        (".program sign_start\nhalt", ".program sign\nhalt", "pairc_sign_start"),
        (KEYED, ".program sign_key\nhalt", "pairc_sign_key"),
        ('.program "подпись"\nhalt', '.program "проверка"\nnop\nhalt', "pairc__"),
        ('.program "aéb"\nhalt', ".program a_b\nnop\nhalt", "pairc_a_b"),
        (".program f\nhalt", ".program f\nnop\nhalt", "pairc_f"),
    ],
)
def test_two_headers_that_want_one_name_say_so(tmp_path, first, second, name):
    for file, text in (("first.h", first), ("second.h", second)):
        (tmp_path / file).write_text(c_header(assemble(text)), encoding="utf-8")
    with pytest.raises(PaircError, match=f"second.h.*has given the name {name} to something else. Rename one"):
        build(tmp_path, '#include "first.h"\n#include "second.h"\nint main(void) { return 0; }')


@pytest.mark.slow_except("f-f_poll-vote-main.c")
@pytest.mark.parametrize("main", ["main.c", "main.cpp"])
@pytest.mark.parametrize("order", [("f", "f_poll", "vote"), ("vote", "f_poll", "f")], ids="-".join)
def test_a_program_or_a_type_keeps_a_name_that_ends_in_poll(tmp_path, order, main):
    vote = ".program vote\n.type Poll = record(open: Bool)\n.input poll: Poll\nhalt"
    copy = ".program f_poll\n.input x: Bool\n.output y: Bool\nmove y, x\nhalt"
    rom = write_headers(tmp_path, ".program f\nhalt", copy, vote)[0].rom
    text = "".join(f'#include "{name}.h"\n' for name in order) + 'extern "C" ' * (main == "main.cpp")
    text += """int main(void) {
        bool y = false;
        pairc_vote_poll poll = {true};
        return pairc_f() || pairc_f_poll(&poll.open, &y) || !y || pairc_vote(&poll)
            || pairc_vote_poll_() != PAIRC_NOT_STARTED;
    }"""
    assert run(build(tmp_path, {main: text}), rom=rom).status == 0
