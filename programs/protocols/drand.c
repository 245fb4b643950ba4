/* A beacon is a BLS signature in the basic scheme, and its randomness is the hash of that. */
#include "drand.h"
#include "bls_check.h"
#include "bls_short_check.h"

void drand_message(uint64_t round, const uint8_t *previous, size_t previous_size, uint8_t message[32])
{
    uint8_t number[8];
    for (size_t i = sizeof number; i--; round >>= 8)
        number[i] = (uint8_t)round;
    host_sha256_begin();
    host_sha256_update(previous, previous_size);
    host_sha256_update(number, sizeof number);
    host_sha256_finish(message);
}

static protocol_status release(protocol_status status, const uint8_t *signature, size_t size, uint8_t randomness[32])
{
    if (status == PROTOCOL_OK)
        host_sha256(signature, size, randomness);
    return status;
}

protocol_status drand_verify(const uint8_t key[PROTOCOL_G1_SIZE], uint64_t round, const uint8_t *previous,
                             size_t previous_size, const uint8_t signature[PROTOCOL_G2_SIZE], uint8_t randomness[32])
{
    uint8_t message[32];
    pairc_fp2 u[2];
    bool valid, ok;
    drand_message(round, previous, previous_size, message);
    protocol_hash_to_fp(message, sizeof message, "BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_", u, 4);
    pairc_status status = pairc_bls_check_begin((const pairc_compressed_g2 *)signature);
    if (status == PAIRC_OK)
        status = pairc_bls_check_next((const pairc_compressed_g1 *)key, u);
    if (status == PAIRC_OK)
        status = pairc_bls_check_finish(&valid, &ok);
    return release(protocol_verdict(status, &valid, &ok), signature, PROTOCOL_G2_SIZE, randomness);
}

protocol_status drand_verify_short(const uint8_t key[PROTOCOL_G2_SIZE], uint64_t round,
                                   const uint8_t signature[PROTOCOL_G1_SIZE], uint8_t randomness[32])
{
    uint8_t message[32];
    pairc_fp u[2];
    bool valid, ok;
    drand_message(round, NULL, 0, message);
    protocol_hash_to_fp(message, sizeof message, "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_", u, 2);
    pairc_status status = pairc_bls_short_check_begin((const pairc_compressed_g1 *)signature);
    if (status == PAIRC_OK)
        status = pairc_bls_short_check_next((const pairc_compressed_g2 *)key, u);
    if (status == PAIRC_OK)
        status = pairc_bls_short_check_finish(&valid, &ok);
    return release(protocol_verdict(status, &valid, &ok), signature, PROTOCOL_G1_SIZE, randomness);
}
