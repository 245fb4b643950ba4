"""What a port defines: the lock, the time limit and random bits. And that its files share one driver."""

import pytest
from elftools.elf.elffile import ELFFile

import pairc
from pairc.simulator.system import chip, units
from support import cortex_m
from support.firmware import COMPILERS, GCC, build, require, run, write_headers

OK, BUSY, NOT_STARTED, TIMED_OUT, NO_RANDOMNESS = 0, 1, 3, 9, 10
WITH_PORT = ['-DPAIRC_PORT="board.h"']
BRIEF = ".program brief\n.input x: Bool\n.output y: Bool\nmove y, x\nhalt"
SLOW = ".program slow\n.input xs: Bool, stream\nclear m1[0], 1\nloop 900\nsquare m1[0], m1[0]\nnext\nhalt"
DRAWN = ".program drawn\n.input r: Fq, random\n.output y: Fq\nmove y, r\nloop 99\nnop\nnext\nhalt"
MASKED = ".program masked\n.input x: Fq, secret, shares = 2\n.output y: Fq\nmove y, x\nhalt"
LOTTERY = ".program lottery\n.input rs: Fq, random, stream\n.output ys: Fq, stream\n"
LOTTERY += "receive m1[0], rs\nsend m1[0], ys\nhalt"
CONSTANT = """static inline void fill(volatile uint32_t *words, uint32_t count) { while (count--) words[count] = WORD; }
#define PAIRC_RANDOM(words, count) fill(words, count)
"""

LIMITED = """
#include "brief.h"
#include "slow.h"
unsigned long depth, locks, sleeps, slept_locked;
int main(void)
{
    bool x = true, y = false;
    uint8_t seen[7];
    seen[0] = pairc_slow_begin() || pairc_slow_next(&x) != PAIRC_TIMED_OUT;
    seen[1] = pairc_slow_begin() || pairc_slow_finish() != PAIRC_TIMED_OUT;
    seen[2] = pairc_slow_finish();
    seen[3] = PAIRC_COPROCESSOR_CLOCK;
    seen[4] = pairc_brief(&x, &y) || !y;
    seen[5] = depth || slept_locked;
    seen[6] = locks && sleeps;
    host_write(seen, sizeof seen);
    return host_cycles() > 30000;
}
"""
LIMITING = """extern unsigned long depth, locks, sleeps, slept_locked;
#define PAIRC_LOCK() (locks++, depth++)
#define PAIRC_UNLOCK(saved) (depth = (saved))
#define PAIRC_SLEEP() (sleeps++, slept_locked += depth)
#define PAIRC_TICKS() (PAIRC_SYSTEM_CYCLES[0] - 3000) /* It wraps round in the first wait. */
#define PAIRC_TIME_LIMIT 5000
"""


@COMPILERS
def test_a_wait_past_the_limit_cancels_the_run_and_the_next_one_works(tmp_path, cc):
    rom = write_headers(tmp_path, BRIEF, SLOW)[0].rom
    (tmp_path / "board.h").write_text(LIMITING)
    result = run(build(tmp_path, LIMITED, cc, WITH_PORT), rom=rom)
    assert (result.status, list(result.output)) == (0, [0, 0, NOT_STARTED, 0, 0, 0, 1])


def test_a_coprocessor_that_never_answers_hangs_no_call(tmp_path):
    rom = write_headers(tmp_path, BRIEF)[0].rom
    port = f"{cortex_m.PORT}extern unsigned ticks;\n#define PAIRC_TICKS() ticks++\n#define PAIRC_TIME_LIMIT 10\n"
    main = '#include "brief.h"\nunsigned ticks;\nint main(void) { bool x = true; return pairc_brief(&x, &x); }'
    host = cortex_m.Board(cortex_m.build(tmp_path, main, port), rom)
    assert host.run() == OK
    host.reset()
    host.stuck = True
    assert (host.run(), host.masked) == (TIMED_OUT, False)


