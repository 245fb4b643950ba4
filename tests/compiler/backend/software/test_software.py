"""Programs compiled for the host alone, run as firmware."""

import json
import random
from pathlib import Path

import pytest
import unicorn
from click.testing import CliRunner
from py_ecc import optimized_bls12_381 as oracle
from py_ecc.bls12_381 import FQ2

import pairc
from pairc.assembler import c_header
from pairc.commands import main
from pairc.isa.registers import DATA_MEMORY
from pairc.simulator import system
from support.firmware import GCC, build, require
from support.vectors import vector

P, Q = oracle.field_modulus, oracle.curve_order
HERE = Path(__file__).parent
SOURCE = HERE / "programs.pair"
NAMES = ("shared_key", "mixed", "shuffle", "running", "long_squares", "masked")
PAIRC_FAULT = 6


@pytest.fixture(scope="module")
def programs():
    return {name: pairc.compile_software(SOURCE, program=name) for name in NAMES}


def link(folder, programs, cc=None, name="main.c"):
    require(cc)
    objects = [path for each in programs.values() for path in each.write(folder) if path.suffix == ".o"]
    text = (HERE / "main.c").read_text().replace("int main", 'extern "C" int main' if name != "main.c" else "int main")
    (folder / name).write_text(f'#include "pairc_host.h"\n{text}')
    built = pairc.build_firmware([folder / name, *objects], folder / "main.elf", cc=cc, flags=["-Werror"])
    assert not built.warnings
    return built


@pytest.fixture(scope="module")
def built(programs, tmp_path_factory):
    return link(tmp_path_factory.mktemp("software"), programs)


def output(built, input, **options):
    result = pairc.run_firmware(built.path, input=input, **options)
    assert (result.status, result.parts["coprocessor"].cycles, result.parts["transfers"].cycles) == (0, 0, 0)
    return result.output


def fp(*values):
    return b"".join((int(value) % P).to_bytes(48) for value in values)


def fq(*values):
    return b"".join((value % Q).to_bytes(32) for value in values)


def mixed(a, b, k, w, i):
    """The input and the expected output."""
    x, y = FQ2(a), FQ2(b)
    result = -x if a == b else FQ2([a[0], -a[1]]) * y + FQ2([1, 1]) * x * x - 3 * y * a[1] + FQ2([1234567, 0])
    words = fp(w >> 37, w % 2**70 << 45, w >> 5 * i & 31, w >> 40 * i & 2**40 - 1, k)
    flags = bytes([w < a[0], not w >> i & 1, k == 0])
    return b"m" + fp(*a, *b) + fq(k) + fp(w, i), fp(*result.coeffs) + fq(k * k - w - 1) + words + flags


def mixed_cases():
    draw = random.Random(1)

    def number(limit):
        """Often with limbs of all zeros or all ones, along which carries run."""
        limbs = [draw.choice([0, 2**32 - 1, draw.getrandbits(32)]) for _ in range(12)]
        return draw.choice([0, 1, limit - 1, *[sum(limb << 32 * n for n, limb in enumerate(limbs)) % limit] * 3])

    yield mixed([0, 0], [0, 0], 0, 0, 0)
    yield mixed([P - 1] * 2, [P - 1] * 2, Q - 1, P - 1, 511)
    for i in (*range(12), 31, 32, 76, 380, 384, 511):
        yield mixed([number(P), number(P)], [number(P), number(P)], number(Q), number(P), i)


@pytest.mark.slow
def test_a_shared_key_is_the_published_pairing(built):
    point = oracle.normalize(oracle.multiply(oracle.G1, pow(12345, -1, Q)))
    twisted = fp(*(value for coordinate in oracle.normalize(oracle.G2) for value in coordinate.coeffs))
    expected = fp(*(int(value, 16) for value in vector("pairing/bls12_381_generators.json")["e_cubed"]))
    assert output(built, b"k" + fq(12345) + fp(*point) + twisted) == expected


