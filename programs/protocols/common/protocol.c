#include "protocol.h"

enum { DIGEST_SIZE = 32, BLOCK_SIZE = 64, FP_SIZE = 48, WIDE_FP_SIZE = 64, WIDE_SCALAR_SIZE = 48 };
enum { MAX_UNIFORM_SIZE = 255 * DIGEST_SIZE };

static const uint8_t P[FP_SIZE] = {
    0x1a, 0x01, 0x11, 0xea, 0x39, 0x7f, 0xe6, 0x9a, 0x4b, 0x1b, 0xa7, 0xb6, 0x43, 0x4b, 0xac, 0xd7,
    0x64, 0x77, 0x4b, 0x84, 0xf3, 0x85, 0x12, 0xbf, 0x67, 0x30, 0xd2, 0xa0, 0xf6, 0xb0, 0xf6, 0x24,
    0x1e, 0xab, 0xff, 0xfe, 0xb1, 0x53, 0xff, 0xff, 0xb9, 0xfe, 0xff, 0xff, 0xff, 0xff, 0xaa, 0xab,
};
static const uint8_t Q[PROTOCOL_SCALAR_SIZE] = {
    0x73, 0xed, 0xa7, 0x53, 0x29, 0x9d, 0x7d, 0x48, 0x33, 0x39, 0xd8, 0x08, 0x09, 0xa1, 0xd8, 0x05,
    0x53, 0xbd, 0xa4, 0x02, 0xff, 0xfe, 0x5b, 0xfe, 0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x01,
};

const void *volatile protocol_holder;

protocol_status protocol_require(pairc_status status, const bool *ok, protocol_status failure)
{
    if (status == PAIRC_INVALID_INPUT)
        return PROTOCOL_MALFORMED;
    return status != PAIRC_OK ? (protocol_status)status : *ok ? (protocol_status)PROTOCOL_OK : failure;
}

protocol_status protocol_verdict(pairc_status status, const bool *valid, const bool *ok)
{
    protocol_status result = protocol_require(status, valid, PROTOCOL_MALFORMED);
    return result == PROTOCOL_OK && !*ok ? (protocol_status)PROTOCOL_REJECTED : result;
}

