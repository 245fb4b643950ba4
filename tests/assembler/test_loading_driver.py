"""The driver on `universal`: it loads a ROM only when it must, and no program runs against another's."""

import re

import pytest

import pairc
from pairc.isa import load_machine
from support.firmware import COMPILERS, build, run, write_headers

UNIVERSAL = load_machine("universal")
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1


def program(name, modulus, constant, head=".machine universal"):
    """y = x + constant, in microcode. The programs differ only in their ROMs and their moduli."""
    padding = "nop\n" * 100
    return f"""{head}\n.modulus p = {modulus}\n.program {name}\n.type W = word(2 ** 256)\n.input x: W\n.output y: W
        bind y, x, c[0]\nmicro f\nhalt\n.microcode\n.constant {constant}\nf: add.ret d[0], x[0], y[0]\n{padding}"""


PROGRAMS = (program("a", 101, 7), program("b", 53, 7), program("c", P256, 1), program("twin", 101, 7))
PRELUDE = """#include "a.h"\n#include "b.h"\n#include "c.h"\n#include "twin.h"
static pairc_a_w x, y;
void show(pairc_status status) { host_print_number(status ? 1000 + status : y.bytes[47]); host_print(" "); }
"""


def firmware(folder, body, extra="", **options):
    write_headers(folder, *PROGRAMS)
    return build(folder, f"{PRELUDE}{extra}\nint main(void) {{ x.bytes[47] = 50; {body} return 0; }}", **options)


def numbers(elf, **options):
    return list(map(int, run(elf, machine=UNIVERSAL, **options).output.split()))


@COMPILERS
def test_programs_alternate_and_only_a_change_of_rom_costs_a_load(tmp_path, cc):
    timed = "{{ uint32_t t = host_cycles(); pairc_status s = pairc_{}(&x, &y); t = host_cycles() - t; show(s); "
    names = ["a", "a", "twin", "b", "a", "c", "c"]
    calls = [timed.format(name) + 'host_print_number(t); host_print(" "); }' for name in names]
    elf = firmware(tmp_path, "".join(calls), cc=cc)
    results = numbers(elf)
    assert results[::2] == [57, 57, 57, 4, 57, 51, 51] == numbers(elf, engine="reference")[::2]
    first, again, twin, other, back, _, _ = results[1::2]
    least = UNIVERSAL.rom_cycles(101, 1) // 2
    assert min(first, other, back) > max(again, twin) + least


def test_polled_calls_and_cancelling(tmp_path):
    body = """pairc_a_start(&x); show(pairc_b(&x, &y)); show(pairc_b_finish(&y));
        while (pairc_a_poll() == PAIRC_PENDING) {} show(pairc_a_finish(&y));
        pairc_b_start(&x); pairc_cancel(); show(pairc_b(&x, &y)); pairc_cancel(); show(pairc_a(&x, &y));"""
    assert numbers(firmware(tmp_path, body)) == [1001, 1003, 57, 4, 57]


def test_a_load_that_is_cut_short_is_done_again(tmp_path):
    """As after a reset of the host alone."""
    cut = "PAIRC_COPROCESSOR_CLOCK = 1; {}; pairc_cancel(); show(pairc_a(&x, &y));"
    steps = (
        "PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_LOAD_ROM",
        "PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_LOAD_ROM; PAIRC_COPROCESSOR_MICROCODE = 5",
        "PAIRC_COPROCESSOR_WORD[0] = 3; PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_ADD_MODULUS",
    )
    assert numbers(firmware(tmp_path, "show(pairc_a(&x, &y));" + "".join(map(cut.format, steps)))) == [57] * 4


