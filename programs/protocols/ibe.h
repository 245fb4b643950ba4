/* Boneh–Franklin encryption with the master key in G1, as in the timelock of drand's unchained testnet.
 * common/ibe_interface.h lists the functions. */
#ifndef PAIRC_PROTOCOL_IBE_H
#define PAIRC_PROTOCOL_IBE_H

#include "common/protocol.h"

/* A ciphertext is one point and twice the message's size. A sealed payload grows by the overhead. */
enum { IBE_POINT_SIZE = PROTOCOL_G1_SIZE, IBE_SEAL_OVERHEAD = IBE_POINT_SIZE + 64 };

#define IBE(name) ibe_##name
#include "common/ibe_interface.h"
#undef IBE

#endif