@pytest.mark.parametrize(
    ("port", "message"),
    [
        ("#define PAIRC_BASE 0x60000000", "must define PAIRC_LOCK"),
        ("#define PAIRC_LOCK() 0", "define both PAIRC_LOCK"),
        (f"{cortex_m.PORT}#define PAIRC_TIME_LIMIT 5", "define both PAIRC_TIME_LIMIT"),
        (f"{cortex_m.PORT}#define PAIRC_HAS_ENTROPY 1", "needs PAIRC_HAS_SHA"),
        (cortex_m.PORT, "draws random bits, and the board has no source"),
    ],
    ids=range(5),
)
def test_a_port_that_lacks_something_does_not_build(tmp_path, port, message):
    write_headers(tmp_path, MASKED)
    with pytest.raises(RuntimeError, match=message):
        cortex_m.build(tmp_path, '#include "masked.h"\nint main(void) { return 0; }', port)


DRAWING = """
#include "drawn.h"
#include "masked.h"
#include "lottery.h"
int main(void)
{
    static pairc_fq x, y;
    uint8_t seen[5];
    seen[0] = pairc_drawn(&y);
    seen[1] = pairc_masked(&x, &y);
    seen[2] = pairc_lottery_begin();
    seen[3] = pairc_lottery_next(&y);
    seen[4] = pairc_lottery_finish();
    host_write(seen, sizeof seen);
    host_write(&y, sizeof y);
    return 0;
}
"""
FAILED = [NO_RANDOMNESS, NO_RANDOMNESS, OK, NO_RANDOMNESS, NOT_STARTED, *bytes(32)]


@pytest.mark.slow_except("None")
@pytest.mark.parametrize("broken", [None, "entropy", "digest"])
def test_with_no_port_a_draw_fails_unless_the_chips_generator_is_there(tmp_path, monkeypatch, broken):
    rom = write_headers(tmp_path, DRAWN, MASKED, LOTTERY)[0].rom
    elf = build(tmp_path, DRAWING)
    if broken == "entropy":
        real = chip._Chip._read_system
        monkeypatch.setattr(chip._Chip, "_read_system", lambda s, name, n: 7 if name == "entropy" else real(s, name, n))
    if broken == "digest":
        monkeypatch.setattr(units.Sha, "_read", lambda *_: 0)
    output = list(run(elf, rom=rom).output)
    assert output == FAILED if broken else output[:5] == [OK] * 5 and any(output[5:])
    if broken:
        with pytest.raises(pairc.PaircError, match="trap instruction"):
            run(build(tmp_path, "int main(void) { char key[4]; host_random(key, 4); return 0; }"))


def test_software_on_a_board_with_nothing_at_those_addresses_gets_no_random_bits(tmp_path):
    (tmp_path / "a.pair").write_text(
        """use bls12_381;
        program drawn(random r: Fq) -> (y: Fq) { y = declassify(r); }"""
    )
    pairc.compile_software(tmp_path / "a.pair").write(tmp_path)
    main = """#include <stdint.h>
    static uint32_t nothing[256];
    #define PAIRC_BASE nothing
    #include "drawn.h"
    int main(void) { pairc_fq y; return pairc_drawn(&y) * 10 + pairc_drawn_finish(&y); }"""
    (tmp_path / "main.c").write_text(main)
    built = pairc.build_firmware([tmp_path / "main.c", tmp_path / "drawn.o"], tmp_path / "a.elf")
    assert pairc.run_firmware(built.path).status == NO_RANDOMNESS * 10 + NOT_STARTED


