"""The checker against the engines: what it proves they confirm, and what is planted it finds."""

import pytest

import pairc
from pairc.assembler import assemble
from pairc.isa import PaircError, load_machine
from pairc.simulator import Undecided, check, random_program, run
from pairc.simulator.checker import exploration
from support.engines import mutated
from support.programs import compiled, shipped

MACHINE = load_machine()
PORTS = """.program t
.type Small = word(8)
.type Large = word(60000)
.input k: Fp, secret
.input mask: Fp, random
.input halves: Fp, shares = 2
.input a: Fp
.input small: Small
.input large: Large
.input xs: Fp, stream
.input ys: Fp, stream
.input keys: Fp, stream, secret, length = 3
"""
INPUTS = {"k": [5], "halves": [6], "a": [7], "small": [3], "large": [2000], "keys": [[1], [2], [3]]}


def image_of(body, microcode="nop.ret"):
    text = f"{PORTS}{body}\nhalt\n.microcode t\n.constant seven = 7\nroutine:\n{microcode}\n".replace(" / ", "\n")
    return assemble(text, "t.s")


def simulated(image, length=0, **inputs):
    streams = {"xs": [[n] for n in range(length)], "ys": [[1]] * length}
    return run(image, INPUTS | streams | inputs, trust_inputs=True).counters.cycles


def refusal(body, microcode="nop.ret"):
    """The message, which must stand at the line that is marked `; here`."""
    with pytest.raises(PaircError) as caught:
        check(image_of(body, microcode))
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.source_line.endswith("; here"), diagnostic.render()
    return diagnostic


@pytest.mark.slow_except("g1_mul", "g1_mul_dpa", "hash_to_g1", "pairing", "polynomial")
@pytest.mark.parametrize("name", [name for name in pairc.shipped_programs() if not name.startswith(("bn", "eta_"))])
def test_every_shipped_program_passes_and_takes_the_cycles_that_were_counted(name):
    executable = shipped(name)
    timing = executable.check().timing
    assert timing.is_exact
    assert timing.cycles(1)[0] == executable.cost().cycles


SINKS = {
    "a branch": "bit S, 0 / branch over ; here / over:",
    "an address": "index S, 0 ; here / get m1[5], m1[0], 1",
    "a loop count": "loopword S, over ; here / nop / next / over:",
}


@pytest.mark.parametrize("what", SINKS)
@pytest.mark.parametrize(
    ("route", "place"),
    [
        ("nop", "k"),
        ("mul rr, k, a / move m1[9], rr / literal rr, 1 / copy m2[200], m1[9], 1", "m2[200]"),
        ("zero k / literal ra, 1 / literal rb, 2 / select m1[9], ra, rb", "m1[9]"),
        ("less k, a / flag m1[9] / zero a", "m1[9]"),
        ("clear m1[8], 8 / index small, 0 / put m1[8], k, 1", "m1[15]"),
        ("clear m1[8], 3 / loop 3 / move m1[10], m1[9] / move m1[9], m1[8] / move m1[8], k / next", "m1[10]"),
        ("clear m1[9], 1 / zero a / branch skip / move m1[9], k / skip:", "m1[9]"),
        ("move m1[9], k / overlay 1, on / .overlay 1 / on:", "m1[9]"),
    ],
    ids=["direct", "spill", "select", "flag", "table", "third round", "one arm", "overlay"],
)
def test_a_secret_is_followed_to_where_it_steers(what, route, place):
    assert refusal(f"{route} / {SINKS[what].replace('S', place)}").message.startswith(f"the secret `k` decides {what}")


@pytest.mark.parametrize("what", SINKS)
def test_a_fault_in_microcode_names_the_call_that_gave_it_a_secret(what):
    body = "clear m1[0], 9 / bind m1[0], small, a / micro routine / bind m1[0], k, a / micro routine ; second"
    microcode = f"low m1[8], x[0], 2 / {SINKS[what].replace('S', 'm1[8]')} / nop.ret"
    diagnostic = refusal(body, microcode)
    assert diagnostic.message.startswith(f"the secret `k` decides {what} (at microcode")
    assert diagnostic.notes[0].source_line.endswith("; second")