/* The value, of which the compiler then knows nothing: it would turn arithmetic on a 0 or 1 into a branch. */
static uint32_t opaque(uint32_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

bool protocol_equal(const void *left, const void *right, size_t size)
{
    uint32_t difference = 0;
    while (size--)
        difference = opaque(difference | (((const uint8_t *)left)[size] ^ ((const uint8_t *)right)[size]));
    return !difference;
}

bool protocol_is_zero(const void *bytes, size_t size)
{
    uint32_t bits = 0;
    while (size--)
        bits = opaque(bits | ((const uint8_t *)bytes)[size]);
    return !bits;
}

void protocol_copy_if(bool condition, void *target, const void *source, size_t size)
{
    const uint32_t mask = protocol_mask(condition);
    for (uint8_t *bytes = (uint8_t *)target; size--;)
        bytes[size] ^= (bytes[size] ^ ((const uint8_t *)source)[size]) & mask;
}

void protocol_xor(uint8_t *target, const uint8_t *left, const uint8_t *right, size_t size)
{
    while (size--)
        target[size] = left[size] ^ right[size];
}

/* 1 if n is below the modulus, else 0. */
static uint32_t is_below(const uint8_t *n, const uint8_t *modulus, size_t size)
{
    int32_t carry = 0;
    while (size--)
        carry = (carry + n[size] - modulus[size]) >> 8;
    return opaque((uint32_t)carry >> 31);
}

/* n −= factor·modulus, on the last `size` bytes of n alone. */
static void subtract(uint8_t *n, uint32_t factor, const uint8_t *modulus, size_t size)
{
    for (int32_t carry = 0; size--; carry >>= 8) {
        carry += n[size] - (int32_t)factor * modulus[size];
        n[size] = (uint8_t)carry;
    }
}

void protocol_reduce_once(uint8_t *n, const uint8_t *modulus, size_t size)
{
    subtract(n, 1 - is_below(n, modulus, size), modulus, size);
}

/* Long division by bytes. A digit of the quotient is estimated from above the modulus's top two bytes, and is at most 1
 * too small. So the remainder stays below twice the modulus, which for P and Q still fits `size` bytes. */
static void reduce(const uint8_t *wide, size_t wide_size, const uint8_t *modulus, size_t size, void *result)
{
    const uint32_t reciprocal = UINT32_MAX / ((uint32_t)(modulus[0] << 8 | modulus[1]) + 1);
    uint8_t n[1 + WIDE_FP_SIZE], *window = n;
    n[0] = 0;
    memcpy(n + 1, wide, wide_size);
    for (; window + size <= n + wide_size; window++) {
        uint32_t top = (uint32_t)(window[0] << 16 | window[1] << 8 | window[2]);
        subtract(window + 1, (uint32_t)((uint64_t)top * reciprocal >> 32), modulus, size);
    }
    protocol_reduce_once(window, modulus, size);
    memcpy(result, window, size);
    host_wipe(n, sizeof n);
}

void protocol_reduce_scalar(const uint8_t wide[48], void *scalar) { reduce(wide, WIDE_SCALAR_SIZE, Q, sizeof Q, scalar); }

void protocol_reduce_fp(const uint8_t *wide, void *element) { reduce(wide, WIDE_FP_SIZE, P, sizeof P, element); }

#ifdef PAIRC2_HAS_RANDOM
void protocol_random_scalar(void *scalar)
{
    uint8_t wide[WIDE_SCALAR_SIZE];
    host_random(wide, sizeof wide);
    protocol_reduce_scalar(wide, scalar);
    host_wipe(wide, sizeof wide);
}
#endif

bool protocol_is_scalar(const void *scalar) { return is_below((const uint8_t *)scalar, Q, sizeof Q); }

bool protocol_is_unit(const uint8_t *n, const uint8_t *modulus, size_t size)
{
    return is_below(n, modulus, size) & opaque(!protocol_is_zero(n, size));
}

bool protocol_is_secret_key(const void *scalar) { return protocol_is_unit((const uint8_t *)scalar, Q, sizeof Q); }

static void hash_byte(size_t value)
{
    uint8_t byte = (uint8_t)value;
    host_sha256_update(&byte, 1);
}

/* expand_message_xmd, which gives its bytes a block at a time. */
typedef struct {
    const void *tag;
    size_t tag_size, blocks;
    uint8_t short_tag[DIGEST_SIZE], first[DIGEST_SIZE], block[DIGEST_SIZE];
} expander;

/* Each of the expander's hashes ends with a counter, the tag and the tag's size. */
static void finish_block(expander *e, uint8_t digest[DIGEST_SIZE])
{
    hash_byte(e->blocks++);
    host_sha256_update(e->tag, e->tag_size);
    hash_byte(e->tag_size);
    host_sha256_finish(digest);
}

static void begin_expanding(expander *e, const void *prefix, size_t prefix_size, const void *message, size_t size,
                            const char *tag, size_t uniform_size)
{
    size_t tag_size = 0;
    while (((const volatile char *)tag)[tag_size]) /* Volatile, lest the loop become a call of strlen. */
        tag_size++;
    e->tag = tag;
    e->tag_size = tag_size;
    e->blocks = 0;
    if (tag_size > 255) {
        host_sha256_begin();
        host_sha256_update("H2C-OVERSIZE-DST-", 17);
        host_sha256_update(tag, tag_size);
        host_sha256_finish(e->short_tag);
        e->tag = e->short_tag;
        e->tag_size = sizeof e->short_tag;
    }
    /* The message is padded with 64 zeros, and the first block is chained to 32. */
    host_wipe(e->block, sizeof e->block);
    host_sha256_begin();
    host_sha256_update(e->block, sizeof e->block);
    host_sha256_update(e->block, sizeof e->block);
    host_sha256_update(prefix, prefix_size);
    host_sha256_update(message, size);
    hash_byte(uniform_size >> 8);
    hash_byte(uniform_size);
    finish_block(e, e->first);
}

/* The next bytes. Only the last call may ask for part of a block. */
static void expand(expander *e, uint8_t *uniform, size_t size)
{
    for (size_t done = 0; done < size; done += DIGEST_SIZE) {
        protocol_xor(e->block, e->first, e->block, DIGEST_SIZE);
        host_sha256_begin();
        host_sha256_update(e->block, DIGEST_SIZE);
        finish_block(e, e->block);
        memcpy(uniform + done, e->block, size - done < DIGEST_SIZE ? size - done : (size_t)DIGEST_SIZE);
    }
}

/* RFC 9380, section 3.1, forbids an empty tag. The output is written all the same, since firmware for release 0.1
 * looks at no status, and would take whatever its buffer held. */
static protocol_status end_expanding(expander *e)
{
    const bool tagged = e->tag_size != 0;
    host_wipe(e, sizeof *e);
    return tagged ? PROTOCOL_OK : PROTOCOL_MALFORMED;
}

protocol_status protocol_expand(const void *message, size_t size, const char *tag, uint8_t *uniform,
                                size_t uniform_size)
{
    expander e;
    if (uniform_size > MAX_UNIFORM_SIZE)
        return PROTOCOL_MALFORMED;
    begin_expanding(&e, NULL, 0, message, size, tag, uniform_size);
    expand(&e, uniform, uniform_size);
    return end_expanding(&e);
}

protocol_status protocol_hash_joined_to_fp(const void *prefix, size_t prefix_size, const void *message, size_t size,
                                           const char *tag, void *elements, size_t count)
{
    expander e;
    uint8_t wide[WIDE_FP_SIZE];
    if (count > MAX_UNIFORM_SIZE / WIDE_FP_SIZE)
        return PROTOCOL_MALFORMED;
    begin_expanding(&e, prefix, prefix_size, message, size, tag, count * WIDE_FP_SIZE);
    for (size_t i = 0; i < count; i++) {
        expand(&e, wide, sizeof wide);
        protocol_reduce_fp(wide, (uint8_t *)elements + i * FP_SIZE);
    }
    host_wipe(wide, sizeof wide);
    return end_expanding(&e);
}

protocol_status protocol_hash_joined_to_scalar(const void *prefix, size_t prefix_size, const void *message, size_t size,
                                               const char *tag, void *scalar)
{
    expander e;
    uint8_t wide[WIDE_SCALAR_SIZE];
    begin_expanding(&e, prefix, prefix_size, message, size, tag, sizeof wide);
    expand(&e, wide, sizeof wide);
    protocol_reduce_scalar(wide, scalar);
    host_wipe(wide, sizeof wide);
    return end_expanding(&e);
}

protocol_status protocol_hash_to_fp(const void *message, size_t size, const char *tag, void *elements, size_t count)
{
    return protocol_hash_joined_to_fp(NULL, 0, message, size, tag, elements, count);
}

protocol_status protocol_hash_to_scalar(const void *message, size_t size, const char *tag, void *scalar)
{
    return protocol_hash_joined_to_scalar(NULL, 0, message, size, tag, scalar);
}

/* RFC 2104, section 2: a key longer than a block is hashed first. */
static void begin_keyed(const uint8_t *key, size_t key_size, uint8_t pad)
{
    uint8_t short_key[DIGEST_SIZE];
    if (key_size > BLOCK_SIZE) {
        host_sha256(key, key_size, short_key);
        key = short_key;
        key_size = sizeof short_key;
    }
    host_sha256_begin();
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        hash_byte(i < key_size ? key[i] ^ pad : pad);
    host_wipe(short_key, sizeof short_key);
}

void protocol_hmac_begin(const uint8_t *key, size_t key_size) { begin_keyed(key, key_size, 0x36); }

void protocol_hmac_finish(const uint8_t *key, size_t key_size, uint8_t mac[32])
{
    uint8_t inner[DIGEST_SIZE];
    host_sha256_finish(inner);
    begin_keyed(key, key_size, 0x5c);
    host_sha256_update(inner, sizeof inner);
    host_sha256_finish(mac);
    host_wipe(inner, sizeof inner);
}