def copies(elf, function):
    with open(elf, "rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        return sum(function in each.name for each in symbols)


@pytest.mark.slow_except("chip-zig")
@COMPILERS
@pytest.mark.parametrize("ported", [False, True], ids=["chip", "port"])
def test_c_and_cpp_files_share_one_driver(tmp_path, cc, ported):
    rom = write_headers(tmp_path, BRIEF, BRIEF.replace("brief", "other"))[0].rom
    (tmp_path / "board.h").write_text("#define PAIRC_BASE 0x50000000\n")
    main = '#include "brief.h"\nint other(void);\nint main(void) { bool x = 1; return pairc_brief(&x, &x) || other(); }'
    other = '#include "other.h"\nextern "C" int other() { bool x = true; return pairc_other(&x, &x) || !x; }'

    def built(sources):
        elf = build(tmp_path, sources, cc, WITH_PORT * ported)
        assert run(elf, rom=rom, base=0x50000000 if ported else 0x40000000).status == 0
        with open(elf, "rb") as file:
            return ELFFile(file).get_section_by_name(".text")["sh_size"], copies(elf, "pairc2_attend")

    together, _ = built(main + other.replace('extern "C" int other()', "int other(void)").replace("#", "\n#"))
    apart, drivers = built({"main.c": main, "other.cpp": other})
    assert drivers == 1
    assert apart < together + 100


@pytest.mark.slow_except("zig")
@COMPILERS
def test_what_a_file_defines_for_itself_holds_for_it_alone(tmp_path, cc):
    """As in release 0.1, even if the definition stands between two headers."""
    rom = write_headers(tmp_path, BRIEF, DRAWN)[0].rom
    draw = '#include "drawn.h"\nint NAME(void) { pairc_fq y; return pairc_drawn(&y) ? 255 : y.bytes[0]; }'
    sources = {
        "main.c": """#include "pairc_host.h"
        int low(void), high(void), sleepy(void);
        extern int sleeps;
        static void show(uint8_t byte) { host_write(&byte, 1); }
        int main(void) { show(low()); show(high()); show(sleeps); show(sleepy() != 255); return !sleeps; }""",
        "low.c": f'#include "brief.h"\n{CONSTANT.replace("WORD", "0")}{draw.replace("NAME", "low")}',
        "high.c": f"#include <stdint.h>\n{CONSTANT.replace('WORD', '~0u')}{draw.replace('NAME', 'high')}",
        "sleepy.c": f"int sleeps;\n#define PAIRC_SLEEP() sleeps++\n{draw.replace('NAME', 'sleepy')}",
    }
    require(cc)
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    built = pairc.build_firmware([tmp_path / name for name in sources], tmp_path / "a.elf", cc=cc, flags=["-Werror"])
    result = run(built.path, rom=rom)
    assert (result.status, list(result.output)) == (0, [0, 0x73, 0, 1])


# While the first task sleeps, a second cancels its run, starts another and sleeps in turn.
TASKS = """
#include "slow.h"
#include "slower.h"
static void *first_task[5];
static int turn;
__attribute__((noinline)) static void wake_first_task(void) { __builtin_longjmp(first_task, 1); }
void yield(void)
{
    bool theirs = true;
    if (++turn == 2)
        wake_first_task();
    if (turn == 1 && !__builtin_setjmp(first_task)) {
        pairc_cancel();
        pairc_slower(&theirs, &theirs);
    }
}
int main(void)
{
    bool y = false;
    const pairc_status status = pairc_slow(&y, &y);
    return 10 * status + y;
}
"""


def test_a_task_whose_run_was_cancelled_takes_nothing_of_the_next_tasks(tmp_path):
    slow = ".program slow\n.input x: Bool\n.output y: Bool\nloop 900\nnop\nnext\nmove y, x\nhalt"
    rom = write_headers(tmp_path, slow, slow.replace("slow", "slower"))[0].rom
    (tmp_path / "board.h").write_text("void yield(void);\n#define PAIRC_SLEEP() yield()\n")
    assert run(build(tmp_path, TASKS, GCC, WITH_PORT), rom=rom, cycle_limit=100_000).status == 10 * BUSY
