"""Oracles for BLS signatures and Boneh–Franklin encryption, on arkworks. All values are bytes, as on the wire."""

import hmac
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import count

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar
from py_ecc.bls.hash import expand_message_xmd

from .groups import Q

BASIC, AUGMENTED, POP = range(3)


def secret_key(seed):
    return (int.from_bytes(sha256(repr(seed).encode()).digest()) % Q).to_bytes(32)


def total(points):
    group = G1Point if len(points[0]) == 48 else G2Point
    return sum(map(group.from_compressed_bytes, points), group.identity()).to_compressed_bytes()


def infinity(size):
    return b"\xc0".ljust(size, b"\0")


def outside_subgroup(size):
    """A point of the curve."""
    group = G1Point if size == 48 else G2Point
    for x in range(1, 100):
        encoded = (1 << 8 * size - 1 | x).to_bytes(size)
        with suppress(ValueError):
            if not group.from_compressed_bytes_unchecked(encoded).is_in_subgroup():
                return encoded
    raise AssertionError


def signers(keys, messages):
    """A stream for `AGGREGATE_VERIFY`."""
    return b"".join(key + bytes([len(message)]) + message for key, message in zip(keys, messages, strict=True))


# An operation for `Firmware`. It takes the scheme, the signature, and the room for remembering messages.
AGGREGATE_VERIFY = """
static uint64_t seen[1250];
uint8_t key[{NAME}_KEY_SIZE], length, message[255];
bls_verifier verifier;
{name}_aggregate_verify_begin(&verifier, number(0), in[1], seen, number(2));
while (host_read(key, sizeof key) && host_read(&length, 1))
    {name}_aggregate_verify_next(&verifier, key, message, host_read(message, length));
return {name}_aggregate_verify_finish(&verifier);
"""


@dataclass(frozen=True)
class Placement:
    """Which group has the keys. `suffix` is that of the protocols' names."""

    suffix: str
    keys: type
    signatures: type
    key_size: int
    signature_size: int

    def spelt(self, protocol, code):
        """C, with `{name}` and `{NAME}` filled in."""
        name = protocol + self.suffix
        return code.replace("{name}", name).replace("{NAME}", name.upper())

    def public_key(self, secret):
        return (self.keys() * Scalar.from_be_bytes(secret)).to_compressed_bytes()

    def tag(self, purpose, scheme):
        suite = f"BLS12381G{self.signature_size // 48}_XMD:SHA-256_SSWU_RO"
        return f"BLS_{purpose}_{suite}_{('NUL', 'AUG', 'POP')[scheme]}_".encode()

    def sign(self, scheme, secret, message, purpose="SIG"):
        prefix = self.public_key(secret) if scheme == AUGMENTED else b""
        point = self.signatures.hash_to_curve(prefix + message, self.tag(purpose, scheme))
        return (point * Scalar.from_be_bytes(secret)).to_compressed_bytes()

    def prove_possession(self, secret):
        return self.sign(POP, secret, self.public_key(secret), "POP")

    def encrypt(self, master_key, identity, message, sigma):
        r = _derive_r(sigma, message)
        hashed = self.signatures.hash_to_curve(identity, self.tag("SIG", BASIC)) * Scalar.from_be_bytes(r)
        pad = _shared_pad(master_key, hashed.to_compressed_bytes())
        return self.public_key(r) + _xor(sigma, pad) + _xor(message, sha256(b"IBE-H4" + sigma).digest())

    def decrypt(self, identity_key, ciphertext):
        point, masked = ciphertext[: self.key_size], ciphertext[self.key_size :]
        sigma = _xor(masked[: len(masked) // 2], _shared_pad(identity_key, point))
        message = _xor(masked[len(sigma) :], sha256(b"IBE-H4" + sigma).digest())
        assert self.public_key(_derive_r(sigma, message)) == point
        return message

    def seal(self, master_key, identity, payload):
        file_key = b"sixteen byte key"
        return _sealed(self.encrypt(master_key, identity, file_key, bytes(range(16))), file_key, payload)

    def open(self, identity_key, sealed):
        header, body = sealed[: self.key_size + 32], sealed[self.key_size + 32 : -32]
        file_key = self.decrypt(identity_key, header)
        payload = _sealed(header, file_key, body)[len(header) : -32]
        assert _sealed(header, file_key, payload) == sealed
        return payload


LONG, SHORT = Placement("", G1Point, G2Point, 48, 96), Placement("_short", G2Point, G1Point, 96, 48)


def _xor(data, pad):
    return bytes(a ^ b for a, b in zip(data, pad, strict=False))


def _shared_pad(*points):
    p, q = sorted(points, key=len)
    value = GT.pairing(G1Point.from_compressed_bytes(p), G2Point.from_compressed_bytes(q))
    return sha256(b"IBE-H2" + bytes.fromhex(str(value))[::-1]).digest()


def _derive_r(sigma, message):
    seed = sha256(b"IBE-H3" + sigma + message).digest()
    digests = (sha256(i.to_bytes(2, "little") + seed).digest() for i in count(1))
    return next(r for r in (bytes([each[0] >> 1]) + each[1:] for each in digests) if int.from_bytes(r) < Q)


def _sealed(header, file_key, payload):
    keys = expand_message_xmd(file_key, b"PAIRC-V01-IBE-PAYLOAD", 64, sha256)
    text = header + Cipher(algorithms.AES(keys[:32]), modes.CTR(bytes(16))).encryptor().update(payload)
    return text + hmac.digest(keys[32:], text, "sha256")
