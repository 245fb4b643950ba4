/* Random inputs and shares in a binary or ternary field. A run's `largest` has the characteristic p and the degree m.
 * An element is p - 1 planes of m bits: bit i is set if coefficient i is 1, and bit m + i if it is 2.
 * No branch or address here depends on a secret or on a random bit. */
#ifndef PAIRC2_POLYNOMIALS
#define PAIRC2_POLYNOMIALS
PAIRC2_BEGIN

/* Add to coefficient i, bit by bit and with no carry. */
static inline void pairc2_flip(volatile uint32_t *element, const uint32_t *field, uint32_t i, uint32_t bits)
{
    for (uint32_t plane = 0; plane < field[0] - 1; plane++, i += field[1])
        element[i / 32] = element[i / 32] ^ (bits >> plane & 1) << i % 32;
}

static inline uint32_t pairc2_coefficient(const volatile uint32_t *element, const uint32_t *field, uint32_t i)
{
    uint32_t coefficient = 0;
    for (uint32_t plane = 0; plane < field[0] - 1; plane++, i += field[1])
        coefficient |= (element[i / 32] >> i % 32 & 1) << plane;
    return coefficient;
}

/* The coefficients are the first m digits of a random fraction, in base p. It returns false if there are no bits. */
PAIRC2_DRAWING bool pairc2_uniform_polynomial(volatile uint32_t *element, const uint32_t *field, uint32_t limbs)
{
    volatile uint32_t fraction[PAIRC2_LIMBS + PAIRC2_SPARE_LIMBS];
    if (!pairc2_fill(fraction, limbs + PAIRC2_SPARE_LIMBS))
        return false;
    pairc2_forget(element, limbs);
    for (uint32_t i = 0; i < field[1]; i++) {
        uint64_t sum = 0;
        for (uint32_t j = 0; j < limbs + PAIRC2_SPARE_LIMBS; j++) {
            sum = (uint64_t)fraction[j] * field[0] + (sum >> 32);
            fraction[j] = (uint32_t)sum;
        }
        pairc2_flip(element, field, i, (uint32_t)(sum >> 32));
    }
    pairc2_forget(fraction, limbs + PAIRC2_SPARE_LIMBS);
    return true;
}

static inline void pairc2_subtract_polynomial(volatile uint32_t *rest, const volatile uint32_t *share,
                                              const uint32_t *field)
{
    /* Bits 2n and 2n + 1 have n modulo p. */
    const uint32_t residues = field[0] == 2 ? 0x44 : 0x924;
    for (uint32_t i = 0; i < field[1]; i++) {
        const uint32_t before = pairc2_coefficient(rest, field, i);
        const uint32_t difference = before + field[0] - pairc2_coefficient(share, field, i);
        pairc2_flip(rest, field, i, before ^ (residues >> 2 * difference & 3));
    }
}

PAIRC2_DRAWING void pairc2_draw_polynomial(const pairc1_port *port, const pairc1_run *run, uintptr_t value,
                                           uint32_t place)
{
    volatile uint32_t share[PAIRC2_LIMBS];
    const uint32_t limbs = (run->bytes + 3) / 4;
    if (run->largest[0] == 1) { /* A Bool. */
        pairc2_draw(port, run, value, place);
        return;
    }
    for (uint32_t left = port->shares; left; left--, place += port->words) {
        if (pairc2_uniform_polynomial(share, run->largest, limbs))
            pairc2_give(share, limbs, place);
        else
            PAIRC_COPROCESSOR_RESIDENT = PAIRC2_UNDRAWN;
    }
}

PAIRC2_DRAWING void pairc2_split_polynomial(const pairc1_port *port, const pairc1_run *run, uintptr_t value,
                                            uint32_t place)
{
    volatile uint32_t share[PAIRC2_LIMBS], rest[PAIRC2_LIMBS];
    const uint32_t limbs = (run->bytes + 3) / 4;
    pairc2_unpack(rest, (const uint8_t *)value, run->bytes);
    for (uint32_t left = port->shares; left > 1; left--, place += port->words) {
        if (!pairc2_uniform_polynomial(share, run->largest, limbs)) {
            pairc2_forget(rest, limbs);
            PAIRC_COPROCESSOR_RESIDENT = PAIRC2_UNDRAWN;
            return;
        }
        pairc2_subtract_polynomial(rest, share, run->largest);
        pairc2_give(share, limbs, place);
    }
    pairc2_give(rest, limbs, place);
}

PAIRC2_END
#endif
