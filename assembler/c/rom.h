/* The driver's part for a machine that loads its microcode, constants and moduli. */
#ifndef PAIRC2_ROM
#define PAIRC2_ROM
PAIRC2_BEGIN

/* A ROM is an array: its digest, and then the microcode, the constants and the moduli, each after its count.
 * A word of the last two is a count, and so many limbs. */
enum { PAIRC2_DIGEST_LIMBS = 4 };

static inline bool pairc2_is_resident(const uint32_t *rom)
{
    uint32_t difference = 0;
    for (uint32_t i = 0; i < PAIRC2_DIGEST_LIMBS; i++)
        difference |= PAIRC_COPROCESSOR_DIGEST[i] ^ rom[i];
    return !difference;
}

/* The core's digest is 0 from the first command on, so a load that is cut short is never taken for a whole one. */
static inline void pairc2_load_rom(const uint32_t *rom)
{
    const uint32_t *next = rom + PAIRC2_DIGEST_LIMBS;
    pairc2_empty(PAIRC_COMMAND_LOAD_ROM);
    for (uint32_t left = *next++; left; left--)
        PAIRC_COPROCESSOR_MICROCODE = *next++;
    pairc2_clear_word();
    for (uint32_t command = PAIRC_COMMAND_ADD_CONSTANT; command <= PAIRC_COMMAND_ADD_MODULUS; command++)
        for (uint32_t left = *next++; left; left--) {
            const uint32_t limbs = *next++;
            for (uint32_t i = 0; i < limbs; i++)
                PAIRC_COPROCESSOR_WORD[i] = *next++;
            PAIRC_COPROCESSOR_COMMAND = command;
        }
}

/* As `pairc2_launch`. The digest is written for every run, since the core starts none that has not named its ROM. */
PAIRC2_FUNCTION pairc_status pairc2_launch_on(const uint32_t *rom, const pairc1_program *program,
                                              const uintptr_t *values, bool staying)
{
    uint32_t resident = 0;
    const pairc_status status = pairc2_claim(program, &resident);
    if (status != PAIRC_OK)
        return status;
    if (!pairc2_is_resident(rom)) {
        pairc2_load_rom(rom);
        resident = 0;
    }
    for (uint32_t i = 0; i < PAIRC2_DIGEST_LIMBS; i++)
        PAIRC_COPROCESSOR_DIGEST[i] = rom[i];
    return pairc2_set_off(program, values, staying, resident);
}

static inline pairc_status pairc2_start_on(const uint32_t *rom, const pairc1_program *program, const uintptr_t *values)
{
    return pairc2_launch_on(rom, program, values, false);
}

static inline pairc_status pairc2_run_on(const uint32_t *rom, const pairc1_program *program, uintptr_t *values)
{
    const pairc_status status = pairc2_launch_on(rom, program, values, true);
    return status != PAIRC_OK ? status : pairc2_attend(program, values, true, false, true);
}

PAIRC2_END
#endif
