"""Power traces against a model in plain Python, t against scipy's, and the verdicts on the shipped programs."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from py_ecc import optimized_bls12_381 as py_ecc
from scipy.stats import ttest_ind

import pairc
from pairc.isa import PaircError
from pairc.simulator import random_program, start
from pairc.simulator.engines.native.replay import FLAG, RUNS, Kind
from pairc.simulator.leakage.chunks import Bench, Experiment, pack
from pairc.simulator.leakage.microcoded_recording import MicrocodedRecording
from pairc.simulator.leakage.sampling import samples
from support.leakage import MACHINE, PLAIN, SHARED, leak
from support.programs import compiled, shipped


def modelled_trace(image, inputs):
    """The documented model, on the reference engine's events. It leaves out what the host and the branches do."""
    trace, buses = [], {}

    def drive(bus, word):
        changed, buses[bus] = buses.get(bus, 0) ^ word, word
        return changed.bit_count()

    for record in start(image, inputs, trust_inputs=True, seed=0).records():
        flag, same = record.before.flag, True
        for event in record.events:
            if event.unit == "host":
                continue
            sample = drive("memory", event.new) if event.source else sum(map(drive, "ab", event.operands))
            operation, old, new = record.instruction.form.operation, event.old, event.new
            if operation in ("index", "indexback", "loopword"):
                new = new if event.source else event.operands[0] % (1 << (16 if operation == "loopword" else 9))
                old = old if event.source else new ^ (1 << drive("steering", new)) - 1
            elif event.target is None:
                same = same and event.operands[0] == (*event.operands, 0)[1]
                old, flag = flag, same if operation in ("equal", "zero") else record.after.flag
                new = flag
            trace.append(sample + new.bit_count() + (old ^ new).bit_count())
    return trace


@pytest.mark.parametrize("seed", range(3))
def test_every_opcode_gives_the_samples_of_the_model(seed):
    image = random_program(MACHINE, seed)
    generator = random.Random(seed)
    ports = image.program.signature.inputs
    inputs = pairc.Executable(image, MACHINE, Path()).default_inputs() | {
        port.name: next(samples(port.type, generator)) for port in ports if port.address is not None
    }
    tape = MicrocodedRecording(MACHINE, image, inputs).tape
    bench = Bench(Experiment(pack(tape), image.program.signature, inputs, 0, 0, False, None))
    sums, kept = np.zeros((bench.points, 2), np.int64), np.zeros((bench.points, RUNS), np.int16)
    bench.measure([inputs], random.Random(0), sums, kept)
    kinds, targets = np.frombuffer(tape.operations, np.uint32).reshape(-1, 6).T[:2]
    by_unit = (kinds != Kind.HOST) & (kinds != Kind.BRANCH) & ~((kinds == Kind.LITERAL) & (targets == FLAG))
    assert kept[by_unit, 0].tolist() == modelled_trace(image, inputs)
    assert set(kinds) == set(Kind) - {Kind.PLAIN_MULTIPLY, Kind.DIFFERENCE, Kind.DIGIT, Kind.MAP}


def test_t_agrees_with_scipy_on_the_exported_traces(tmp_path):
    leakage = leak(PLAIN, traces=1100, noise=7.5)
    leakage.export(tmp_path / "all.npy", 5000)
    leakage.export(tmp_path / "some.npy", 6)
    traces = np.load(tmp_path / "all.npy").astype(float)
    assert traces.shape[:2] == (550, 2)
    assert np.allclose(leakage.t, ttest_ind(traces[:, 0], traces[:, 1], equal_var=False).statistic)
    assert np.array_equal(np.load(tmp_path / "some.npy"), traces[:3])
    assert traces[:, 0].std(axis=0) == pytest.approx(7.5, rel=0.15)


def test_a_leak_is_named_by_its_line():
    leakage = leak(PLAIN, k=0)
    assert leakage.leaks
    assert leakage.max_t == leakage.lines[0].max_t > 4.5
    assert sorted(line.location.line for line in leakage.lines) == [3, 4]
    assert leakage.parts["input"].points == 2


