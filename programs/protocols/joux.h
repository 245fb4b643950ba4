/* Joux's key exchange for three parties, and its tree form for more.
 * Like Diffie–Hellman it authenticates nobody: sign the shares, or send them over a channel that does. */
#ifndef PAIRC_PROTOCOL_JOUX_H
#define PAIRC_PROTOCOL_JOUX_H

#include "common/protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { JOUX_SHARE_SIZE = PROTOCOL_G1_SIZE + PROTOCOL_G2_SIZE, JOUX_KEY_SIZE = 32 };

/* What a party sends to the others. Its secret is a fresh scalar other than 0, as from protocol_random_scalar. */
protocol_status joux_share(const uint8_t secret[PROTOCOL_SCALAR_SIZE], uint8_t share[JOUX_SHARE_SIZE]);

/* The common key, from the other parties' shares in either order. If there is only one other, `second` is NULL.
 * A share whose halves do not match is PROTOCOL_REJECTED. `key` is written only on success. */
protocol_status joux_agree(const uint8_t secret[PROTOCOL_SCALAR_SIZE], const uint8_t *first, const uint8_t *second,
                           uint8_t key[JOUX_KEY_SIZE]);

/* A party's place in the tree: it knows the secret of `node`, one of the `nodes` of this round, counted from 0.
 * Read the members, but do not change them. Wipe the whole when it has served. */
typedef struct {
    size_t node, nodes;
    uint8_t secret[PROTOCOL_SCALAR_SIZE], key[JOUX_KEY_SIZE];
} joux_tree;

/* The nodes of the first round are the parties, of which there are at least two. */
protocol_status joux_tree_begin(joux_tree *tree, const uint8_t secret[PROTOCOL_SCALAR_SIZE], size_t party,
                                size_t parties);

/* One round. For each node, one of its parties publishes the joux_share of `tree->secret`. Nodes with the same
 * `node / 3` are siblings: pass their shares, and NULL for `second`, or for both, where the last group is short.
 * Once `tree->nodes` is 1, `tree->key` is the common key. A failure leaves the tree as it was. */
protocol_status joux_tree_climb(joux_tree *tree, const uint8_t *first, const uint8_t *second);

#ifdef __cplusplus
}
#endif

#endif
