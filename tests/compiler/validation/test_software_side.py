"""Faults planted in the passes of the software back end, and in the words of an object file."""

import os
import struct
import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest
import unicorn
from py_ecc.optimized_bls12_381 import curve_order as Q
from unicorn import riscv_const

import pairc
from pairc.compiler import builds
from pairc.compiler.backend.software import fields, frames, linking, lowering, routines, words
from pairc.compiler.validation import Miscompilation, object_file, validate_software

LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
RETURN, SLTU = 0x00008067, 0x00003033
SOURCE = """use bls12_381;
fn mix(a: Fq, b: Fq) -> Fq { let c = a * b - b; let d = c * a + c; return (d - b) * (c + 7) + d; }
program p(a: Fq, b: Fq, n: Word, i: Word, xs: Fq[]) -> (y: Fq, z: Word) {
    var t = [a, b, a + b];
    for _ in 0..n { t = [t[1], t[2], mix(t[0], t[1])]; }
    y = t[i];
    for x in xs { if x == a { y = mix(y, x); } else { y = select(n < i, y, y - x); } }
    z = Word(y) >> 3;
}
"""


def expected(a, b, n, i, xs):
    def mix(a, b):
        c = a * b - b
        d = c * a + c
        return ((d - b) * (c + 7) + d) % Q

    t = [a, b, (a + b) % Q]
    for _ in range(n):
        t = [t[1], t[2], mix(t[0], t[1])]
    y = t[i]
    for x in xs:
        y = mix(y, x) if x == a else y if n < i else (y - x) % Q
    return [y, y >> 3]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("software") / "p.pair"
    path.write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def claims(source):
    seen = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builds, "validate_software", lambda each: seen.append(each) or validate_software(each))
        assert pairc.compile_software(source).object_file == seen[0].contents
    return seen[0]


def is_caught(claims):
    try:
        assert validate_software(claims).gaps == []
    except Miscompilation:
        return True
    return False


def emulated(claims, a, b, n, i, xs):
    """The outputs, from Unicorn's processor under a driver like the header's."""
    linked = object_file.link(claims.contents)
    frame, stack, stop, transfer = 0x20000, 0x18000, 0x100, 0x200
    core = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
    core.mem_map(0, 0x30000)
    core.mem_write(0x10000, Random(n).randbytes(0x20000))
    core.mem_write(0, b"".join((word or 0).to_bytes(4, "little") for word in (*linked.words, transfer)))
    core.mem_write(transfer, RETURN.to_bytes(4, "little"))
    core.mem_write(frame, b"".join(each.to_bytes(48, "little") for each in (a, b, n, i)))
    elements = iter(xs)

    def give(core, *_):
        core.mem_write(core.reg_read(riscv_const.UC_RISCV_REG_A0), next(elements).to_bytes(48, "little"))

    core.hook_add(unicorn.UC_HOOK_CODE, give, begin=transfer, end=transfer)
    for part in (2, *[1] * len(xs), 0):
        for name, value in {"RA": stop, "SP": stack, "A0": frame, "A1": part}.items():
            core.reg_write(getattr(riscv_const, f"UC_RISCV_REG_{name}"), value)
        try:
            core.emu_start(linked.symbols[claims.entry], stop)
        except unicorn.UcError:
            return None
    return [int.from_bytes(core.mem_read(frame + 48 * word, 48), "little") for word in range(2)]


