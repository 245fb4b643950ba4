"""Holds each program of examples/ against arkworks or plain integers, in the simulator and in firmware.

Run as a script, it writes the examples' input files.
"""

import hashlib
import json
from pathlib import Path

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar
from py_ecc import bn128

import pairc
from support.groups import JUBJUB, P, Q
from support.pairing_curves import encoded
from support.programs import compiled, shipped
from support.vectors import vector

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
JUBJUB_ORDER = 0x0E7DB4EA6533AFA906673B0101343B00A6682093CCC81082D0970E5ED6F72CB7
VALID, INVALID = {"ok": True}, {"ok": False}


def number(label):
    return int.from_bytes(hashlib.sha256(label.encode()).digest()) % Q


def numbers(*values):
    return b"".join(value.to_bytes(32) for value in values)


def compressed(point):
    return bytes(point.to_compressed_bytes())


def flipped(encoding, mask):
    return bytes([encoding[0] ^ mask]) + encoding[1:]


# Each of the next three gives a program's inputs, and the same case as its firmware reads it.


def groth16(statement=(35, 3), a=None, **replaced):
    """Whoever knows the key's logarithms can make a proof of (35, 3) without a circuit."""
    alpha, beta, gamma, delta, constant, *bases = map(number, ["alpha", "beta", "gamma", "delta", "0", "1", "2"])
    a, b = number("a") if a is None else a, number("b")
    c = (a * b - alpha * beta - (constant + 35 * bases[0] + 3 * bases[1]) * gamma) * pow(delta, -1, Q) % Q
    alpha, constant, a, c, *bases = (G1Point() * Scalar(each) for each in (alpha, constant, a, c, *bases))
    beta, gamma, delta, b = (G2Point() * Scalar(each) for each in (beta, gamma, delta, b))
    inputs = constant + bases[0] * Scalar(35) + bases[1] * Scalar(3)
    assert GT.pairing(a, b) == GT.multi_pairing([alpha, inputs, c], [beta, gamma, delta])

    key = {"alpha": alpha, "beta": beta, "gamma": gamma, "delta": delta, "constant": constant}
    proof = {
        name: replaced.get(f"{name}_bytes", bytes)(compressed(each))
        for name, each in zip("abc", (a, b, c), strict=True)
    }
    values = {
        "key": {name: compressed(each).hex() for name, each in key.items()}
        | {"bases": [compressed(each).hex() for each in bases]},
        "statement": {"inputs": list(statement)},
        "proof": {name: each.hex() for name, each in proof.items()},
    }
    points = b"".join(bytes(each.to_xy_bytes_be()) for each in (*key.values(), *bases))
    return values, points + numbers(*statement) + b"".join(proof.values())


def schnorr(message=b"pay 10", secret=None, tamper=lambda x, y, s: (x, y, s), key=None):
    """The signature is always of `pay 10`."""
    secret, nonce = number("secret") if secret is None else secret, number("nonce")
    own_key, r = (tuple(JUBJUB.multiply(each, JUBJUB.generator).values()) for each in (secret, nonce))
    key = key or own_key

    def challenge(r, message):
        return int.from_bytes(hashlib.sha256(numbers(*r, *key) + message).digest())

    x, y, s = tamper(*r, (nonce + challenge(r, b"pay 10") * secret) % JUBJUB_ORDER)
    values = {
        "key": {"x": hex(key[0]), "y": hex(key[1])},
        "challenge": hex(challenge((x, y), message)),
        "signature": {"x": hex(x), "y": hex(y), "s": hex(s)},
    }
    return values, numbers(*key, x, y, s) + message


