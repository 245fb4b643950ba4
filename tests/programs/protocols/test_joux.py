from itertools import permutations

import pytest

from support.bls import infinity, outside_subgroup, secret_key
from support.groups import Q
from support.protocols import MALFORMED, OK, REJECTED, Firmware, flipped, on_host
from support.schemes import JOUX_TREE, joux_key, joux_share, joux_siblings, joux_tree

OPERATIONS = {
    "share": "joux_share(in[0], out)",
    "agree": "joux_agree(in[0], in[1], in[2], out)",
    "tree": JOUX_TREE,
    "retry": """
        joux_tree tree;
        joux_tree_begin(&tree, in[0], 0, 3);
        protocol_status refusal = joux_tree_climb(&tree, in[1], in[3]);
        joux_tree_climb(&tree, in[1], in[2]);
        memcpy(out, tree.key, JOUX_KEY_SIZE);
        return refusal;
    """,
}
call = Firmware(["joux"], OPERATIONS).call
SECRETS = [*map(secret_key, range(11))]
A, B, C = SECRETS[:3]


def test_shares_are_the_oracles_and_take_one_path():
    secrets = (A, (1).to_bytes(32), (Q - 1).to_bytes(32))
    replies = [call("share", secret, out=144) for secret in secrets]
    assert [[*reply] for reply in replies] == [[OK, joux_share(secret)] for secret in secrets]
    assert len({(reply.run.path, reply.run.cycles) for reply in replies}) == 1


def test_three_parties_agree_in_any_order_by_one_path():
    replies = [call("agree", a, joux_share(b), joux_share(c), out=32) for a, b, c in permutations((A, B, C))]
    assert [[*reply] for reply in replies] == [[OK, joux_key(A, B, C)]] * 6
    assert len({(reply.run.path, reply.run.cycles) for reply in replies}) == 1


def test_every_half_of_a_share_and_the_secret_are_checked():
    good = joux_share(B)
    cases = [(flipped(good, 0, 5), REJECTED), (flipped(good, 48, 5), REJECTED), (joux_share(0), MALFORMED)]
    for bad in (outside_subgroup, infinity):
        cases += [(bad(48) + good[48:], MALFORMED), (good[:48] + bad(96), MALFORMED)]
    for share, status in cases:
        for shares in ((share, good), (good, share)):
            assert [*call("agree", A, *shares, out=32)] == [status, bytes(32)]
    for secret in (bytes(32), Q.to_bytes(32)):
        assert call("share", secret).status == call("agree", secret, good, good).status == MALFORMED


# The last node is alone for one round among 4 and for two among 10; 2, 5 and 11 have groups of two.
@pytest.mark.parametrize(("count", "parties"), [(2, [0, 1]), (4, [1, 3]), (5, [4]), (10, [9]), (11, [5, 10])])
def test_a_tree_gives_every_party_the_oracles_key(count, parties):
    rounds, key = joux_tree(SECRETS[:count])
    for party in parties:
        expected = b"".join(shares[party // 3**depth] for depth, shares in enumerate(rounds)) + key
        reply = call("tree", SECRETS[party], party, count, stream=joux_siblings(rounds, party), out=len(expected))
        assert [*reply] == [OK, expected]


def test_a_tree_refuses_a_wrong_place_or_number_of_siblings():
    none, one, two = (bytes([count]) + joux_share(B) * count for count in range(3))
    for party, count in ((0, 0), (0, 1), (3, 3)):
        assert call("tree", A, party, count).status == MALFORMED
    for party, count, stream in ((0, 3, one), (0, 2, two), (0, 2, none), (3, 4, one), (0, 2, one + none)):
        assert call("tree", A, party, count, stream=stream).status == MALFORMED


def test_a_tree_survives_a_changed_share():
    b, c = joux_share(B), joux_share(C)
    assert [*call("retry", A, b, c, flipped(c, 0, 5), out=32)] == [REJECTED, joux_key(A, B, C)]


def test_the_host_alone_takes_part():
    rounds, key = joux_tree([A, B])
    reply = on_host("joux", OPERATIONS, "tree")("tree", A, 0, 2, stream=joux_siblings(rounds, 0), out=176)
    assert [*reply] == [OK, joux_share(A) + key]