@pytest.mark.parametrize(("name", "place"), [("mask", "mask"), ("halves", "halves + 1"), ("keys", "m1[0]")])
def test_randomness_shares_and_secret_streams_are_secrets(name, place):
    assert f"the secret `{name}`" in refusal(f"receive m1[0], keys / zero {place} / branch 0 ; here").message


@pytest.mark.parametrize(
    "body",
    [
        ".declassify / low m1[0], k, 2 / loopword m1[0], over / next / over:",
        ".declassify / zero k / branch over / over:",
        ".declassify / copy m1[0], k, 1 / zero m1[0] / branch over / over:",
    ],
)
def test_declassifying_is_honoured_and_listed(body):
    (listed,) = check(image_of(body)).declassified
    assert (listed.location.line, listed.word) == (PORTS.count("\n") + 2, "instruction 0")
    with pytest.raises(PaircError, match="the secret `k`"):
        check(image_of(body.replace(".declassify", "")))


def test_only_the_result_is_declassified():
    assert "`k`" in refusal(".declassify / low m1[0], k, 2 / zero ra / branch 0 ; here").message


def test_a_compiled_declassify_reaches_the_image():
    source = "program t(secret k: Fp, x: Fp) -> (y: Fp) { var z = x;\nif declassify(k == 0) { z = x * x; } y = z; }"
    proof = compiled(source).check()
    assert [each.location.line for each in proof.declassified] == [2]
    costs = sorted(compiled(source).run(k=k, x=2).cycles for k in (0, 1))
    assert list(proof.timing.cycles()) == costs


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("add rr, a, m1[3] ; here", "read of a word that was never written: m1[3]"),
        ("add rr, rb, rb ; here", "never written: an operand in M0"),
        ("zero a / branch over / literal m1[3], 1 / over: zero m1[3] ; here", "never written: m1[3]"),
        ("receive m1[0], xs / zero m1[0] ; here", "never written: m1[0]"),
        (".output r: Fp / halt ; here", "the host reads m2[7] as the output `r`"),
        (".output r: Fp, stream / send m1[0], r ; here", "the host reads m1[0] as the output `r`"),
        ("index small, 0 / get m1[0], m1[57], 1 ; here", "address out of range: m1[64] is past the last of 64"),
        ("bind m1[63], a, a / call f / f: clear d[0], 2 ; here", "address out of range"),
        ("bind c[0], a, a / call f / f: move d[0], a ; here", "write to the constants"),
        ("f: call f ; here", "call stack overflow"),
        ("return ; here", "return with no call in progress"),
        ("f: loop 2 ; here / jump f / next", "loop stack overflow"),
        ("nop / count rr ; here", "no loop is in progress"),
        (".word 0 ; here", "illegal word"),
    ],
)
def test_each_fault_is_located(body, message):
    assert message in refusal(body).message


def test_a_path_that_leaves_the_code_is_found():
    with pytest.raises(PaircError, match="ran past the end"):
        check(image_of("zero a / branch 200"))


def test_a_long_loop_that_cannot_be_summarised_is_followed():
    image = image_of("loop 1500 / zero a / branch on / halt / on: next")
    assert check(image).timing.cycles() == (simulated(image), simulated(image, a=[0]))


def test_the_last_entry_of_a_memory_is_in_range():
    assert check(image_of("index small, 0 / get m1[0], m1[56], 1")).timing.is_exact


def test_a_program_that_cannot_halt_is_refused():
    with pytest.raises(PaircError, match="never halts"):
        check(image_of("again: jump again"))


CHUNKS = """
literal m1[0], 0 / literal m1[1], 1 / literal m1[2], 5 / literal m1[3], 0
more: receive m1[4], xs / branchnot rest / receive m1[5], ys
FILTER
index m1[0], 0 / put m1[59], m1[4], 1 ; here / add m1[0], m1[0], m1[1]
equal m1[0], m1[2] / branchnot more
call flush / literal m1[0], 0 / jump more
rest: call flush / halt
flush: loopword m1[0], done / count rr / index rr, 0 / get m1[6], m1[59], 1 / mul rr, m1[6], k / next
done: return
"""


