/* The driver's part for a statically scheduled machine. Its programs are long and have no overlays, and its
 * instructions are no whole number of limbs, so their `code` is packed. */
#ifndef PAIRC2_SCHEDULED
#define PAIRC2_SCHEDULED

/* `code` has the count of instructions, and then the lower limbs of each. Their top limbs are short, so as many as fit
 * share a limb, the first lowest. It comes before the first of those instructions. */
static inline void pairc2_load_packed(const uint32_t *code, uint32_t bits)
{
    const uint32_t lower_limbs = (bits - 1) / 32, top_bits = bits - 32 * lower_limbs;
    uint32_t tops = 0, unused = 0;
    pairc2_empty(PAIRC_COMMAND_LOAD);
    for (uint32_t left = *code++; left; left--, unused--) {
        if (!unused) {
            tops = *code++;
            unused = 32 / top_bits;
        }
        for (uint32_t i = 0; i < lower_limbs; i++)
            PAIRC_COPROCESSOR_CODE = *code++;
        PAIRC_COPROCESSOR_CODE = tops & 0xffffffffu >> (32 - top_bits);
        tops >>= top_bits % 32;
    }
}

/* As `pairc2_launch`, for instructions of so many bits. Each machine has a `pairc2_launcher` that calls this.
 * The first limb of the program's `code` is the identity of a core that is wired for it alone, which serves too. */
static inline pairc_status pairc2_launch_packed(const pairc1_program *program, const uintptr_t *values, bool staying,
                                                uint32_t bits)
{
    uint32_t resident = 0;
    pairc_status status = pairc2_claim(program, &resident);
    if (status == PAIRC_WRONG_ROM) {
        pairc1_program wired;
        wired.rom = program->code[0];
        status = pairc2_claim(&wired, &resident);
    }
    if (status != PAIRC_OK)
        return status;
    if (resident != program->tag)
        pairc2_load_packed(program->code + 1, bits);
    return pairc2_set_off(program, values, staying, program->tag);
}

typedef pairc_status pairc2_launcher(const pairc1_program *program, const uintptr_t *values, bool staying);

static inline pairc_status pairc2_start_by(pairc2_launcher *launch, const pairc1_program *program,
                                           const uintptr_t *values)
{
    return launch(program, values, false);
}

static inline pairc_status pairc2_run_by(pairc2_launcher *launch, const pairc1_program *program, uintptr_t *values)
{
    const pairc_status status = launch(program, values, true);
    return status != PAIRC_OK ? status : pairc2_attend(program, values, true, false, true);
}

#endif