def test_chance_passes_the_threshold_but_not_in_both_halves():
    leakage = leak(".input k: Fp, secret / loop 200 / clear m2[1], 250 / next", traces=40, noise=50)
    assert leakage.max_t > 4.5
    assert not leakage.leaks


def test_one_share_straight_after_the_other_leaks():
    apart = f"{SHARED} / move ra, k / move ra, a / move ra, k + 1"
    assert not leak(apart, k=0).leaks
    assert leak(apart, k=0, fixed_randomness=True).leaks
    assert leak(f"{SHARED} / move ra, k / move ra, k + 1", k=0).leaks
    assert leak(f"{SHARED} / copy m1[0], k, 2", k=0).leaks


def test_the_difference_of_means_shows_one_bit():
    text = ".input k: Fp, secret / .input a: Fp / bit k, 7 / literal rb, 0 / literal ra, 511 / select m1[0], ra, rb"
    assert leak(text, bit=7).parts["computation"].max_difference == pytest.approx(2 * 9, abs=3)
    assert leak(text, bit=7).leaks
    assert not leak(text, bit=8).leaks


def test_streams_are_measured():
    text = (
        ".input ks: Fp, secret, stream / more: receive m1[0], ks / branchnot end / square rr, m1[0] / jump more / end:"
    )
    leakage = leak(text, ks=[1, 2, 3])
    assert leakage.leaks
    assert leakage.parts["input"].points == 3


def test_random_points_lie_in_their_group():
    (port,) = [port for port in shipped("pairing").image.program.signature.inputs if port.secret]
    drawn = list(islice(samples(port.type, random.Random(1)), 3))
    assert len({tuple(words) for words in drawn}) == 3
    point = (py_ecc.FQ2(drawn[2][:2]), py_ecc.FQ2(drawn[2][2:]), py_ecc.FQ2.one())
    assert py_ecc.is_on_curve(point, py_ecc.b2)
    assert py_ecc.is_inf(py_ecc.multiply(point, py_ecc.curve_order))


@pytest.mark.parametrize("name", ["g1_mul", "pairing"])
def test_the_plain_programs_are_flagged(name):
    assert shipped(name).leak(traces=100, jobs=1).leaks


@pytest.mark.slow_except("g1_mul_dpa-2000")
@pytest.mark.parametrize(("name", "traces"), [("g1_mul_dpa", 2000), ("pairing_dpa", 1000)])
def test_the_protected_programs_are_flagged_only_with_their_randomness_fixed(name, traces):
    leakage = shipped(name).leak(traces=traces)
    assert not leakage.leaks
    assert leakage.parts["input"].points + leakage.parts["output"].points < 250
    assert shipped(name).leak(traces=100, fixed_randomness=True, jobs=1).leaks


@pytest.mark.parametrize(("ending", "leaks"), [("q", True), ("unmasked(q)", False)])
def test_a_point_of_g2_is_unmasked_without_two_summands_of_a_coordinate(ending, leaks):
    ports = "(secret shared: SharedG2, random mask: Fp2) -> (r: G2)"
    body = f"let q = double(randomised(shared, mask)); r = {ending};"
    leakage = compiled(f"use bls12_381.masking; program test{ports} {{ {body} }}").leak(traces=6000, seed=1, jobs=1)
    assert any("to_wire" in line.functions or "unmasked" in line.functions for line in leakage.lines) == leaks


def test_the_scalar_of_double_and_add_is_recovered_through_noise():
    recovery = shipped("g1_mul_paper").leak(traces=40, noise=20, seed=3, jobs=1).recover()
    assert recovery.guess == recovery.true
    assert recovery.true.bit_length() > 240


def test_recovery_fails_against_a_split_scalar():
    assert shipped("g1_mul_dpa").leak(traces=40, jobs=1).recover().right_bits < 170


