#include "ibe_short.h"
#include "g2_public_key.h"
#include "ibe_receiver_secret.h"
#include "ibe_short_sender_secret.h"

#define IBE(name) ibe_short_##name
#define PUBLIC_KEY pairc_g2_public_key
#define SENDER_SECRET pairc_ibe_short_sender_secret
#define RECEIVER_SECRET(key, point, ...) pairc_ibe_receiver_secret(key, point, __VA_ARGS__)
#define IDENTITY_TAG "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"

typedef pairc_compressed_g2 compressed_point;
typedef pairc_fp coordinate;

#include "common/ibe_layer.h"
