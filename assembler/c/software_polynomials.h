/* In a field of characteristic $p and degree $m, C has a word as planes of bits, and software as the integer whose
 * digits are the coefficients. No branch or address here depends on the word. */
#ifndef @_IS_DEFINED
#define @_IS_DEFINED
PAIRC2_BEGIN

PAIRC2_FUNCTION void @_put(volatile uint32_t *planes, uint32_t limbs, uint32_t place)
{
    volatile uint32_t *word = pairc2_software_cleared(place);
    for (uint32_t j = 0; $p == 2 && j < limbs; j++)
        word[j] = planes[j];
    for (uint32_t i = $m; $p == 3 && i--;) {
        uint64_t sum = (planes[i / 32] >> i % 32 & 1) | (planes[(i + $m) / 32] >> (i + $m) % 32 & 1) << 1;
        for (uint32_t j = 0; j < limbs; j++, sum >>= 32) {
            sum += (uint64_t)word[j] * 3;
            word[j] = (uint32_t)sum;
        }
    }
    while (limbs)
        planes[--limbs] = 0;
}

PAIRC2_FUNCTION void @_write(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    volatile uint32_t planes[$limbs];
    (void)port;
    for (uint32_t j = 0; j < $limbs; j++)
        planes[j] = 0;
    pairc2_unpack(planes, (const uint8_t *)value, run->bytes);
    @_put(planes, $limbs, place);
}

PAIRC2_FUNCTION void @_read(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    volatile uint32_t planes[$limbs], rest[$limbs];
    (void)port;
    for (uint32_t j = 0; j < $limbs; j++) {
        rest[j] = pairc2_software_word(place)[j];
        planes[j] = $p == 2 ? rest[j] : 0;
    }
    for (uint32_t i = 0; $p == 3 && i < $m; i++) {
        uint32_t digit = 0;
        /* Divide by 3, half a limb at a time. A product by the reciprocal takes the same time for every number. */
        for (uint32_t half = 2 * $limbs; half--;) {
            const uint32_t shift = half % 2 * 16, old = rest[half / 2] >> shift & 0xffff, dividend = digit << 16 | old;
            const uint32_t third = (uint32_t)((uint64_t)dividend * 0xaaaaaaabu >> 33);
            digit = dividend - 3 * third;
            rest[half / 2] = rest[half / 2] ^ (old ^ third) << shift;
        }
        planes[i / 32] = planes[i / 32] | (digit & 1) << i % 32;
        planes[(i + $m) / 32] = planes[(i + $m) / 32] | (digit >> 1) << (i + $m) % 32;
    }
    pairc2_pack((uint8_t *)value, planes, run->bytes);
    for (uint32_t j = 0; j < $limbs; j++)
        planes[j] = rest[j] = 0;
}

PAIRC2_END
#endif

#if defined(PAIRC2_POLYNOMIALS) && defined(PAIRC2_SOFTWARE_RANDOM) && !defined(@_DRAWS)
#define @_DRAWS
PAIRC2_BEGIN

PAIRC2_DRAWING void @_draw_polynomial(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    volatile uint32_t share[$limbs];
    if (run->largest[0] == 1) { /* A Bool. */
        pairc2_software_draw(port, run, value, place);
        return;
    }
    for (uint32_t left = port->shares; left; left--, place += port->words) {
        if (pairc2_uniform_polynomial(share, run->largest, $limbs))
            @_put(share, $limbs, place);
        else
            pairc1_software.status = PAIRC_NO_RANDOMNESS;
    }
}

PAIRC2_DRAWING void @_split_polynomial(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    volatile uint32_t share[$limbs], rest[$limbs];
    pairc2_unpack(rest, (const uint8_t *)value, run->bytes);
    for (uint32_t left = port->shares; left > 1; left--, place += port->words) {
        if (!pairc2_uniform_polynomial(share, run->largest, $limbs)) {
            pairc1_software.status = PAIRC_NO_RANDOMNESS;
            break;
        }
        pairc2_subtract_polynomial(rest, share, run->largest);
        @_put(share, $limbs, place);
    }
    @_put(rest, $limbs, place);
}

PAIRC2_END
#endif
