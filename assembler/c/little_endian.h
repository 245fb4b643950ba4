/* These move the words of a port that has little-endian bytes. Such a port is never drawn, so `largest` marks their runs. */
#ifndef PAIRC2_MIXED_@
#define PAIRC2_MIXED_@
PAIRC2_BEGIN

PAIRC2_FUNCTION void @_write_mixed(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    volatile uint8_t turned[4 * PAIRC2_LIMBS];
    for (uint32_t i = 0; i < run->bytes; i++)
        turned[i] = ((const uint8_t *)value)[run->largest ? run->bytes - 1 - i : i];
    @_write(port, run, (uintptr_t)turned, place);
    for (uint32_t i = 0; i < run->bytes; i++)
        turned[i] = 0;
}

PAIRC2_FUNCTION void @_read_mixed(const pairc1_port *port, const pairc1_run *run, uintptr_t value, uint32_t place)
{
    @_read(port, run, value, place);
    for (uint8_t *low = (uint8_t *)value, *high = low + run->bytes - 1; run->largest && low < high; low++, high--) {
        const uint8_t byte = *low;
        *low = *high;
        *high = byte;
    }
}

PAIRC2_END
#endif
