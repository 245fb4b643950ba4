/* The functions of ecdsa.h, for one curve. Outputs may not overlap inputs. */

/* A secret is above 0 and below the group's order. This draws one from host_random. */
#ifdef PAIRC2_HAS_RANDOM
void PAIRC2_ECDSA(generate_key)(uint8_t secret[ECDSA_SECRET_SIZE]);
#endif
protocol_status PAIRC2_ECDSA(public_key)(const uint8_t secret[ECDSA_SECRET_SIZE], uint8_t key[ECDSA_KEY_SIZE]);
protocol_status PAIRC2_ECDSA(decompress_key)(const uint8_t compressed[ECDSA_COMPRESSED_KEY_SIZE],
                                             uint8_t key[ECDSA_KEY_SIZE]);

/* Deterministic, by RFC 6979. The s is left as it comes, and may be above half of the order. */
protocol_status PAIRC2_ECDSA(sign)(const uint8_t secret[ECDSA_SECRET_SIZE], const void *message, size_t size,
                                   uint8_t signature[ECDSA_SIGNATURE_SIZE]);

/* A key that is no finite point of the curve is PROTOCOL_MALFORMED. So is an r or s that is 0, or not below the order. */
protocol_status PAIRC2_ECDSA(verify)(const uint8_t key[ECDSA_KEY_SIZE], const void *message, size_t size,
                                     const uint8_t signature[ECDSA_SIGNATURE_SIZE]);

/* The same two for a message that you have hashed. The digest may be any 32 bytes. */
protocol_status PAIRC2_ECDSA(sign_digest)(const uint8_t secret[ECDSA_SECRET_SIZE], const uint8_t digest[ECDSA_DIGEST_SIZE],
                                          uint8_t signature[ECDSA_SIGNATURE_SIZE]);
protocol_status PAIRC2_ECDSA(verify_digest)(const uint8_t key[ECDSA_KEY_SIZE], const uint8_t digest[ECDSA_DIGEST_SIZE],
                                            const uint8_t signature[ECDSA_SIGNATURE_SIZE]);

/* `verify` as a job for protocol_poll, of common/polling.h. */
void PAIRC2_ECDSA(verify_start)(protocol_job *job, const uint8_t key[ECDSA_KEY_SIZE], const void *message, size_t size,
                                const uint8_t signature[ECDSA_SIGNATURE_SIZE]);
