#include "ibe.h"
#include "g1_public_key.h"
#include "ibe_receiver_secret.h"
#include "ibe_sender_secret.h"

#define IBE(name) ibe_##name
#define PUBLIC_KEY pairc_g1_public_key
#define SENDER_SECRET pairc_ibe_sender_secret
#define RECEIVER_SECRET(key, point, ...) pairc_ibe_receiver_secret(point, key, __VA_ARGS__)
#define IDENTITY_TAG "BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_NUL_"

typedef pairc_compressed_g1 compressed_point;
typedef pairc_fp2 coordinate;

#include "common/ibe_layer.h"
