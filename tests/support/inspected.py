"""A small hand-written program for the tests of traces, profiles and the debugger."""

from click.testing import CliRunner

import pairc
from pairc.commands import main

# total = 2a + 3·(a + a). Tests name its lines and addresses.
SUMS = """\
.program sums
.input a: Fp
.output total: Fp
    double total, a
    loop 3
        bind total, total, a
        call accumulate
    next
    zero total
    halt
accumulate:
    bind d[0], x[0], y[0]
    micro add_twice
    return
.microcode tiny
add_twice:
    add m1[0], y[0], y[0]
    add.ret d[0], x[0], m1[0]
"""
STEPS = 2 + 3 * 8 + 2


def build(folder, text=SUMS):
    (folder / "sums.s").write_text(text)
    return pairc.compile(folder / "sums.s")


def command(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def numbers(value):
    if isinstance(value, dict):
        return {name: numbers(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(numbers, value))
    return int(value, 16) if isinstance(value, str) and "0x" in value else value
