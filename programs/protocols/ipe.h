/* Function-hiding inner-product encryption (Kim et al.).
 * Whoever has a key for x and a ciphertext of y learns ⟨x, y⟩. */
#ifndef PAIRC_PROTOCOL_IPE_H
#define PAIRC_PROTOCOL_IPE_H

#include "common/protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The master key is a secret seed, as from host_random. A vector has from 1 to IPE_MAX_LENGTH elements. */
enum { IPE_SEED_SIZE = 32, IPE_MAX_LENGTH = 65535 };

#define IPE_KEY_SIZE(length) (((length) + 1) * PROTOCOL_G1_SIZE)
#define IPE_CIPHERTEXT_SIZE(length) (((length) + 1) * PROTOCOL_G2_SIZE)

/* These two work in their output, which holds secrets until they return, and may not overlap an input.
 * A vector of zeros cannot be hidden: its points are infinite. */
protocol_status ipe_generate_key(const uint8_t seed[IPE_SEED_SIZE], const int32_t *x, size_t length, uint8_t *key);
protocol_status ipe_encrypt(const uint8_t seed[IPE_SEED_SIZE], const int32_t *y, size_t length, uint8_t *ciphertext);

/* The inner product, or PROTOCOL_REJECTED unless low ≤ product ≤ high. The time depends on the range's width, and not
 * on where in it the product lies. The search takes 8 KB of stack. `product` is written only on success. */
protocol_status ipe_decrypt(const uint8_t *key, const uint8_t *ciphertext, size_t length, int32_t low, int32_t high,
                            int32_t *product);

#ifdef __cplusplus
}
#endif

#endif
