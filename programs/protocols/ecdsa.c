#include "ecdsa.h"
#include "p256_decompress.h"
#include "p256_public_key.h"
#include "p256_sign.h"
#include "p256_verify.h"
#include "secp256k1_decompress.h"
#include "secp256k1_public_key.h"
#include "secp256k1_sign.h"
#include "secp256k1_verify.h"

enum { SIZE = 32 };
enum { EVEN = 2, ODD = 3, UNCOMPRESSED = 4 };

static const uint8_t P256_ORDER[SIZE] = {
    0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
    0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17, 0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51,
};
static const uint8_t SECP256K1_ORDER[SIZE] = {
    0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xfe,
    0xba, 0xae, 0xdc, 0xe6, 0xaf, 0x48, 0xa0, 0x3b, 0xbf, 0xd2, 0x5e, 0x8c, 0xd0, 0x36, 0x41, 0x41,
};

/* The digest as a scalar. Both orders have 256 bits, so none of it is cut off, and one subtraction is enough. */
static void reduce_digest(const uint8_t *order, const uint8_t *digest, uint8_t *scalar)
{
    memmove(scalar, digest, SIZE);
    protocol_reduce_once(scalar, order, SIZE);
}

/* What the coprocessor would only reject is malformed here. It checks the rest of the key itself. */
static bool is_well_formed(const uint8_t *order, const uint8_t *key, const uint8_t *signature)
{
    const bool is_finite = key[0] == UNCOMPRESSED && !protocol_is_zero(key + 1, 2 * SIZE);
    return is_finite && protocol_is_unit(signature, order, SIZE) && protocol_is_unit(signature + SIZE, order, SIZE);
}

/* The generator of RFC 6979, section 3.2: its K and V. Each new V is a candidate for the nonce. */
typedef struct {
    uint8_t key[SIZE], value[SIZE];
} nonces;

static void next_value(nonces *n)
{
    protocol_hmac_begin(n->key, SIZE);
    host_sha256_update(n->value, SIZE);
    protocol_hmac_finish(n->key, SIZE, n->value);
}

/* Steps d and e, f and g, or h.3. The last has no secret and digest. */
static void reseed(nonces *n, uint8_t separator, const uint8_t *secret, const uint8_t *digest)
{
    protocol_hmac_begin(n->key, SIZE);
    host_sha256_update(n->value, SIZE);
    host_sha256_update(&separator, 1);
    if (secret) {
        host_sha256_update(secret, SIZE);
        host_sha256_update(digest, SIZE);
    }
    protocol_hmac_finish(n->key, SIZE, n->key);
    next_value(n);
}

typedef pairc_status (*signer)(const uint8_t *secret, const uint8_t *digest, const uint8_t *nonce, uint8_t *signature);

/* A candidate is passed over once in 2³² signatures on P-256. That takes time, and tells nothing of the one that is used. */
static protocol_status sign_digest(const uint8_t *order, signer sign, const uint8_t *secret, const uint8_t *digest,
                                   uint8_t *signature)
{
    nonces n;
    uint8_t reduced[SIZE];
    pairc_status status;
    if (!protocol_is_unit(secret, order, SIZE))
        return PROTOCOL_MALFORMED;
    reduce_digest(order, digest, reduced);
    memset(n.key, 0, SIZE);
    memset(n.value, 1, SIZE);
    reseed(&n, 0, secret, reduced);
    reseed(&n, 1, secret, reduced);
    for (;; reseed(&n, 0, NULL, NULL)) {
        next_value(&n);
        if (!protocol_is_unit(n.value, order, SIZE))
            continue;
        status = sign(secret, reduced, n.value, signature);
        if (status != PAIRC_OK || !(protocol_is_zero(signature, SIZE) || protocol_is_zero(signature + SIZE, SIZE)))
            break;
    }
    host_wipe(&n, sizeof n);
    return status;
}

static protocol_status hash_message(protocol_job *job) { return protocol_digest(job, job->hashed); }

#define ECDSA(name) ecdsa_p256_##name
#define PROGRAM(name) pairc_p256_##name
#define POINT(program) pairc_p256_##program##_p256
#define ORDER P256_ORDER
#include "common/ecdsa_layer.h"

#define ECDSA(name) ecdsa_secp256k1_##name
#define PROGRAM(name) pairc_secp256k1_##name
#define POINT(program) pairc_secp256k1_##program##_secp256k1
#define ORDER SECP256K1_ORDER
#include "common/ecdsa_layer.h"