def bls_share(signer):
    """That of signer 0 is the group's signature."""
    secret = sum(number(f"term {power}") * signer**power for power in range(3)) % Q
    return compressed(G2Point.hash_to_curve(b"pay 10", b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_") * Scalar(secret))


def threshold(signers=(1, 4, 5), last=bytes):
    shares = [(signer, change(bls_share(signer))) for signer, change in zip(signers, (bytes, bytes, last), strict=True)]
    values = {"shares": [{"signer": signer, "signature": share.hex()} for signer, share in shares]}
    return values, b"".join(numbers(signer) + share for signer, share in shares)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The outputs of a case, once the firmware has agreed with them. `refused` names an input that is not valid."""
    built = {}

    def outputs(example, refused=None, **changes):
        name = example.__name__
        if name not in built:
            program, folder = shipped(str(EXAMPLES / name / f"{name}.pair")), tmp_path_factory.mktemp(name)
            program.check()
            program.write(folder)
            main = [EXAMPLES / name / "main.c"]
            built[name] = program, pairc.build_firmware(main, folder / "main.elf", include=[folder], flags=["-Werror"])
        (program, firmware), (values, console) = built[name], example(**changes)
        if refused:
            with pytest.raises(pairc.PaircError, match=f"`{refused}"):
                program.run(values, trust_inputs=True)
        result = INVALID if refused else program.run(values).outputs
        chip = pairc.run_firmware(firmware.path, input=console)
        shown = result.get("signature", "valid").removeprefix("0x") if result["ok"] else "invalid"
        assert (chip.status, chip.output) == (int(not result["ok"]), f"{shown}\n".encode())
        return result

    return outputs


def test_groth16(run):
    assert run(groth16) == run(groth16, a=0) == VALID
    assert run(groth16, statement=(35, 4)) == run(groth16, statement=(3, 35)) == INVALID
    run(groth16, statement=(35 + Q, 3), refused="statement")
    for name in ("a_bytes", "b_bytes", "c_bytes"):
        assert run(groth16, **{name: lambda point: flipped(point, 0x20)}) == INVALID
    # Bad bytes decompress to infinity, for which this equation holds.
    assert run(groth16, a=0, a_bytes=lambda point: flipped(point, 0x20)) == INVALID


def snarkjs_case(folder, p, change):
    """The console's bytes for the vector's key, statement and proof, once `change` has seen the last two."""
    key, proof, public = (vector(f"groth16/{folder}/{name}.json") for name in ("verification_key", "proof", "public"))

    def words(point):
        return [int(word) for each in point[:2] for word in (each if isinstance(each, list) else [each])]

    points = [key["vk_alpha_1"], key["vk_beta_2"], key["vk_gamma_2"], key["vk_delta_2"], *key["IC"]]
    console = b"".join(word.to_bytes(-(-p.bit_length() // 8)) for point in points for word in words(point))
    statement, a, b, c = change(int(public[0]), *(encoded(words(proof[f"pi_{name}"]), p) for name in "abc"))
    return console + numbers(statement) + a + b + c


@pytest.mark.parametrize(
    ("library", "folder", "p", "q"),
    [("bls12_381", "bls12-381", P, Q), ("bn254", "bn254", bn128.field_modulus, bn128.curve_order)],
    ids=["bls12_381", "bn254"],
)
def test_groth16_verifies_a_real_proof_as_firmware_on_universal(tmp_path, library, folder, p, q):
    source = (EXAMPLES / "groth16" / "groth16.pair").read_text(encoding="utf-8")
    (tmp_path / "groth16.pair").write_text(source.replace("\nuse bls12_381;", f"\nuse {library};"), encoding="utf-8")
    pairc.compile(tmp_path / "groth16.pair", machine="universal", defines={"INPUTS": 1}, strict=True).write(tmp_path)
    main = [EXAMPLES / "groth16" / "main.c"]
    firmware = pairc.build_firmware(main, tmp_path / "main.elf", include=[tmp_path], flags=["-Werror"])

    def verdict(change):
        return pairc.run_firmware(firmware.path, input=snarkjs_case(folder, p, change), machine="universal").output

    assert verdict(lambda x, a, b, c: (x, a, b, c)) == b"valid\n"
    for change in (
        lambda x, a, b, c: (x + 1, a, b, c),
        lambda x, a, b, c: (x + q, a, b, c),
        lambda x, a, b, c: (x, c, b, a),
        lambda x, a, b, c: (x, a, flipped(b, 0x40), c),
    ):
        assert verdict(change) == b"invalid\n"


@pytest.mark.parametrize(
    ("library", "folder", "options", "q"),
    [("bls12_381", "bls12-381", {}, Q), ("bn254", "bn254", {"machine": "universal"}, bn128.curve_order)],
    ids=["bls12_381", "bn254"],
)
def test_the_files_of_snarkjs_are_read_as_they_are(library, folder, options, q):
    source = (EXAMPLES / "groth16" / "snarkjs.pair").read_text(encoding="utf-8")
    program = compiled(source.replace("\nuse bls12_381;", f"\nuse {library};"), validate=False, **options)
    key, proof, public = (vector(f"groth16/{folder}/{name}.json") for name in ("verification_key", "proof", "public"))
    files = {"key": key, "proof": proof, "public": public}
    assert program.run(files).outputs == VALID
    assert program.run(files, public=[int(public[0]) + 1]).outputs == INVALID
    assert program.run(files, proof=proof | {"pi_c": ["0", "1", "0"]}).outputs == INVALID
    for name, value in (("public", [int(public[0]) + q]), ("proof", proof | {"pi_a": ["1", "1", "1"]})):
        with pytest.raises(pairc.PaircError, match=f"`{name}"):
            program.run(files | {name: value}, trust_inputs=True)


def test_schnorr(run):
    assert run(schnorr) == VALID
    assert run(schnorr, message=b"pay 99") == run(schnorr, message=b"pay 10" * 30) == INVALID
    assert run(schnorr, secret=0) == INVALID
    # Unchecked, the key of order 2 would take a signature by the secret 0 for half of all messages.
    for key in ((0, Q - 1), (Q, 1)):
        run(schnorr, secret=0, key=key, refused="key")
    for tamper in (
        lambda x, y, s: (x, y, s + 1),
        lambda x, y, s: (x, y, s + JUBJUB_ORDER),
        lambda x, y, s: (x, y, s + 2**252),
        lambda x, y, s: (Q - x, y, s),
        lambda x, y, s: (x + Q, y, s),
    ):
        assert run(schnorr, tamper=tamper) == INVALID


def test_threshold(run):
    whole = bls_share(0).hex()
    for signers in ((1, 4, 5), (9, Q - 1, 2)):
        result = run(threshold, signers=signers)
        assert (result["ok"], result["signature"].removeprefix("0x")) == (True, whole)
    assert whole not in run(threshold, last=lambda _: bls_share(6))["signature"]
    assert not run(threshold, last=lambda share: flipped(share, 0x80))["ok"]
    assert not run(threshold, signers=(1, 4, 1))["ok"]
    assert not run(threshold, signers=(1, 0, 5))["ok"]
    run(threshold, signers=(1, 4, 5 + Q), refused="shares")


def input_files():
    for example in (groth16, schnorr, threshold):
        values, console = example()
        yield EXAMPLES / example.__name__ / "inputs.json", f"{json.dumps(values, indent=2)}\n".encode()
        yield EXAMPLES / example.__name__ / "console.bin", console


def test_the_input_files_are_the_valid_cases():
    for path, contents in input_files():
        assert path.read_bytes() == contents, path


if __name__ == "__main__":
    for path, contents in input_files():
        path.write_bytes(contents)