def test_a_pairing_takes_one_path_for_all_secrets(built):
    point = fp(*oracle.normalize(oracle.G1), *(v for each in oracle.normalize(oracle.G2) for v in each.coeffs))
    first, second = (pairc.run_firmware(built.path, input=b"k" + fq(k) + point) for k in (0, Q // 3))
    assert (first.path, first.cycles) == (second.path, second.cycles)
    assert first.output == fp(1, *[0] * 11) != second.output


def test_every_kernel_agrees_with_plain_integers(built):
    input, expected = map(b"".join, zip(*mixed_cases(), strict=True))
    assert output(built, input) == expected


@pytest.fixture
def watched(monkeypatch):
    """Runs firmware, and gives the address of each block and each access, and the data memory at the end."""
    cores, addresses = [], []

    class Watched(system.core.Core):
        def __init__(self, *arguments):
            # The same garbage, whatever the entropy.
            super().__init__(*arguments[:-2], seed=0, code_memory=arguments[-1])
            self._unicorn.hook_add(unicorn.UC_HOOK_BLOCK, lambda core, address, *_: addresses.append(address))
            accesses = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
            self._unicorn.hook_add(accesses, lambda core, kind, address, *_: addresses.append(address))
            cores.append(self._unicorn)

    monkeypatch.setattr(system.chip, "Core", Watched)

    def watch(built, input, seed):
        addresses.clear()
        output(built, input, seed=seed)
        return list(addresses), bytes(cores[-1].mem_read(DATA_MEMORY.start, len(DATA_MEMORY)))

    return watch


@pytest.mark.parametrize("mode", ["mixed", "masked"])
def test_secrets_decide_no_address_and_leave_no_trace(built, watched, mode):
    inputs = [b"d" + fq(k) for k in (0, Q - 1, 7**80)]
    if mode == "mixed":
        inputs = [input[:-48] + fp(6) for input, _ in mixed_cases()][:5]
    (addresses, memory), *others = (watched(built, input, seed) for seed, input in enumerate(inputs))
    assert sum(address in DATA_MEMORY for address in addresses) > 10_000
    for other_addresses, other_memory in others:
        assert other_addresses == addresses
        assert other_memory == memory


@pytest.mark.parametrize(("rounds", "place"), [(0, 0), (1, 3), (2, 0), (9, 2)])
def test_loops_branches_and_indices(built, rounds, place):
    start = [3**200, 5**150, 7**100, P - 1]
    xs = list(start)
    for n in range(rounds):
        if n % 2:
            xs = [*xs[1:], xs[0]]
        else:
            xs[place] *= xs[0]
        xs = [xs[1], xs[0], xs[3], xs[3] + xs[2]]
    assert output(built, b"s" + fp(*start, rounds, place)) == fp(*xs, start[place])


@pytest.mark.parametrize("beyond", [0, 1, 2**16, 2**32, 2**352])
def test_a_limit_that_is_passed_is_a_fault(built, beyond):
    """A number that is far beyond has the low limb of a valid one."""
    index, count, position = (beyond + (1 if beyond > 1 else limit) for limit in (4, 2**16, 512))
    inputs = [
        b"s" + fp(1, 2, 3, 4, 1, index),
        b"s" + fp(1, 2, 3, 4, count, 0),
        mixed([1, 2], [3, 4], 5, 6, position)[0],
    ]
    for input in inputs:
        assert pairc.run_firmware(built.path, input=input).status == PAIRC_FAULT


@pytest.mark.parametrize("count", [0, 1, 50])
def test_streams(built, count):
    sums = [25 + sum(7**n * -n for n in range(end)) for end in range(count + 1)]
    elements = (value for n in range(count) for value in (7**n, -n))
    assert output(built, b"r" + fp(5, *elements)) == fp(*sums[1:], -sums[-1])


def test_arrays_that_the_coprocessor_would_stream(built):
    xs = [pow(7, n, Q) for n in range(300)]
    assert output(built, b"l" + fq(*xs)) == fq(*(x * x for x in xs))


def test_shares_and_random_inputs_are_fresh(built):
    outputs = [output(built, b"d" + fq(99), seed=seed) for seed in range(4)]
    assert {each[48:80] for each in outputs} == {fq(99)}
    for values, limit in (({each[:48] for each in outputs}, Q), ({each[80:] for each in outputs}, P)):
        assert len(values) == 4
        assert all(limit >> 16 < int.from_bytes(value) < limit for value in values)


# `masked` adds up its shares on purpose, to show that they are those of its input.
@pytest.mark.filterwarnings("ignore:.*shares 0 and 1 of `k`:pairc.PaircWarning")
def test_the_same_c_gives_the_same_on_the_coprocessor(built, tmp_path):
    for name in NAMES:
        (tmp_path / f"{name}.h").write_text(c_header(pairc.compile(SOURCE, program=name, validate=False).image))
    elf = build(tmp_path, (HERE / "main.c").read_text())
    assert output(built, b"e") == b"30130400"
    cases = [input for input, _ in mixed_cases()]
    input = b"".join([b"e", b"d" + fq(99), *cases, b"r" + fp(*range(7))])
    assert pairc.run_firmware(elf, input=input).output == output(built, input)


@pytest.mark.slow
@pytest.mark.parametrize(("cc", "name"), [(GCC, "main.c"), (GCC, "main.cpp"), (None, "main.cpp")])
def test_other_compilers_and_cpp(programs, tmp_path, cc, name):
    input, expected = list(mixed_cases())[-1]
    assert output(link(tmp_path, programs, cc, name), input) == expected


def test_programs_share_kernels_and_working_memory(programs, built):
    assert built.code_bytes < sum(each.code_bytes for each in programs.values()) - 5000
    variables = 300 * 32 + 2000
    assert built.data_bytes < programs["shared_key"].data_bytes + variables


def command(*arguments):
    return CliRunner().invoke(main, ["compile", "--software", *map(str, arguments)], catch_exceptions=False)


def test_the_command_writes_what_the_api_gives(programs, tmp_path):
    printed = json.loads(command(SOURCE, "--program", "mixed", "-o", tmp_path, "--json").stdout)
    assert printed == {"code_bytes": programs["mixed"].code_bytes, "data_bytes": programs["mixed"].data_bytes}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mixed.h", "mixed.o"]
    assert (tmp_path / "mixed.o").read_bytes() == programs["mixed"].object_file


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["polynomial"], "software is compiled from a `.pair` file"),
        (["large.pair"], "error: as software, `large` needs"),
    ],
)
def test_refusals(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    body = "var xs = [x; 1400]; xs[i] = x * x; y = xs[j];"
    Path("large.pair").write_text(f"use bls12_381;\nprogram large(x: Fp, i: Word, j: Word) -> (y: Fp) {{ {body} }}")
    result = command(*arguments)
    assert (result.exit_code, Path("build").exists()) == (1, False)
    assert message in result.stderr


def test_a_sum_of_words_is_a_whole_word_where_their_modulus_is_shorter(tmp_path):
    """The validator refuses code that reads a limb which holds nothing of use."""
    source = "use p256; program f(a: Word, b: Word) -> (high: Word) { high = (a - b) >> 200; }"
    (tmp_path / "f.pair").write_text(source)
    assert pairc.compile_software(tmp_path / "f.pair", strict=True).write(tmp_path)