def test_a_stream_in_chunks_has_an_exact_formula():
    image = image_of(CHUNKS.replace("FILTER", "add m1[3], m1[3], m1[1]"))
    timing = check(image).timing
    assert timing.period == 5
    assert "[n mod 5] + " in str(timing)
    for length in (*range(12), 64, 203):
        assert timing.cycles(length) == (simulated(image, length),) * 2


def test_a_counter_that_public_data_advances_stays_in_range():
    image = image_of(CHUNKS.replace("FILTER", "bit m1[4], 0 / branch more"))
    timing = check(image).timing
    for length in (0, 1, 9, 40):
        least, most = timing.cycles(length)
        assert least <= simulated(image, length) <= most


def test_a_chunk_that_overruns_its_buffer_is_found():
    assert "m1[64]" in refusal(CHUNKS.replace("FILTER", "literal m1[2], 6")).message


def test_a_secret_that_arrives_late_in_a_stream_is_found():
    body = """literal m1[0], 0 / literal m1[1], 1 / literal m1[2], 500 / literal m1[3], 0
    more: receive m1[4], xs / branchnot end / add m1[0], m1[0], m1[1] / less m1[0], m1[2]
    select m1[3], m1[3], k / zero m1[3] / branch more ; here / jump more / end:"""
    assert "`k` decides a branch" in refusal(body).message


@pytest.mark.parametrize(
    ("body", "formula"),
    [
        ("more: receive m1[0], xs / branchnot end / jump more / end:", "3 + 63·n"),
        ("receive m1[0], xs", "62 (but 2 for n = 0)"),
        ("more: receive m1[0], keys / branch more", "189"),
        ("loopword small, o / nop / next / o:", "at least 4; at most 18"),
        ("loop 60000 / loop 60000 / nop / next / next", "7,200,120,002"),
        ("move m1[0], a / more: shr m1[0], m1[0], 1 / zero m1[0] / branchnot more", "at least 13; at most 3,053"),
        ("move m1[0], a / more: square m1[0], m1[0] / zero m1[0] / branchnot more", "at least 222; no upper bound"),
    ],
)
def test_formulas(body, formula):
    assert str(check(image_of(body)).timing) == formula


@pytest.mark.parametrize(
    ("body", "cheapest", "dearest"),
    [
        ("loopword large, o / count rr / mul rr, rr, k / next / o:", {"large": [0]}, {"large": [59999]}),
        (
            "loop 255 / count rr / index rr, 0 / digit rr, a, 1 / zero rr / branch on / square rr, k / on: next",
            {"a": [0]},
            {"a": [2**255 - 1]},
        ),
    ],
)
def test_bounds_are_reached_where_public_data_decides(body, cheapest, dearest):
    image = image_of(body)
    assert check(image).timing.cycles() == (simulated(image, **cheapest), simulated(image, **dearest))


def test_it_gives_up_at_its_limit(monkeypatch):
    monkeypatch.setattr(exploration, "MOST_EFFORT", 5000)
    with pytest.raises(Undecided, match="too long for the check"):
        check(image_of("loop 1000 / loop 1000 / loop 1000 / nop / next / next / next"))


def test_what_passes_runs_without_a_fault_in_the_time_given(monkeypatch):
    monkeypatch.setattr(exploration, "MOST_EFFORT", 100_000)
    passed = refused = 0
    programs = [random_program(MACHINE, seed) for seed in range(4)]
    for seed in range(60):
        image = mutated(MACHINE, programs[seed % 4], seed, 0.004)
        try:
            least, most = check(image).timing.cycles()
        except PaircError:
            refused += 1
            continue
        passed += 1
        assert least <= run(image, {}, engine="reference", seed=seed).counters.cycles <= (most or 1 << 60)
    assert passed >= 8
    assert refused >= 8
