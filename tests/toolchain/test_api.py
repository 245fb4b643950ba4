import pytest

import pairc
from pairc.isa import load_machine

DOUBLER = """
.input xs: Fq, stream
.input seed: Fp[2], secret
.input mask: Fp, random
.output ys: Fq, stream
.output same: Bool
    equal seed, seed + 1
    flag same
    modulus 1
again:
    receive m1[0], xs
    branchnot done
    double m1[0], m1[0]
    send m1[0], ys
    jump again
done:
    halt
"""
P, Q = load_machine().moduli


@pytest.fixture
def doubler(tmp_path):
    (tmp_path / "doubler.s").write_text(DOUBLER)
    return pairc.assemble(tmp_path / "doubler.s")


def test_streams_and_an_input_named_like_an_option(doubler):
    result = doubler.run({"seed": (3, "0x3")}, xs=[1, Q - 1], seed=5)
    assert result.integers == {"ys": [2, Q - 2], "same": True}
    assert result["ys"][0] == f"0x{2:064x}"
    assert (result.additions, doubler.cost().additions) == (2, 1)
    assert doubler.run({"seed": (3, 4)}, xs=[]).outputs == {"ys": [], "same": False}


def test_every_bad_input_is_reported_at_once(doubler):
    with pytest.raises(pairc.PaircError) as caught:
        doubler.run({"seed": (0, P)}, xs=1, other=2)
    assert [each.message for each in caught.value.diagnostics] == [
        "the program has no input `other`",
        "the input `xs` must be a list of values of Fq",
        "the input `seed[1]` is too large for Fp",
    ]


def test_trusted_inputs_may_be_unreduced(doubler):
    assert doubler.run({"seed": (P, P)}, xs=[], trust_inputs=True)["same"] is True


def test_an_image_moves_to_any_machine_that_it_fits(doubler, tmp_path):
    path = doubler.write(tmp_path / "out")[-1]
    assert pairc.load(path).image == doubler.image
    transfers = doubler.cost().transfers
    slower = pairc.load(path, settings={"slow-multiplier.transfer": doubler.machine.transfer_cycles + 10})
    assert slower.cost().cycles == doubler.cost().cycles + 10 * transfers
    assert pairc.load(path, machine=load_machine(timing="slow-memory")).machine.timing == "slow-memory"
    for options, message in [
        ({"settings": {"instructions": 8}}, "9 instruction words, and the machine holds 8"),
        ({"settings": {"moduli.q": "7"}}, "a machine with other `moduli`"),
        ({"defines": {"N": 1}}, "no constants left"),
    ]:
        with pytest.raises(pairc.PaircError, match=message):
            pairc.compile(path, **options)
