/* The part of ecdsa.c that names one curve's programs. It uses up the macros ECDSA, PROGRAM, POINT and ORDER. */

#ifdef PAIRC2_HAS_RANDOM
void ECDSA(generate_key)(uint8_t secret[ECDSA_SECRET_SIZE])
{
    do
        host_random(secret, SIZE);
    while (!protocol_is_unit(secret, ORDER, SIZE));
}
#endif

protocol_status ECDSA(public_key)(const uint8_t secret[ECDSA_SECRET_SIZE], uint8_t key[ECDSA_KEY_SIZE])
{
    if (!protocol_is_unit(secret, ORDER, SIZE))
        return PROTOCOL_MALFORMED;
    key[0] = UNCOMPRESSED;
    return PROGRAM(public_key)((const PROGRAM(public_key_fq) *)secret, (POINT(public_key) *)(key + 1));
}

protocol_status ECDSA(decompress_key)(const uint8_t compressed[ECDSA_COMPRESSED_KEY_SIZE], uint8_t key[ECDSA_KEY_SIZE])
{
    typedef PROGRAM(decompress_fp) coordinate;
    const bool is_odd = compressed[0] == ODD;
    bool valid;
    if (compressed[0] != EVEN && !is_odd)
        return PROTOCOL_MALFORMED;
    key[0] = UNCOMPRESSED;
    memcpy(key + 1, compressed + 1, SIZE);
    coordinate *x = (coordinate *)(key + 1);
    return protocol_require(PROGRAM(decompress)(x, &is_odd, x + 1, &valid), &valid, PROTOCOL_MALFORMED);
}

static pairc_status ECDSA(sign_with)(const uint8_t *secret, const uint8_t *digest, const uint8_t *nonce, uint8_t *signature)
{
    typedef PROGRAM(sign_fq) scalar;
    scalar *r = (scalar *)signature;
    return PROGRAM(sign)((const scalar *)secret, (const scalar *)digest, (const scalar *)nonce, r, r + 1);
}

protocol_status ECDSA(sign_digest)(const uint8_t secret[ECDSA_SECRET_SIZE], const uint8_t digest[ECDSA_DIGEST_SIZE],
                                   uint8_t signature[ECDSA_SIGNATURE_SIZE])
{
    return sign_digest(ORDER, ECDSA(sign_with), secret, digest, signature);
}

protocol_status ECDSA(sign)(const uint8_t secret[ECDSA_SECRET_SIZE], const void *message, size_t size,
                            uint8_t signature[ECDSA_SIGNATURE_SIZE])
{
    uint8_t digest[SIZE];
    host_sha256(message, size, digest);
    return ECDSA(sign_digest)(secret, digest, signature);
}

protocol_status ECDSA(verify_digest)(const uint8_t key[ECDSA_KEY_SIZE], const uint8_t digest[ECDSA_DIGEST_SIZE],
                                     const uint8_t signature[ECDSA_SIGNATURE_SIZE])
{
    const PROGRAM(verify_fq) *r = (const PROGRAM(verify_fq) *)signature;
    PROGRAM(verify_fq) reduced;
    bool ok;
    if (!is_well_formed(ORDER, key, signature))
        return PROTOCOL_MALFORMED;
    reduce_digest(ORDER, digest, reduced.bytes);
    const pairc_status status = PROGRAM(verify)((const POINT(verify) *)(key + 1), &reduced, r, r + 1, &ok);
    return protocol_require(status, &ok, PROTOCOL_REJECTED);
}

protocol_status ECDSA(verify)(const uint8_t key[ECDSA_KEY_SIZE], const void *message, size_t size,
                              const uint8_t signature[ECDSA_SIGNATURE_SIZE])
{
    uint8_t digest[SIZE];
    host_sha256(message, size, digest);
    return ECDSA(verify_digest)(key, digest, signature);
}

static protocol_status ECDSA(prepare_check)(protocol_job *job)
{
    reduce_digest(ORDER, job->hashed, job->hashed);
    return is_well_formed(ORDER, job->of.ecdsa.key, job->of.ecdsa.signature) ? PROTOCOL_OK : PROTOCOL_MALFORMED;
}

static protocol_status ECDSA(begin_check)(protocol_job *job)
{
    typedef const PROGRAM(verify_fq) scalar;
    const POINT(verify) *key = (const POINT(verify) *)(job->of.ecdsa.key + 1);
    scalar *r = (scalar *)job->of.ecdsa.signature;
    const pairc_status status = PROGRAM(verify_start)(key, (scalar *)job->hashed, r, r + 1);
    return protocol_run_began(job, status, PROGRAM(verify_poll), pairc_cancel);
}

static protocol_status ECDSA(finish_check)(protocol_job *job)
{
    bool ok;
    return protocol_run_ended(job, protocol_require(PROGRAM(verify_finish)(&ok), &ok, PROTOCOL_REJECTED));
}

void ECDSA(verify_start)(protocol_job *job, const uint8_t key[ECDSA_KEY_SIZE], const void *message, size_t size,
                         const uint8_t signature[ECDSA_SIGNATURE_SIZE])
{
    static const protocol_stage stages[] = {
        hash_message, ECDSA(prepare_check), ECDSA(begin_check), protocol_await, ECDSA(finish_check), NULL,
    };
    const protocol_piece whole = {message, size}, none = {NULL, 0};
    protocol_open_job(job, stages);
    job->of.ecdsa.key = key;
    job->of.ecdsa.signature = signature;
    protocol_prepare_digest(job, whole, none);
    protocol_close_job(job);
}

#undef ECDSA
#undef PROGRAM
#undef POINT
#undef ORDER
