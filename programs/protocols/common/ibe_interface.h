/* The functions of ibe.h and ibe_short.h: IBE(encrypt) is ibe_encrypt in one and ibe_short_encrypt in the other.
 *
 * The authority's master key is a BLS key, and an identity's key is its BLS_BASIC signature of the identity: bls.h and
 * bls_short.h make and verify both. So the master key must sign nothing else. For drand's timelock the identity is the
 * drand_message of a round, and its key is that round's signature.
 *
 * Outputs may not overlap inputs. A function that fails gives out no part of a plaintext. */
#ifdef __cplusplus
extern "C" {
#endif

/* FullIdent, with drand's hashes, for a message of 16 to 32 bytes, such as a key. The ciphertext is U, V and W.
 * In both functions `size` is that of the message. */
protocol_status IBE(encrypt)(const uint8_t *master_key, const void *identity, size_t identity_size,
                             const uint8_t *message, size_t size, uint8_t *ciphertext);
protocol_status IBE(decrypt)(const uint8_t *identity_key, const uint8_t *ciphertext, size_t size, uint8_t *message);

/* A payload of any size: the ciphertext of a fresh 16-byte key, the payload under AES-256 in counter mode, and an
 * HMAC-SHA-256 of both. docs/protocols.md gives the format. */
protocol_status IBE(seal)(const uint8_t *master_key, const void *identity, size_t identity_size,
                          const uint8_t *payload, size_t size, uint8_t *sealed);
protocol_status IBE(open)(const uint8_t *identity_key, const uint8_t *sealed, size_t sealed_size, uint8_t *payload);

#ifdef __cplusplus
}
#endif