def test_results_do_not_depend_on_where_the_chunks_run():
    from distributed import LocalCluster

    expected = leak(PLAIN, traces=3000, noise=2).t
    assert np.array_equal(leak(PLAIN, traces=3000, noise=2, jobs=2).t, expected)
    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(leak(PLAIN, traces=3000, noise=2, executor=threads, jobs=3).t, expected)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        remote = leak(PLAIN, traces=3000, noise=2, executor=cluster.scheduler_address, jobs=None)
    assert np.array_equal(remote.t, expected)
    assert not np.array_equal(leak(PLAIN, traces=3000, noise=2, seed=1).t, expected)


def test_an_interrupted_campaign_resumes_and_can_be_extended(tmp_path):
    def interrupt(done):
        if done == 1500:
            raise KeyboardInterrupt

    state, seen = tmp_path / "state.npz", []
    with pytest.raises(KeyboardInterrupt):
        leak(PLAIN, traces=3000, noise=2, state=state, progress=interrupt)
    resumed = leak(PLAIN, traces=4000, noise=2, state=state, progress=seen.append)
    assert seen == [2000, 2500, 3000, 3500, 4000]
    assert np.array_equal(resumed.t, leak(PLAIN, traces=4000, noise=2).t)


def test_a_state_that_does_not_fit_is_refused_and_kept(tmp_path):
    state = tmp_path / "state.npz"
    leak(PLAIN, state=state)
    whole = state.read_bytes()
    for options, message in [({"seed": 1}, "other options"), ({"a": 2}, "other inputs"), ({"traces": 600}, "first of")]:
        with pytest.raises(PaircError, match=message):
            leak(PLAIN, state=state, **options)
    assert state.read_bytes() == whole
    for damaged in (b"", b"text", whole[:-40], whole[:900] + bytes(64) + whole[964:]):
        state.write_bytes(damaged)
        with pytest.raises(PaircError, match=r"state\.npz: error: this is not the state"):
            leak(PLAIN, state=state)
    np.savez(state, pairc_leak_format=3)
    with pytest.raises(PaircError, match="stored in format 3"):
        leak(PLAIN, state=state)
    with pytest.raises(PaircError, match="cannot read the file"):
        leak(PLAIN, state=tmp_path)


def test_format_2_stands_for_the_same_samples_for_ever(tmp_path):
    leak(f".microcode own / .program t / {PLAIN}", traces=40, noise=1, state=tmp_path / "state.npz")
    with np.load(tmp_path / "state.npz") as stored:
        assert (int(stored["pairc_leak_format"]), str(stored["rule"])) == (2, "terms")
        assert (str(stored["identity"])[:16], int(stored["sums"].sum())) == ("4827bbc0478e137e", 88382012)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (".input a: Fp / move rr, a", {}, "has no secret input"),
        (".input k: Fp, secret / bit k, 0 / branch on / on:", {}, r"t\.s:3.*take different paths"),
        (".input k: Fp, secret / index k, 0", {}, r"t\.s:2.*take different paths"),
        (PLAIN, {"traces": 39}, "number of traces"),
        (PLAIN, {"noise": float("nan")}, "the noise must be"),
        (PLAIN, {"jobs": 0}, "number of jobs"),
        (PLAIN, {"bit": 381}, "bits 0 to 380"),
        (PLAIN, {"bit": 0, "secret": "a"}, "one secret input that is a single word"),
        (PLAIN, {"b": 1}, "no input `b`"),
        (PLAIN, {"executor": "nonsense://x"}, "cannot reach a Dask scheduler"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(PaircError, match=message):
        leak(text, **options)


def test_a_secret_that_cannot_be_drawn_is_refused():
    with pytest.raises(PaircError, match="cannot draw a random Jubjub"):
        compiled("program t(secret p: Jubjub) -> (r: Jubjub) { r = -p; }").leak()


@pytest.mark.parametrize(("name", "magic"), [("t.png", b"\x89PNG"), ("t.svg", b"<?xml"), ("t.pdf", b"%PDF")])
def test_plots_are_reproducible(tmp_path, name, magic):
    leakage = leak(PLAIN, bit=3, traces=40)
    leakage.plot(tmp_path / name)
    first = (tmp_path / name).read_bytes()
    leakage.plot(tmp_path / name)
    assert first.startswith(magic)
    assert (tmp_path / name).read_bytes() == first
