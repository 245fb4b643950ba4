/* What all protocols share: their status, hashing to fields, scalars and HMAC.
 * A `void *` here points at the type that the comment names. Those types are big-endian bytes without padding. */
#ifndef PAIRC_PROTOCOL_H
#define PAIRC_PROTOCOL_H

#include "pairc_host.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One of these, or else the driver's `pairc_status`. Only PROTOCOL_OK accepts anything. */
typedef int protocol_status;
enum {
    PROTOCOL_OK = 0,
    PROTOCOL_MALFORMED = 16, /* An argument is no valid point, scalar or length. */
    PROTOCOL_REJECTED = 17   /* The arguments are well formed, and fail the protocol's check. */
};

/* The sizes on the wire: a scalar, the compressed points, and an element of GT. */
enum { PROTOCOL_SCALAR_SIZE = 32, PROTOCOL_G1_SIZE = 48, PROTOCOL_G2_SIZE = 96, PROTOCOL_GT_SIZE = 576 };

/* The driver's status if that is an error, else `failure` unless `*ok`. The call in the first argument may set `*ok`. */
protocol_status protocol_require(pairc_status status, const bool *ok, protocol_status failure);

/* The same for a program that tells whether its inputs are `valid`, and whether they are `ok`. */
protocol_status protocol_verdict(pairc_status status, const bool *valid, const bool *ok);

/* RFC 9380's expand_message_xmd with SHA-256. A tag is a string of any length but 0. An empty one, or a size above
 * 8,160 bytes, is PROTOCOL_MALFORMED. */
protocol_status protocol_expand(const void *message, size_t size, const char *tag, uint8_t *uniform,
                                size_t uniform_size);

/* RFC 9380's hash_to_field, with the same limits: `count` is at most 127. A pairc_fp[2] takes 2, a pairc_fp2[2] 4. */
protocol_status protocol_hash_to_fp(const void *message, size_t size, const char *tag, void *elements, size_t count);
protocol_status protocol_hash_to_scalar(const void *message, size_t size, const char *tag, void *scalar);

/* The same for a message that is `prefix` and then `message`. */
protocol_status protocol_hash_joined_to_fp(const void *prefix, size_t prefix_size, const void *message, size_t size,
                                           const char *tag, void *elements, size_t count);
protocol_status protocol_hash_joined_to_scalar(const void *prefix, size_t prefix_size, const void *message, size_t size,
                                               const char *tag, void *scalar);

/* All that follows takes the same path whatever the values. */

/* A pairc_fq: from 48 uniform bytes; from host_random. */
void protocol_reduce_scalar(const uint8_t wide[48], void *scalar);
#ifndef PAIRC2_HAS_RANDOM
#define protocol_random_scalar protocol_random_scalar_needs_PAIRC_RANDOM_in_the_port
#endif
void protocol_random_scalar(void *scalar);

/* Whether a pairc_fq is below the order of the groups; and whether it is besides not 0. */
bool protocol_is_scalar(const void *scalar);
bool protocol_is_secret_key(const void *scalar);

/* Programs take and give points in Zcash's compressed form, as `CompressedG1` and `CompressedG2`. Those have the very
 * bytes of the wire, so a pointer to the bytes serves as one to the type. */

/* Whether a compressed point, if it is valid, is infinity. */
static inline bool protocol_is_infinity(const uint8_t *bytes) { return bytes[0] >> 6 & 1; }

/* All ones or 0, in a way that the compiler cannot turn back into a branch. */
static inline uint32_t protocol_mask(bool condition)
{
    uint32_t mask = -(uint32_t)condition;
    __asm__("" : "+r"(mask));
    return mask;
}

bool protocol_equal(const void *left, const void *right, size_t size);
bool protocol_is_zero(const void *bytes, size_t size);
void protocol_copy_if(bool condition, void *target, const void *source, size_t size);
void protocol_xor(uint8_t *target, const uint8_t *left, const uint8_t *right, size_t size);

/* HMAC-SHA-256 (RFC 2104), with a key of any size. It has the one message of host_sha256 from `begin` to `finish`, and
 * between them host_sha256_update gives it the message. */
void protocol_hmac_begin(const uint8_t *key, size_t key_size);
void protocol_hmac_finish(const uint8_t *key, size_t key_size, uint8_t mac[32]);

/* Private. A pairc_fp from 64 uniform bytes. And who began the latest of the runs that outlast a call: a verifier whose
 * run has been cancelled must not take another's for its own. */
void protocol_reduce_fp(const uint8_t *wide, void *element);
extern const void *volatile protocol_holder;

/* Private. For big-endian numbers: whether n is above 0 and below the modulus; and n less the modulus, unless it is below. */
bool protocol_is_unit(const uint8_t *n, const uint8_t *modulus, size_t size);
void protocol_reduce_once(uint8_t *n, const uint8_t *modulus, size_t size);

#ifdef __cplusplus
}
#endif

#endif
