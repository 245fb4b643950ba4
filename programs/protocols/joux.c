#include "joux.h"
#include "joux_halves.h"
#include "joux_pair.h"

typedef struct {
    pairc_compressed_g1 of_two;
    pairc_gt of_three;
} shared_secrets;

protocol_status joux_share(const uint8_t secret[PROTOCOL_SCALAR_SIZE], uint8_t share[JOUX_SHARE_SIZE])
{
    if (!protocol_is_secret_key(secret))
        return PROTOCOL_MALFORMED;
    return pairc_joux_halves((const pairc_fq *)secret, (pairc_compressed_g1 *)share,
                             (pairc_compressed_g2 *)(share + PROTOCOL_G1_SIZE));
}

/* Pairs the first share's half in G1 with the second's in G2. */
static protocol_status pair(bool checking, const uint8_t *secret, const uint8_t *first, const uint8_t *second,
                            shared_secrets *shared)
{
    bool valid, is_one;
    pairc_status status = pairc_joux_pair(&checking, (const pairc_fq *)secret, (const pairc_compressed_g1 *)first,
                                          (const pairc_compressed_g2 *)(second + PROTOCOL_G1_SIZE), &shared->of_two,
                                          &shared->of_three, &valid, &is_one);
    return checking ? protocol_verdict(status, &valid, &is_one) : (protocol_status)status;
}

/* A share with halves that do not match could leave its receivers with different keys. */
protocol_status joux_agree(const uint8_t secret[PROTOCOL_SCALAR_SIZE], const uint8_t *first, const uint8_t *second,
                           uint8_t key[JOUX_KEY_SIZE])
{
    shared_secrets shared;
    if (!first || !protocol_is_secret_key(secret))
        return PROTOCOL_MALFORMED;
    protocol_status status = pair(true, secret, first, first, &shared);
    if (status == PROTOCOL_OK && second)
        status = pair(true, secret, second, second, &shared);
    if (status == PROTOCOL_OK)
        status = pair(false, secret, first, second ? second : first, &shared);
    if (status == PROTOCOL_OK)
        protocol_expand(second ? (const void *)&shared.of_three : &shared.of_two,
                        second ? sizeof shared.of_three : sizeof shared.of_two, "PAIRC-V01-JOUX-KEY", key,
                        JOUX_KEY_SIZE);
    host_wipe(&shared, sizeof shared);
    return status;
}

/* After Barua, Dutta and Sarkar, "Extending Joux's protocol to multi party key agreement". */
protocol_status joux_tree_begin(joux_tree *tree, const uint8_t secret[PROTOCOL_SCALAR_SIZE], size_t party,
                                size_t parties)
{
    if (parties < 2 || party >= parties || !protocol_is_secret_key(secret))
        return PROTOCOL_MALFORMED;
    tree->node = party;
    tree->nodes = parties;
    memmove(tree->secret, secret, sizeof tree->secret);
    host_wipe(tree->key, sizeof tree->key);
    return PROTOCOL_OK;
}

protocol_status joux_tree_climb(joux_tree *tree, const uint8_t *first, const uint8_t *second)
{
    const size_t from_eldest = tree->nodes - tree->node / 3 * 3;
    if (tree->nodes < 2 || !first != (from_eldest < 2) || !second != (from_eldest < 3))
        return PROTOCOL_MALFORMED;
    if (first) {
        protocol_status status = joux_agree(tree->secret, first, second, tree->key);
        if (status != PROTOCOL_OK)
            return status;
        protocol_hash_to_scalar(tree->key, sizeof tree->key, "PAIRC-V01-JOUX-NODE", tree->secret);
    }
    tree->node /= 3;
    tree->nodes = (tree->nodes - 1) / 3 + 1;
    return PROTOCOL_OK;
}