@pytest.mark.slow
def test_a_change_to_a_word_of_code_or_of_a_table_is_caught_or_harmless(claims):
    draw = Random(0)
    cases = [(0, Q - 1, 0, 1, [0, 1]), (Q - 1, Q - 1, 1, 0, []), (2**224, 2**32 - 1, 1, 2, [2**224 + 1, 2**224])]
    for n in range(6):
        a, b, x = (draw.randrange(Q) for _ in range(3))
        cases.append((a, b, n, (n + 1) % 3, [x, a, b]))
    assert all(emulated(claims, *case) == expected(*case) for case in cases)

    loaded = [each for each in object_file.sections(claims.contents) if each.flags & object_file.SHF_ALLOC]
    offsets = [offset for each in loaded for offset in range(each.offset, each.offset + each.size, 4)]
    planted = offsets if LONG else draw.sample(offsets, 120)
    harmless, missed = 0, []
    for offset in planted:
        contents = bytearray(claims.contents)
        # The lowest seven bits mostly make a word illegal, which is too easy.
        bit = draw.randrange(7, 32)
        contents[offset + bit // 8] ^= 1 << bit % 8
        mutant = replace(claims, contents=bytes(contents))
        if not is_caught(mutant):
            # Such as a bit that a relocation overwrites, or an operand that its kernel does not read.
            harmless += 1
            if any(emulated(mutant, *case) != expected(*case) for case in cases):
                missed.append((offset, bit))
    assert not missed
    assert harmless < len(planted) / 5


def test_each_carry_of_the_product_counts(claims):
    """Some of them show only if a limb of the result is special, whatever the operands are."""
    linked = object_file.link(claims.contents)
    (name,) = (name for name, kernel in claims.kernels.items() if kernel.operation == "mul")
    start = linked.symbols[name] // 4
    code = linked.words[start : linked.words.index(RETURN, start)]
    offset = claims.contents.index(b"".join(word.to_bytes(4, "little") for word in code[:24]))
    carries = [position for position, word in enumerate(code) if word & 0xFE00707F == SLTU]
    assert len(carries) > 30
    for position in carries[-14:]:
        contents = bytearray(claims.contents)
        # Both operands become x0, so there is never a carry.
        struct.pack_into("<I", contents, offset + 4 * position, code[position] & 0x7FFF)
        assert is_caught(replace(claims, contents=bytes(contents))), position


def drops_a_rare_carry(code, name, left, right, carry, original=fields._with_carry):
    """Wrong only if a limb of the sum is all ones, which random values would never show."""
    value, overflow = original(code, name, left, right, None)
    return (value if carry is None else code.op(name, value, carry)), overflow


def never_reduces(code, field, value, result):
    for number, limb in enumerate(value):
        code.store(limb, result, number)


def branches_on_data(code, field, value, mask, result, original=fields._store_corrected):
    with code.when(mask):
        code.store(0, result)
    original(code, field, value, mask, result)


def copies_in_order(self, sources):
    for slot, source in sorted(sources.items()):
        if slot != source:
            self._move(slot, source)


def too_small_a_frame(function, *arguments, original=lowering.lower):
    lowered = original(function, *arguments)
    return replace(lowered, frame_size=lowered.frame_size - 1)


@pytest.mark.parametrize(
    ("owner", "name", "fault", "message"),
    [
        (fields, "_with_carry", drops_a_rare_carry, "does not agree with plain integers"),
        (fields, "_store_reduced", never_reduces, "does not agree with plain integers"),
        (fields, "_store_corrected", branches_on_data, "data decides a branch"),
        (fields.Field, "montgomery", lambda self, number, power=1: number, ""),
        (frames.Frame, "copy", copies_in_order, ""),
        (frames.Frame, "top", property(lambda self: 0), ""),
        (lowering, "Branch", lambda condition, sides: routines.Branch(condition, sides[::-1]), ""),
        (lowering, "Repetition", lambda count, *rest: routines.Repetition(count + 1, *rest), ""),
        (words, "equal", lambda limbs, width, used, equal=words.equal: equal(limbs, width, used - 1), "no whole word"),
        (linking, "lower", too_small_a_frame, "outside its memory"),
    ],
    ids=["carry", "reduction", "branch", "constant", "moves", "frames", "sides", "count", "short equal", "room"],
)
def test_a_faulty_pass_is_caught(source, monkeypatch, owner, name, fault, message):
    kept = (fields.primitive, fields.arithmetic, fields.lift, fields.lower)
    monkeypatch.setattr(owner, name, fault)
    try:
        for each in kept:
            each.cache_clear()
        with pytest.raises(pairc.PaircError, match=f"`p` as software fails validation.*{message}"):
            pairc.compile_software(source)
        pairc.compile_software(source, validate=False)
    finally:
        for each in kept:
            each.cache_clear()


def test_a_false_claim_is_caught(claims):
    assert claims.formulas
    for name, kernel in claims.kernels.items():
        other = replace(kernel, operation="less" if kernel.operation != "less" else "equal", limbs=12, width=1)
        assert is_caught(replace(claims, kernels=claims.kernels | {name: other}))


def test_it_does_not_need_the_firmware_extra(source):
    absent = ["unicorn", "elftools", "ziglang", "cryptography"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); import pairc; pairc.compile_software(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, source], check=True)
