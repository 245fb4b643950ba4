import random

import pytest

from support.bls import infinity, outside_subgroup
from support.protocols import MALFORMED, OK, REJECTED, Firmware, flipped, on_host
from support.schemes import G1, G2, integers, ipe_ciphertext, ipe_key, times

OPERATIONS = {
    "key": "ipe_generate_key(in[0], (const int32_t *)in[1], number(2), out)",
    "encrypt": "ipe_encrypt(in[0], (const int32_t *)in[1], number(2), out)",
    "decrypt": "ipe_decrypt(in[0], in[1], number(2), number(3), number(4), (int32_t *)out)",
    "busy": """
        pairc_ipe_walk_begin((const pairc_gt *)in[0], (const pairc_gt *)in[0]);
        protocol_status status = ipe_encrypt(in[0], (const int32_t *)in[0], 2, out);
        pairc_cancel();
        return status;
    """,
}
call = Firmware(["ipe"], OPERATIONS, text='#include "ipe_walk.h"').call
SEED, LEAST, MOST, BUSY = bytes(range(32)), -(2**31), 2**31 - 1, 1


def generate_key(x, master=SEED, **options):
    return call("key", master, integers(*x), len(x), out=48 * (len(x) + 1), **options)


def encrypt(y, master=SEED, **options):
    return call("encrypt", master, integers(*y), len(y), out=96 * (len(y) + 1), **options)


def decrypt(key, ciphertext, low, high):
    return call("decrypt", key, ciphertext, len(key) // 48 - 1, integers(low), integers(high), out=4)


def pair_for(product):
    return ipe_key(SEED, [product, 5], times(77, G1)), ipe_ciphertext(SEED, [1, 0], times(99, G2))


@pytest.mark.slow
def test_a_hundred_elements_go_through_as_in_the_oracle():
    generator = random.Random(100)
    x, y = ([generator.randint(-10, 10) for _ in range(100)] for _ in range(2))
    (key_status, key), (status, ciphertext) = generate_key(x), encrypt(y, seed=1)
    assert (key_status, key) == (OK, ipe_key(SEED, x, key[:48]))
    assert (status, ciphertext) == (OK, ipe_ciphertext(SEED, y, ciphertext[:96]))
    assert [*decrypt(key, ciphertext, -10_000, 10_000)] == [OK, integers(sum(map(int.__mul__, x, y)))]


@pytest.mark.parametrize(("make", "oracle", "size"), [(generate_key, ipe_key, 48), (encrypt, ipe_ciphertext, 96)])
def test_any_vector_and_master_key_take_one_path_with_fresh_randomness(make, oracle, size):
    cases = [([LEAST, MOST, -1], SEED), ([LEAST, MOST, -1], SEED), ([0, 0, 0], SEED), ([1, 0, 2], bytes(32))]
    replies = [make(vector, master, seed=seed) for seed, (vector, master) in enumerate(cases)]
    for (vector, master), (status, points) in zip(cases, replies, strict=True):
        assert (status, points) == (OK, oracle(master, vector, points[:size]))
    assert len({reply.out[:size] for reply in replies}) == len(cases)
    assert len({(reply.run.path, reply.run.cycles) for reply in replies}) == 1


def test_one_element_is_enough():
    assert [*decrypt(generate_key([-6]).out, encrypt([7]).out, -50, 50)] == [OK, integers(-42)]


def test_each_product_in_the_range_is_found_by_one_path_and_none_outside():
    replies = {product: decrypt(*pair_for(product), -3, 6) for product in range(-6, 8)}
    for product, reply in replies.items():
        assert [*reply] == ([OK, integers(product)] if -3 <= product <= 6 else [REJECTED, bytes(4)])
    assert len({(reply.run.path, reply.run.cycles) for reply in replies.values() if reply.status == OK}) == 1


@pytest.mark.parametrize(
    ("product", "low", "high"),
    [(0, 0, 0), (LEAST, LEAST, LEAST + 9), (MOST, MOST - 9, MOST), (-600_000, -600_000, 500_000)],
)
def test_ranges_at_the_limits(product, low, high):
    assert [*decrypt(*pair_for(product), low, high)] == [OK, integers(product)]


def test_a_changed_point_or_another_master_key_gives_nothing():
    key, ciphertext = pair_for(3)
    cases = [(flipped(key, 48, 5), ciphertext), (key, flipped(ciphertext, -96, 5)), (key, G2 + ciphertext[96:])]
    for case in (*cases, (ipe_key(flipped(SEED), [3, 5], G1), ciphertext)):
        assert [*decrypt(*case, -20, 20)] == [REJECTED, bytes(4)]


def test_every_point_and_length_is_checked():
    key, ciphertext = pair_for(3)
    for bad, index in ((outside_subgroup, 0), (outside_subgroup, 1), (bytes, 2), (infinity, 0)):
        bad_key, bad_ciphertext = (
            data[: size * index] + bad(size) + data[size * (index + 1) :]
            for data, size in ((key, 48), (ciphertext, 96))
        )
        assert decrypt(bad_key, ciphertext, 0, 9).status == decrypt(key, bad_ciphertext, 0, 9).status == MALFORMED
    assert decrypt(key, ciphertext, 3, 2).status == MALFORMED
    for length in (0, 65536):
        assert call("key", SEED, b"", length).status == call("encrypt", SEED, b"", length).status == MALFORMED
        assert call("decrypt", key, ciphertext, length, 0, 9).status == MALFORMED


def test_a_failure_leaves_no_secret_in_the_output():
    assert [*call("busy", bytes(576), out=3 * 96)] == [BUSY, bytes(3 * 96)]


@pytest.mark.slow
def test_the_host_alone_encrypts_or_decrypts():
    owner = on_host("ipe", OPERATIONS, "key", "encrypt")
    key = owner("key", SEED, integers(3, -4), 2, out=3 * 48).out
    ciphertext = owner("encrypt", SEED, integers(1, 2), 2, out=3 * 96).out
    assert (key, ciphertext) == (generate_key([3, -4]).out, encrypt([1, 2]).out)
    reply = on_host("ipe", OPERATIONS, "decrypt")("decrypt", key, ciphertext, 2, integers(-9), 9, out=4)
    assert [*reply] == [OK, integers(-5)]


def test_no_scale_repeats_even_if_the_entropy_does():
    assert generate_key([1, 2], seed=1).out[:48] != generate_key([1, 3], seed=1).out[:48]
    assert encrypt([1, 2], seed=1).out[:96] != encrypt([1, 3], seed=1).out[:96]
