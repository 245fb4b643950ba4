/* Verification that never holds the host for long. A verifier's `_start` only notes its arguments in a job, and each
 * protocol_poll then does one short step. The arguments and the job must stay in place until the verdict. */
#ifndef PAIRC_PROTOCOL_POLLING_H
#define PAIRC_PROTOCOL_POLLING_H

#include "protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct protocol_job protocol_job;

/* PAIRC_PENDING while the job goes on, and from then on its verdict, which is that of the verifier that waits.
 * PAIRC_BUSY is no verdict: another run has the coprocessor, or this call interrupted one. Poll again later.
 *
 * Some steps are the host's, and raise no interrupt. So to drive a job by the coprocessor's interrupt, repeat this while
 * it gives PAIRC_PENDING and pairc_ready() is true: once after `_start`, and then in the handler. */
protocol_status protocol_poll(protocol_job *job);

/* End a job that has been started, and free the coprocessor. Use this, and not pairc_cancel. If it interrupts a call on
 * the job, it takes effect when that returns. The verdict is then PAIRC_NOT_STARTED, unless there was one already. */
void protocol_cancel(protocol_job *job);

/* All that follows is private. */

/* A stage gives PROTOCOL_OK when it is complete, PAIRC_PENDING or PAIRC_BUSY to be called again, or else the verdict. */
typedef protocol_status (*protocol_stage)(protocol_job *job);

typedef struct {
    const void *bytes;
    size_t size;
} protocol_piece;

/* hash_to_field, in steps. It has its own SHA-256, since the unit could not be lent to others between two of them. */
typedef struct {
    pairc2_sha256 hash;
    protocol_piece pieces[6];
    size_t next_piece, piece_count;
    protocol_piece tag;
    uint8_t *elements;
    size_t elements_left, element_size;
    uint8_t suffix[4], first[32], wide[64], chained[32];
    bool unreduced;
} protocol_hasher;

struct protocol_job {
    const protocol_stage *stage; /* The next, in a list that ends with NULL. */
    protocol_status verdict;
    volatile bool entered, cancelled;
    bool has_run;
    uint32_t progress;
    protocol_hasher hasher;
    uint8_t hashed[4 * 48]; /* The message, as elements of Fp. */
    union {
        struct {
            const uint8_t *key, *signature, *keys;
            const void *const *messages;
            const size_t *sizes;
            size_t count, done, capacity;
            uint64_t *seen;
            int scheme;
            uint8_t sum[PROTOCOL_G2_SIZE];
        } bls;
        struct {
            const uint8_t *key, *signature;
            uint8_t *randomness, round[8], message[32];
        } drand;
        struct {
            const uint8_t *key, *signature;
        } ecdsa;
        struct {
            const uint8_t *master_key, *signature;
            protocol_piece message;
            uint8_t challenge[PROTOCOL_SCALAR_SIZE];
        } ibs;
        struct {
            const uint8_t *setup, *commitment, *z, *y, *proof;
        } kzg;
    } of;
};

/* `_start` sets the job's own members between these two. */
void protocol_open_job(protocol_job *job, const protocol_stage *stages);
void protocol_close_job(protocol_job *job);

/* A stage passes through these the status with which it started a run, and that with which it finished it. */
protocol_status protocol_run_began(protocol_job *job, pairc_status status, pairc_status (*poll)(void), void (*cancel)(void));
protocol_status protocol_run_ended(protocol_job *job, protocol_status status);

/* The stage that polls the run until `_finish` will not wait. */
protocol_status protocol_await(protocol_job *job);

/* Prepare to hash `prefix` and then `message` to `count` values of `size` bytes: scalars, or else elements of Fp.
 * The tag has at most 255 bytes. protocol_hash is the stage that does it. */
void protocol_prepare_hash(protocol_job *job, protocol_piece prefix, protocol_piece message, const char *tag,
                           void *elements, size_t count, size_t size);
protocol_status protocol_hash(protocol_job *job);

/* The same for the SHA-256 digest of two pieces. */
void protocol_prepare_digest(protocol_job *job, protocol_piece first, protocol_piece second);
protocol_status protocol_digest(protocol_job *job, uint8_t digest[32]);

#ifdef __cplusplus
}
#endif

#endif