def test_a_handler_at_any_moment_of_a_load_gets_its_own_rom_or_busy(tmp_path):
    """The SHA-256 unit interrupts at ever other points of the load, and the handler wants another ROM."""
    extra = """static volatile int armed, wrong, busy, ran;
        static void handler(void) {
            pairc_a_w z;
            if (!armed) return;
            armed = 0;
            pairc_status status = pairc_b(&x, &z);
            busy += status == PAIRC_BUSY; ran += status == PAIRC_OK;
            wrong += status == PAIRC_OK ? z.bytes[47] != 4 : status != PAIRC_BUSY;
        }"""
    body = """host_on_interrupt(handler);
        for (int delay = 0; delay < 24; delay++) {
            pairc_c(&x, &y);
            PAIRC_SHA_CLOCK = 1; PAIRC_SHA_COMMAND = PAIRC_COMMAND_START;
            for (int i = 0; i < 14; i++) PAIRC_SHA_WORD = 0;
            armed = 1; PAIRC_SHA_COMMAND = PAIRC_COMMAND_FINISH;
            for (volatile int i = 0; i < delay; i++) {}
            wrong += pairc_a(&x, &y) != PAIRC_OK || y.bytes[47] != 57;
        }
        host_print_number(wrong); host_print(" "); host_print_number(busy && ran);"""
    assert numbers(firmware(tmp_path, body, extra)) == [0, 1]


def test_equal_tags_of_code_do_not_mix_roms(tmp_path):
    write_headers(tmp_path, PROGRAMS[0], program("b", 53, 7).replace("bind y, x, c[0]", "bind y, x, x"))
    tag = re.compile(r"(pairc1_program program = \{\s+\w+, )(\w+)")
    forced = tag.search((tmp_path / "a.h").read_text())[2]
    (tmp_path / "b.h").write_text(tag.sub(rf"\g<1>{forced}", (tmp_path / "b.h").read_text()))
    main = """#include "a.h"\n#include "b.h"\nint main(void) { static pairc_a_w x, y; x.bytes[47] = 50;
        pairc_a(&x, &y); pairc_b(&x, &y); return y.bytes[47]; }"""
    assert run(build(tmp_path, main), machine=UNIVERSAL).status == 100 % 53


def test_a_program_for_another_core_does_not_run(tmp_path):
    fixed = ".program {}\n.input x: Fp\n.output y: Fp\ndouble y, x\nhalt\n"
    narrow = program("narrow", 101, 7, ".machine universal\n.set word_bits = 256")
    write_headers(tmp_path, fixed.format("usual"), fixed.format("bare") + ".microcode", narrow)
    extra = '#include "usual.h"\n#include "bare.h"\n#include "narrow.h"\nstatic pairc_fp u; static pairc_narrow_w n;'
    body = "show(pairc_a(&x, &y)); show(pairc_usual(&u, &u)); show(pairc_bare(&u, &u)); show(pairc_narrow(&n, &n));"
    elf = firmware(tmp_path, body + "show(pairc_a(&x, &y));", extra)
    assert numbers(elf) == [57, 1002, 1006, 1002, 57]
    assert pairc.run_firmware(elf).output == b"57 1002 1006 1002 57 "
    assert pairc.run_firmware(elf, machine="bls12-381").output.split() == [b"1002", b"0", b"0", b"1002", b"1002"]
    with pytest.raises(pairc.PaircError, match="each program's header brings its own"):
        pairc.run_firmware(elf, machine="universal", microcode="other.rom")


@pytest.mark.slow
def test_files_share_one_copy_of_a_rom(tmp_path):
    write_headers(tmp_path, PROGRAMS[0], PROGRAMS[3], program("c", 101, 8))
    caller = '#include "{0}.h"\nint {1}(void) {{ static pairc_{0}_w x; return pairc_{0}(&x, &x){2}; }}'

    def size(other):
        sources = {
            "main.c": "int f(void);\n" + caller.format("a", "main", " + f()"),
            "f.c": caller.format(other, "f", ""),
        }
        return pairc.simulator.system.read_firmware(build(tmp_path, sources)).used(pairc.isa.registers.CODE_MEMORY)

    assert size("c") - size("twin") > 4 * 101
