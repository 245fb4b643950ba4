#include "kzg.h"
#include "kzg_check.h"

protocol_status kzg_verify(const uint8_t setup[PROTOCOL_G2_SIZE], const uint8_t commitment[PROTOCOL_G1_SIZE],
                           const uint8_t z[PROTOCOL_SCALAR_SIZE], const uint8_t y[PROTOCOL_SCALAR_SIZE],
                           const uint8_t proof[PROTOCOL_G1_SIZE])
{
    bool valid, ok;
    if (!protocol_is_scalar(z) || !protocol_is_scalar(y))
        return PROTOCOL_MALFORMED;
    pairc_status status = pairc_kzg_check((const pairc_compressed_g2 *)setup, (const pairc_compressed_g1 *)commitment,
                                          (const pairc_fq *)z, (const pairc_fq *)y, (const pairc_compressed_g1 *)proof,
                                          &valid, &ok);
    return protocol_verdict(status, &valid, &ok);
}
