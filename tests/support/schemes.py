"""Oracles for `ibs`, `joux`, `kzg` and `ipe`, on arkworks and plain integers. Points are bytes, as on the wire."""

import struct
from functools import cache
from hashlib import sha256

from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar
from py_ecc.bls.hash import expand_message_xmd

from .groups import Q, gt_value

GROUPS = {48: G1Point, 96: G2Point}


def point(data):
    return GROUPS[len(data)].from_compressed_bytes(data)


def times(k, data):
    """`k` is an integer, or the bytes of one."""
    number = k if isinstance(k, int) else int.from_bytes(k)
    return (point(data) * Scalar.from_be_bytes((number % Q).to_bytes(32))).to_compressed_bytes()


G1, G2 = G1Point().to_compressed_bytes(), G2Point().to_compressed_bytes()


def ibs_identity(identity):
    tag = b"PAIRC-V01-IBS-IDENTITY-with-BLS12381G1_XMD:SHA-256_SSWU_RO_"
    return G1Point.hash_to_curve(identity, tag).to_compressed_bytes()


def ibs_sign(identity_key, identity, message, r):
    commitment = times(r, ibs_identity(identity))
    return commitment + times(r + _hash_to_scalar(commitment + message, b"IBS-CHALLENGE"), identity_key)


def ibs_verify(master_key, identity, message, signature):
    commitment, response = signature[:48], signature[48:]
    challenge = times(_hash_to_scalar(commitment + message, b"IBS-CHALLENGE"), ibs_identity(identity))
    return GT.pairing(point(response), G2Point()) == GT.pairing(point(commitment) + point(challenge), point(master_key))


def joux_share(secret):
    return times(secret, G1) + times(secret, G2)


def joux_key(*secrets):
    """From the secrets of all two or three parties, as none of them could compute it."""
    shared = G1
    for secret in secrets:
        shared = times(secret, shared)
    if len(secrets) == 3:
        shared = b"".join(each.to_bytes(48) for each in gt_value(GT.pairing(point(shared), G2Point())))
    return _expand(shared, b"JOUX-KEY", 32)


def joux_tree(secrets):
    """The shares of each round's nodes, and the common key."""
    rounds = []
    while True:
        rounds.append([*map(joux_share, secrets)])
        if len(secrets) <= 3:
            return rounds, joux_key(*secrets)
        groups = [secrets[start : start + 3] for start in range(0, len(secrets), 3)]
        secrets = [_hash_to_scalar(joux_key(*each), b"JOUX-NODE") if each[1:] else each[0] for each in groups]


def joux_siblings(rounds, party):
    """A stream for `JOUX_TREE`: in each round, how many siblings the party's node has, and their shares."""
    stream = b""
    for depth, shares in enumerate(rounds):
        node = party // 3**depth
        siblings = [share for other, share in enumerate(shares) if other != node and other // 3 == node // 3]
        stream += bytes([len(siblings)]) + b"".join(siblings)
    return stream


# An operation for `Firmware`, which takes a secret, a party and their number. It gives its nodes' shares, then the key.
JOUX_TREE = """
joux_tree tree;
uint8_t count, shares[2][JOUX_SHARE_SIZE], *next = out;
protocol_status status = joux_tree_begin(&tree, in[0], number(1), number(2));
for (; status == PROTOCOL_OK && host_read(&count, 1); next += JOUX_SHARE_SIZE) {
    host_read(shares, count * JOUX_SHARE_SIZE);
    if ((status = joux_share(tree.secret, next)) == PROTOCOL_OK)
        status = joux_tree_climb(&tree, count > 0 ? shares[0] : NULL, count > 1 ? shares[1] : NULL);
}
if (status == PROTOCOL_OK && tree.nodes == 1)
    memcpy(next, tree.key, JOUX_KEY_SIZE);
return status;
"""


def kzg_opening(tau, coefficients, z):
    """The arguments of `kzg_verify`. Horner's rule at z gives the quotient's coefficients, and then the value."""
    partial = [0]
    for coefficient in coefficients:
        partial.append((partial[-1] * z + coefficient) % Q)
    commitment, proof = (
        times(sum(c * tau**i for i, c in enumerate(reversed(each))), G1) for each in (coefficients, partial[:-1])
    )
    return times(tau, G2), commitment, z.to_bytes(32), partial[-1].to_bytes(32), proof


def integers(*values):
    """An array of int32_t."""
    return struct.pack(f"<{len(values)}i", *values)


@cache
def ipe_matrix(seed, length):
    """B, multiplied out."""
    key, indices = _expand(seed + length.to_bytes(2), b"IPE-MATRIX", 32), range(length)

    def entry(row, column):
        digests = b"".join(sha256(key + struct.pack(">HHB", row, column, half)).digest() for half in range(2))
        return int.from_bytes(digests[:48]) % 2**380 % Q

    lower = [[*(entry(i, k) for k in range(i)), 1] for i in indices]
    upper_columns = [[entry(k, j) for k in range(j + 1)] for j in indices]
    return [[_dot(row, column) for column in upper_columns] for row in lower]


def ipe_key(seed, x, first):
    """The one key for x that begins with this point."""
    matrix = ipe_matrix(seed, len(x))
    scale = pow(_solve(matrix, x)[0], -1, Q)
    return first + b"".join(times(scale * _dot(x, column), first) for column in zip(*matrix, strict=True))


def ipe_ciphertext(seed, y, first):
    """The one ciphertext of y that begins with this point."""
    determinant, solution = _solve(ipe_matrix(seed, len(y)), y)
    return first + b"".join(times(determinant * each, first) for each in solution)


def _dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=False)) % Q


def _solve(matrix, vector):
    """The determinant and matrix⁻¹·vector, by Gauss and Jordan's elimination. A random matrix needs no swaps."""
    rows, determinant = [[*row, value] for row, value in zip(matrix, vector, strict=True)], 1
    for i in range(len(rows)):
        determinant, inverse = determinant * rows[i][0] % Q, pow(rows[i][0], -1, Q)
        pivot = [each * inverse % Q for each in rows[i][1:]]
        rows = [[(a - row[0] * b) % Q for a, b in zip(row[1:], pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return determinant, [row[0] for row in rows]


def _expand(message, purpose, size):
    return expand_message_xmd(message, b"PAIRC-V01-" + purpose, size, sha256)


def _hash_to_scalar(message, purpose):
    return int.from_bytes(_expand(message, purpose, 48)) % Q
