#include "joux.h"
#include "g1_public_key.h"
#include "g2_public_key.h"
#include "joux_check.h"
#include "joux_secret.h"

typedef struct {
    pairc_compressed_g1 g1;
    pairc_compressed_g2 g2;
} halves;

protocol_status joux_share(const uint8_t secret[PROTOCOL_SCALAR_SIZE], uint8_t share[JOUX_SHARE_SIZE])
{
    if (!protocol_is_secret_key(secret))
        return PROTOCOL_MALFORMED;
    pairc_status status = pairc_g1_public_key((const pairc_fq *)secret, &((halves *)share)->g1);
    return status == PAIRC_OK ? pairc_g2_public_key((const pairc_fq *)secret, &((halves *)share)->g2) : status;
}

static protocol_status check(const halves *share)
{
    bool valid, ok;
    return protocol_verdict(pairc_joux_check(&share->g1, &share->g2, &valid, &ok), &valid, &ok);
}

protocol_status joux_agree(const uint8_t secret[PROTOCOL_SCALAR_SIZE], const uint8_t *first, const uint8_t *second,
                           uint8_t key[JOUX_KEY_SIZE])
{
    const halves *left = (const halves *)first, *right = second ? (const halves *)second : left;
    pairc_compressed_g1 of_two;
    pairc_gt of_three;
    protocol_status status = first && protocol_is_secret_key(secret) ? check(left) : PROTOCOL_MALFORMED;
    if (status == PROTOCOL_OK && second)
        status = check(right);
    if (status == PROTOCOL_OK)
        status = pairc_joux_secret((const pairc_fq *)secret, &left->g1, &right->g2, &of_two, &of_three);
    if (status == PROTOCOL_OK)
        protocol_expand(second ? (const void *)&of_three : &of_two, second ? sizeof of_three : sizeof of_two,
                        "PAIRC-V01-JOUX-KEY", key, JOUX_KEY_SIZE);
    host_wipe(&of_two, sizeof of_two);
    host_wipe(&of_three, sizeof of_three);
    return status;
}

/* After Barua, Dutta and Sarkar, "Extending Joux's protocol to multi party key agreement". */
protocol_status joux_tree_begin(joux_tree *tree, const uint8_t secret[PROTOCOL_SCALAR_SIZE], size_t party, size_t parties)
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
