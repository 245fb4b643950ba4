/* ECDSA with SHA-256, on P-256 as `ecdsa_p256_…` and on secp256k1 as `ecdsa_secp256k1_…`. Both have the functions of
 * common/ecdsa_interface.h, and need the machine `universal`. */
#ifndef PAIRC_PROTOCOL_ECDSA_H
#define PAIRC_PROTOCOL_ECDSA_H

#include "common/polling.h"

/* A key is in one of the forms of SEC 1: the byte 4, x and y; or 2 or 3 for an even or an odd y, and x.
 * A signature is r and then s. Every number has 32 bytes, big-endian. */
enum {
    ECDSA_SECRET_SIZE = 32,
    ECDSA_DIGEST_SIZE = 32,
    ECDSA_KEY_SIZE = 65,
    ECDSA_COMPRESSED_KEY_SIZE = 33,
    ECDSA_SIGNATURE_SIZE = 64
};

#ifdef __cplusplus
extern "C" {
#endif

#define PAIRC2_ECDSA(name) ecdsa_p256_##name
#include "common/ecdsa_interface.h"
#undef PAIRC2_ECDSA

#define PAIRC2_ECDSA(name) ecdsa_secp256k1_##name
#include "common/ecdsa_interface.h"
#undef PAIRC2_ECDSA

#ifdef __cplusplus
}
#endif

#endif
