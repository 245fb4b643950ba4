"""The examples of the docs on Edwards curves, against Zcash's vectors and `cryptography`."""

import re
from hashlib import blake2b, sha512
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import pairc
from support.programs import compiled
from support.protocols import flipped
from support.vectors import vector

DOCS = Path(__file__).parents[2] / "docs"
PAGES = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("library.md", "guide/curve.md"))
Q = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001
ORDER = 0x0E7DB4EA6533AFA906673B0101343B00A6682093CCC81082D0970E5ED6F72CB7


def example(name):
    return re.search(rf"file={name}\.pair\n(.*?)```", PAGES, re.DOTALL)[1]


def narrow(source, tmp_path):
    (tmp_path / "t.pair").write_text(source)
    return pairc.compile(tmp_path / "t.pair", settings={"word_bits": 256}, validate=False, strict=True)


def rows(name):
    _, (columns,), *cases = vector(f"jubjub/{name}.json")
    return [dict(zip(columns.split(", "), case, strict=True)) for case in cases]


def little(number):
    return number.to_bytes(32, "little")


def test_ed25519_takes_under_25_lines_and_gives_the_oracles_keys(tmp_path):
    assert example("ed25519").count("\n") < 25
    program = narrow(example("ed25519"), tmp_path)
    for seed in (bytes([number]) * 32 for number in range(6)):
        scalar = int.from_bytes(sha512(seed).digest()[:32], "little") % 2**254 // 8 * 8 + 2**254
        expected = Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw()
        assert program.run({"k": little(scalar)})["key"] == "0x" + expected.hex()


def test_redjubjub_signatures(tmp_path):
    program = narrow(example("redjubjub"), tmp_path)
    assert program.machine.name == "universal"

    def holds(key, message, signature):
        digest = blake2b(signature[:32] + key + message, person=b"Zcash_RedJubjubH").digest()
        return program.run({"key": key, "r": signature[:32], "s": signature[32:], "hash": digest})["ok"]

    for row in rows("sapling_signatures"):
        key, other_key, message, signature, other = (
            bytes.fromhex(row[name]) for name in ("vk", "rvk", "m", "sig", "rsig")
        )
        assert holds(key, message, signature)
        assert holds(other_key, message, other)
        assert not holds(other_key, message, signature)
    assert not holds(key, flipped(message), signature)
    assert not holds(key, message, signature[:32] + little(int.from_bytes(signature[32:], "little") + ORDER))


def test_jubjubs_encoding_on_the_fixed_chip():
    program = compiled("""
        program t(bytes: LittleEndian<32>)
            -> (on_curve: Bool, is_member: Bool, is_jubjub: Bool, again: LittleEndian<32>) {
            let (p, is_point) = decompress(JubjubCurve, bytes);
            (on_curve, is_member, again) = (is_point, in_subgroup(p), compress(p));
            is_jubjub = decompress(Jubjub, bytes)[1];
        }""")
    assert program.machine.name == "bls12-381"
    neutral, sign = little(1), 2**255
    members = [neutral, *(bytes.fromhex(row["ak"]) for row in rows("sapling_key_components")[:4])]
    # The points of the orders 2 and 4; and the negatives of members, moved by the first.
    others = [little(Q - 1), little(0), little(sign)]
    others += [little(Q - int.from_bytes(each, "little") % sign) for each in members[1:]]
    d = -10240 * pow(10241, -1, Q)
    off_the_curve = next(y for y in range(2, 50) if pow((y * y - 1) * (d * y * y + 1), Q // 2, Q) != 1)
    malformed = [little(number) for number in (off_the_curve, Q, Q + 1, sign + 1, sign + Q - 1, 2 * sign - 1)]
    for cases, verdicts in ((members, [True] * 3), (others, [True, False, False]), (malformed, [False, True, False])):
        for encoding in cases:
            again = encoding if verdicts[0] else neutral
            assert list(program.run({"bytes": encoding}).outputs.values()) == [*verdicts, "0x" + again.hex()]


def test_jubjubs_scalars_beside_bls12_381():
    source = """use bls12_381; use jubjub;
        program t(a: JubjubScalar, b: JubjubScalar, p: Jubjub, x: Fp) -> (key: LittleEndian<32>, y: Fp) {
            (key, y) = (compress(a * p + b * p), x * x);
        }"""
    program, row = compiled(source, validate=False), rows("sapling_key_components")[0]
    secret = int.from_bytes(bytes.fromhex(row["ask"]), "little")
    outputs = program.run({"a": ORDER - 1, "b": secret + 1, "p": "generator", "x": 3})
    assert (outputs["key"], outputs.integers["y"]) == ("0x" + row["ak"], 9)
