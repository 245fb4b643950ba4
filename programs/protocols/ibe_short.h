/* Boneh–Franklin encryption with the master key in G2, as in the timelock of drand's quicknet.
 * common/ibe_interface.h lists the functions. */
#ifndef PAIRC_PROTOCOL_IBE_SHORT_H
#define PAIRC_PROTOCOL_IBE_SHORT_H

#include "common/protocol.h"

/* A ciphertext is one point and twice the message's size. A sealed payload grows by the overhead. */
enum { IBE_SHORT_POINT_SIZE = PROTOCOL_G2_SIZE, IBE_SHORT_SEAL_OVERHEAD = IBE_SHORT_POINT_SIZE + 64 };

#define IBE(name) ibe_short_##name
#include "common/ibe_interface.h"
#undef IBE

#endif
